package e2e

import (
	"testing"

	"github.com/wattflow/wattflow/internal/testenv"
)

// checkTables has readers that we did not write open every table with no options.
const checkTables = `import hashlib, json, pathlib, struct, sys
import duckdb, pandas, pyarrow, pyarrow.feather, pyarrow.parquet

def rows_hash(table):
    whole = hashlib.sha256()
    for column in table.columns:
        if pyarrow.types.is_timestamp(column.type) or pyarrow.types.is_boolean(column.type):
            column = column.cast("int64")
        part = hashlib.sha256()
        for cell in column.to_pylist():
            if isinstance(cell, str):
                part.update(struct.pack("<bq", 1, len(cell.encode())) + cell.encode())
            else:
                part.update(b"\0" if cell is None else struct.pack("<bd" if isinstance(cell, float) else "<bq", 1, cell))
        whole.update(part.digest())
    return whole.hexdigest()

for table in json.loads(pathlib.Path("parquet/manifest.json").read_text())["tables"]:
    path, names = "parquet/" + table["file"], [column["name"] for column in table["columns"]]
    frame, relation, file = pandas.read_parquet(path), duckdb.read_parquet(path), pyarrow.parquet.ParquetFile(path)
    assert list(frame.columns) == relation.columns == names, path
    assert len(frame) == relation.count("*").fetchone()[0] == table["rows"] > 0, path
    assert file.metadata.row_group(0).column(0).compression == "ZSTD", path
    assert sorted(json.loads(file.metadata.metadata[b"wattflow.columns"])) == sorted(names), path
    assert rows_hash(file.read()) == table["rows_sha256"], path
    assert pyarrow.feather.read_table(f"arrow/{table['name']}.arrow").equals(file.read()), path
    assert pandas.read_csv(f"csv/{table['name']}.csv").shape == frame.shape, path

power, trials = pandas.read_parquet("parquet/power.parquet"), pandas.read_parquet("parquet/trials.parquet").set_index("trial_id")
assert str(power.timestamp.dtype) == "datetime64[us, UTC]" and str(power.timestamp[12]) == "2025-06-10 12:00:00+00:00"
assert duckdb.sql("select min(epoch(timestamp)) from 'parquet/power.parquet'").fetchone()[0] == 1749513600
assert (power.solar_w == 0).any() and power.solar_w.notna().all(), "a night's zero must not be null"
assert (power.groupby("trial_id").solar_w.mean() * 24 / 1000 - trials.solar_kwh).abs().max() < 1e-9
`

func TestPandasAndDuckDBReadEveryTable(t *testing.T) {
	t.Parallel()
	python := needPython(t, "duckdb", "pandas", "pyarrow")
	s := newSite(t)
	s.write("quick.yaml", quickSpec)
	s.run(0, "run", "quick.yaml", "--out", "parquet")
	s.run(0, "results", "quick", "--out", "arrow", "--format", "arrow")
	s.run(0, "results", "quick", "--out", "csv", "--format", "csv")
	s.launch(python, "-c", checkTables+testenv.SkipShutdown).wait(0)
}

"""Write one small series and one list of tasks as pandas and pyarrow save them.

Usage: python pandas_files.py, in this folder.
"""

from decimal import Decimal
from pathlib import Path

import pandas as pd  # type: ignore[import-untyped,unused-ignore]
import pyarrow as pa  # type: ignore[import-untyped,unused-ignore]


def main() -> None:
    out = Path("pandas")
    out.mkdir(exist_ok=True)
    times = pd.date_range("2025-06-01 12:00", periods=4, freq="h", tz="UTC")
    frame = pd.DataFrame({"power_kw": [0, 1.5, None, 2.25]}, times)
    named = frame.rename_axis("timestamp")
    flat = named.reset_index()

    frame.to_csv(out / "series_unnamed_index.csv")
    flat.to_csv(out / "series_row_numbers.csv")
    frame.to_parquet(out / "series_index.parquet")
    named.tz_convert("Asia/Tokyo").astype("float32").to_parquet(
        out / "series_float32.parquet", compression="zstd"
    )
    flat.to_parquet(out / "series_int96.parquet", use_deprecated_int96_timestamps=True)
    decimals = [Decimal("0.00"), Decimal("1.50"), None, Decimal("2.25")]
    flat.assign(power_kw=decimals).to_parquet(out / "series_decimal.parquet")
    flat.astype({"power_kw": "float32"}).to_feather(out / "series.feather", chunksize=3)
    frame.to_json(out / "series_columns.json", date_format="iso")
    frame.to_json(out / "series_index.json", orient="index", date_format="iso")
    frame.to_json(out / "series_split.json", orient="split", date_format="iso")
    named.to_json(out / "series_table.json", orient="table")
    flat.to_json(out / "series_flat_columns.json", date_format="iso")
    flat.to_json(
        out / "series_lines.jsonl", orient="records", lines=True, date_format="iso"
    )

    tasks = pd.DataFrame(
        {
            "id": ["a", "b"],
            "arrival": times[:2],
            "deadline": times[2:],
            "work": pd.to_timedelta([90, 5400], unit="s"),
            "interruptible": [True, False],
        }
    )
    tasks.to_parquet(out / "tasks.parquet")
    tasks.astype({"id": "category"}).to_feather(out / "tasks.feather")
    table = pa.table(tasks).replace_schema_metadata()
    table = table.set_column(0, "id", table["id"].cast(pa.string_view()))  # as Polars
    with pa.ipc.new_stream(str(out / "tasks_views.arrows"), table.schema) as stream:
        stream.write(table)
    tasks.to_csv(out / "tasks.csv")
    tasks.to_json(out / "tasks.json", orient="records", date_format="iso")


if __name__ == "__main__":
    main()

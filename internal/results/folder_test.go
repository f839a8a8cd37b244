package results

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study"
)

type sampleRow struct {
	Name  string    `col:"name" doc:"text"`
	When  time.Time `col:"when" doc:"a time"`
	Watts float64   `col:"a_w" doc:"a number"`
	Count int       `col:"count" doc:"a count"`
	On    bool      `col:"on" doc:"a flag"`
}

var sampleTable = study.NewTable[sampleRow]("power", "a sample")

func fillWith(rows ...sampleRow) func(string) error {
	return func(folder string) error {
		w, err := NewWriter(folder, DetailSchema(sampleTable.Schema))
		if err != nil {
			return err
		}
		w.Detail("t1", sampleTable.Rows(rows))
		table, err := w.Close()
		return errors.Join(err, (&Manifest{Tables: []Table{table}}).Write(folder))
	}
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestZeroIsNotNullAndTextStaysText(t *testing.T) {
	folder := t.TempDir()
	fill := fillWith(sampleRow{"=1+1", time.Unix(1748779200, 0), 0, 0, false}, sampleRow{"", time.Time{}, math.NaN(), study.NullInt, true},
		sampleRow{`GPU-A, "x"`, time.Unix(0, 1000), -1234567.5, -2, true})
	check(t, fill(folder), Convert(folder, "csv"))
	got, err := os.ReadFile(filepath.Join(folder, "power.csv"))
	const want = `trial_id,name,when,a_w,count,on
t1,'=1+1,2025-06-01T12:00:00.000000Z,0,0,false
t1,,,,,true
t1,"GPU-A, ""x""",1970-01-01T00:00:00.000001Z,-1234567.5,-2,true
`
	if err != nil || string(got) != want {
		t.Errorf("got (%v)\n%s", err, got)
	}
}

func TestLongTablesComeBackWhole(t *testing.T) {
	for _, count := range []int{0, chunkRows, groupRows + 1} {
		rows, folder := make([]sampleRow, count), t.TempDir()
		for i := range rows {
			rows[i].Count = i
		}
		check(t, fillWith(rows...)(folder))
		manifest, err := ReadManifest(folder)
		check(t, err)
		read := 0
		check(t, ReadRows(folder, manifest.Tables[0], func(row Row) error {
			if read++; row.Float("count") != float64(read-1) {
				return errors.New("a row is out of place")
			}
			return nil
		}))
		if read != count || manifest.Tables[0].Rows != int64(count) {
			t.Errorf("of %d rows, %d came back", count, read)
		}
	}
}

func listing(t *testing.T, folder string) string {
	t.Helper()
	var names []string
	check(t, filepath.WalkDir(folder, func(path string, _ os.DirEntry, err error) error {
		names = append(names, filepath.ToSlash(strings.TrimPrefix(path, folder)))
		return err
	}))
	return strings.Join(names[1:], " ")
}

func TestInstallReplacesOnlyEarlierResults(t *testing.T) {
	parent := t.TempDir()
	out := filepath.Join(parent, "out")
	asCSV := func(folder string) error { return errors.Join(fillWith()(folder), Convert(folder, "csv")) }
	broken := func(folder string) error { return errors.Join(asCSV(folder), errors.New("cut short")) }
	step := func(name string, fill func(string) error, succeeds bool, want string) {
		t.Helper()
		if err := Install(out, fill); (err == nil) != succeeds || listing(t, parent) != want {
			t.Fatalf("%s: the error is %v, and the files are %q", name, err, listing(t, parent))
		}
	}
	step("a first write that fails", broken, false, "")
	step("a new folder", fillWith(), true, "/out /out/manifest.json /out/power.parquet")
	step("a second write that fails", broken, false, "/out /out/manifest.json /out/power.parquet")
	step("earlier results", asCSV, true, "/out /out/manifest.json /out/power.csv")
	check(t, os.WriteFile(filepath.Join(out, "mine.ipynb"), nil, 0o600))
	step("a notebook beside them", fillWith(), true, "/out /out/manifest.json /out/mine.ipynb /out/power.parquet")
	check(t, os.WriteFile(filepath.Join(out, "power.csv"), nil, 0o600))
	const all = "/out /out/manifest.json /out/mine.ipynb /out/power.csv /out/power.parquet"
	step("the user's own export", asCSV, false, all)
	check(t, os.WriteFile(filepath.Join(out, ManifestFile), []byte(`{"name": "a web app"}`), 0o600))
	step("another program's manifest", fillWith(), false, all)
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, ManifestFile), []byte(`{"product": "wattflow", "format_version": 2, "tables": 7}`), 0o600))
	if _, err := ReadManifest(folder); err == nil || !strings.Contains(err.Error(), "results format 2") {
		t.Errorf("got %v", err)
	}
}

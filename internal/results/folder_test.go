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

func TestANewerFormatIsRefusedByName(t *testing.T) {
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, ManifestFile), []byte(`{"product": "wattflow", "format_version": 2, "tables": 7}`), 0o600))
	if _, err := ReadManifest(folder); err == nil || !strings.Contains(err.Error(), "results format 2") {
		t.Errorf("got %v", err)
	}
}

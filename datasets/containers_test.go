package datasets_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/wattflow/wattflow/datasets"
)

func packed(tb testing.TB, text string, pack func(io.Writer) io.WriteCloser) string {
	var out bytes.Buffer
	w := pack(&out)
	_, err := io.WriteString(w, text)
	must(tb, errors.Join(err, w.Close()))
	return out.String()
}

func gzipped(tb testing.TB, text string) string {
	return packed(tb, text, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func zstdOf(tb testing.TB, text string) string {
	return packed(tb, text, func(w io.Writer) io.WriteCloser {
		encoder, err := zstd.NewWriter(w)
		must(tb, err)
		return encoder
	})
}

func zipped(tb testing.TB, names ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range names {
		w, err := archive.Create(name)
		must(tb, err)
		_, err = io.WriteString(w, plainForm)
		must(tb, err)
	}
	must(tb, archive.Close())
	return out.String()
}

func TestPackingsAndEncodings(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plainForm, "\n", "\r\n"))
	must(t, err)
	for _, content := range []string{utf16, utf16[2:], gzipped(t, utf16), zstdOf(t, plainForm), zipped(t, "a.csv", "__MACOSX/._a.csv")} {
		got, _, err := loaders["solar"](fileOf(content), "")
		must(t, err)
		wantSeries(t, got, noon, time.Hour, 0, 1500, 2250)
		if text, err := datasets.ReadText(fileOf(content)); string(text) != plainForm {
			t.Errorf("got the text %q and the error %v", text, err)
		}
	}
	_, _, err = loaders["solar"](fileOf(zipped(t, "a.csv", "b.csv")), "")
	wantError(t, err, "2 files")
	_, _, err = loaders["solar"](fileOf(strings.Replace(plainForm, "15", "1\x00\x00\x005", 1)), "")
	wantError(t, err, "damaged")
	whole := gzipped(t, plainForm)
	_, _, err = loaders["solar"](fileOf(whole[:len(whole)-9]), "")
	wantError(t, err, "data: cannot unpack the gzip file")
}

func TestFilesThatPandasWrote(t *testing.T) {
	paths, _ := filepath.Glob("testdata/pandas/*")
	if len(paths) == 0 {
		t.Fatal("found no files")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if strings.HasPrefix(filepath.Base(path), "tasks") {
				tasks, _, err := load[datasets.TaskSource](mustRead(t, path), "")
				must(t, err)
				wantTwoTasks(t, tasks)
				return
			}
			got, _, err := loaders["solar"](mustRead(t, path), "")
			must(t, err)
			wantSeries(t, got, noon, time.Hour, 0, 1500, nan, 2250)
		})
	}
}

func workbook(tb testing.TB, from1904 bool, sheets map[string][][]any) string {
	book := excelize.NewFile()
	must(tb, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	for name, rows := range sheets {
		_, err := book.NewSheet(name)
		must(tb, err)
		for i, row := range rows {
			corner, _ := excelize.CoordinatesToCellName(2, i+2)
			must(tb, book.SetSheetRow(name, corner, &row))
		}
	}
	out, err := book.WriteToBuffer()
	must(tb, err)
	return out.String()
}

func TestWorkbooks(t *testing.T) {
	hour := func(n time.Duration) time.Time { return noon.Add(n * time.Hour) }
	roof := [][]any{{"Roof"}, {}, {"Time", "Power (kW)"}, {noon, 0}, {hour(1), 1.5}, {hour(2), 2.25}, {"Total", 3.75}}
	for _, from1904 := range []bool{false, true} {
		got, notes, err := loaders["solar"](fileOf(workbook(t, from1904, map[string][][]any{"Notes": {{"Read me", "first"}}, "Roof": roof})), "")
		must(t, err)
		wantSeries(t, got, noon, time.Hour, 0, 1500, 2250)
		wantText(t, notes, `read "Roof"`)
	}

	day := noon.Truncate(24 * time.Hour)
	two := fileOf(workbook(t, false, map[string][][]any{"Roof": roof, "Shed": {{"Date", "Time", "W"}, {day, 12 * time.Hour, 1}, {day, 13 * time.Hour, 2}}}))
	_, _, err := loaders["solar"](two, "")
	wantError(t, err, "set sheet", "Roof", "Shed")
	got, _, err := loaders["solar"](two, "sheet: shed")
	must(t, err)
	wantSeries(t, got, noon, time.Hour, 1, 2)

	// A duration is stored as a share of a day, and only its format says so.
	tasks, _, err := load[datasets.TaskSource](fileOf(workbook(t, false, map[string][][]any{"Jobs": {
		{"ID", "Arrival", "Deadline", "Work", "Interruptible"}, {"a", noon, hour(2), 90 * time.Second, true}, {"b", hour(1), hour(3), 90 * time.Minute, false},
	}})), "")
	must(t, err)
	wantTwoTasks(t, tasks)
}

func TestLimits(t *testing.T) {
	huge := fileOf(plainForm)
	huge.Size = 1<<30 + 1
	_, _, err := loaders["solar"](huge, "")
	wantError(t, err, "limit of 1024 MiB")
	for content, want := range map[string]string{
		strings.Repeat(zstdOf(t, strings.Repeat("0", 1<<22)), 300): "limit of 1024 MiB",
		plainForm + strings.Repeat("x", 16<<20+1):                  "line 5 is longer than the limit",
		strings.Repeat("1,", 100_001):                              "100001 columns",
		strings.Repeat("[", 1<<20):                                 "limit of 64 levels",
	} {
		_, _, err := loaders["solar"](fileOf(content), "")
		wantError(t, err, want)
	}
}

func TestReadingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	source := datasets.SolarSource{SeriesFile: datasets.SeriesFile{Path: fileOf(plainForm)}}
	if _, err := source.Load(ctx, 1, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestUTF16ThatCannotBeToldWithoutItsMarkIsRefused(t *testing.T) {
	for _, title := range []string{"Ø Leistung", "Мощность станции"} {
		marked, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(title + "\n" + plainForm)
		must(t, err)
		_, _, err = loaders["solar"](fileOf(marked), "")
		must(t, err)
		_, _, err = loaders["solar"](fileOf(marked[2:]), "")
		wantError(t, err, "UTF-16 with a byte order mark")
	}
}

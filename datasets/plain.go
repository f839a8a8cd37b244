package datasets

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/wattflow/wattflow/internal/charset"
	"github.com/wattflow/wattflow/internal/param"
)

type quantity uint8

const (
	anyQuantity quantity = iota
	solarPower
	loadPower
	carbonIntensity
	energyPrice
)

func stem(label string) string { return strings.TrimSuffix(label, path.Ext(label)) }

func noter(file param.File, note func(string)) func(string, ...any) {
	return func(format string, args ...any) {
		if note != nil {
			note(file.Name + ": " + fmt.Sprintf(format, args...))
		}
	}
}

func (o SeriesOptions) check(quantity, bool) error { return o.Validate() }

func (s SeriesFile) check(q quantity, generated bool, constant *float64) error {
	return errors.Join(oneSource(s.Path.Given(), generated, constant != nil), s.SeriesOptions.check(q, s.Path.Given()))
}

func (s SeriesFile) load(ctx context.Context, q quantity, constant *float64, note func(string)) (Series, error) {
	if constant != nil {
		return Series{Name: "constant", Values: []float64{*constant}, Zone: "UTC", Constant: true}, nil
	}
	if !s.Path.Given() {
		return Series{}, errNoSource
	}
	all, err := readSeries(ctx, s.Path, q, nil, s.SeriesOptions, note)
	if err != nil {
		return Series{}, err
	}
	return all[0], nil
}

func readSeries(ctx context.Context, file param.File, q quantity, _ []string, o SeriesOptions, note func(string)) ([]Series, error) {
	if file.Builtin != "" {
		s, err := loadSample(file, q, o, note)
		return []Series{s}, err
	}
	t, err := ReadTable(ctx, file, TableOptions{}, []Column{{Name: "timestamp", Type: Time, Required: true}, {Rest: true, Type: Number}}, note)
	if err != nil {
		return nil, err
	}
	times := t.Times("timestamp")
	if len(times) < 2 || len(t.rest) == 0 || !times[1].After(times[0]) {
		return nil, fmt.Errorf("%s: a series needs two rows in order, and a column of values", file.Name)
	}
	var all []Series
	for _, name := range t.rest {
		all = append(all, Series{Name: name, Unit: "W", Start: times[0], Step: times[1].Sub(times[0]), Values: t.Numbers(name),
			Zone: Series{Zone: o.Timezone}.Location().String(), MaxGap: o.MaxGap})
	}
	return all, nil
}

func leadingText(file param.File) ([]byte, error) { return ReadText(file) }

// ReadText returns a file's content, decompressed, as UTF-8 with "\n" line
// ends and no byte order mark, within the limits on size. Errors name the file.
func ReadText(file param.File) ([]byte, error) {
	if file.Bytes == nil {
		return nil, fmt.Errorf("%s: there is no such built-in data", file.Name)
	}
	data, err := file.Bytes()
	if err != nil {
		return nil, err
	}
	if r, bad := gzip.NewReader(bytes.NewReader(data)); bad == nil {
		if data, err = io.ReadAll(r); err != nil {
			return nil, err
		}
	}
	data, _, err = charset.ToUTF8(data)
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), err
}

// ReadTable reads the declared columns of a table in any container and layout
// that the package knows. Other columns are ignored. Errors name the file, the
// place and the cause; assumptions go to note, which may be nil.
func ReadTable(_ context.Context, file param.File, _ TableOptions, columns []Column, _ func(string)) (*Table, error) {
	text, err := ReadText(file)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(rows) < 2 {
		return nil, errors.Join(fmt.Errorf("%s: found no table", file.Name), err)
	}
	t := &Table{file: file.Name, rows: len(rows) - 1, columns: map[string]arrow.Array{}, place: func(r int) string { return fmt.Sprint("line ", r+2) }}
	for i, header := range rows[0] {
		at := slices.IndexFunc(columns, func(c Column) bool { return c.Name == header || slices.Contains(c.Synonyms, header) })
		if at >= 0 {
			header = columns[at].Name
		} else if at = slices.IndexFunc(columns, func(c Column) bool { return c.Rest }); at >= 0 {
			t.rest = append(t.rest, header)
		} else {
			continue
		}
		b := array.NewBuilder(memory.DefaultAllocator, []arrow.DataType{arrow.BinaryTypes.String, arrow.PrimitiveTypes.Float64,
			arrow.PrimitiveTypes.Float64, arrow.FixedWidthTypes.Timestamp_us, arrow.FixedWidthTypes.Boolean}[columns[at].Type])
		for r, row := range rows[1:] {
			if f, ok := b.(*array.Float64Builder); ok && row[i] == "" {
				f.AppendValues([]float64{math.NaN()}, []bool{false})
			} else if row[i] == "" {
				b.AppendNull()
			} else if s, ok := b.(*array.TimestampBuilder); ok {
				at, err := time.Parse(time.RFC3339, row[i])
				if err != nil {
					return nil, t.Errorf(r, "%w", err)
				}
				s.AppendTime(at)
			} else if err := b.AppendValueFromString(row[i]); err != nil {
				return nil, t.Errorf(r, "cannot read %s", strconv.Quote(row[i]))
			}
		}
		t.names, t.columns[header] = append(t.names, header), b.NewArray()
	}
	for _, c := range columns {
		if c.Required && !c.Rest && !t.Has(c.Name) {
			return nil, fmt.Errorf("%s: no column %q", file.Name, c.Name)
		}
	}
	return t, nil
}

package sheet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow/float16"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// speller writes a value as a cell. The text is good until the next call.
type speller func(parquet.Value) string

func parseParquet(ctx context.Context, data []byte) ([]*Sheet, error) {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	if err := checkParquetSize(file); err != nil {
		return nil, err
	}
	durations, err := durationColumns(file)
	if err != nil {
		return nil, err
	}
	b := newBuilder(ctx, "row")
	const usualCellBytes = 16
	rows := int(file.NumRows()) + 1
	cells := rows * len(file.Schema().Columns())
	b.reserve(rows, cells, cells*usualCellBytes)
	var spellers []speller
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		name := strings.Join(path, ".")
		spell := spellerOf(leaf.Node.Type(), durations[name])
		if leaf.MaxRepetitionLevel > 0 {
			spell = nil // a list is no cell
		}
		b.Add(name)
		spellers = append(spellers, spell)
	}
	if err := b.endRow(0); err != nil {
		return nil, err
	}
	line := 0
	for _, group := range file.RowGroups() {
		if err := addRowGroup(b, group, spellers, &line); err != nil {
			return nil, err
		}
	}
	s := b.Sheet()
	s.Format, s.Headed = "Parquet", true
	return []*Sheet{s}, nil
}

func checkParquetSize(file *parquet.File) error {
	var size, cells float64 // which cannot overflow
	for _, group := range file.Metadata().RowGroups {
		for _, column := range group.Columns {
			size += float64(max(column.MetaData.TotalUncompressedSize, 0))
			cells += float64(max(column.MetaData.NumValues, 0))
		}
	}
	if size > maxBytes {
		return errTooLarge
	}
	return checkSize(file.NumRows(), int64(min(cells, MaxCells+1)))
}

func addRowGroup(b *Builder, group parquet.RowGroup, spellers []speller, line *int) (err error) {
	rows, buffer := group.Rows(), make([]parquet.Row, 256)
	defer func() { err = errors.Join(err, rows.Close()) }()
	for {
		count, err := rows.ReadRows(buffer)
		for _, row := range buffer[:count] {
			row.Range(func(column int, values []parquet.Value) bool {
				if spellers[column] == nil || values[0].IsNull() {
					b.Add("")
				} else {
					b.Add(spellers[column](values[0]))
				}
				return true
			})
			*line++
			if err := b.endRow(*line); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) || err == nil && count == 0 {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func spellerOf(t parquet.Type, durationUnit string) speller {
	if durationUnit != "" {
		return func(v parquet.Value) string { return strconv.FormatInt(v.Int64(), 10) + durationUnit }
	}
	if logical := t.LogicalType(); logical != nil {
		if spell := logicalSpeller(logical); spell != nil {
			return spell
		}
	}
	switch t.Kind() {
	case parquet.Float:
		return func(v parquet.Value) string { return strconv.FormatFloat(float64(v.Float()), 'g', -1, 32) }
	case parquet.Double:
		var text []byte
		return func(v parquet.Value) string {
			text = strconv.AppendFloat(text[:0], v.Double(), 'g', -1, 64)
			return view(text)
		}
	case parquet.Int96: // Spark's time stamp: nanoseconds of a Julian day
		return func(v parquet.Value) string {
			const julianDayOf1970 = 2440588
			words := v.Int96()
			return time.Unix((int64(words[2])-julianDayOf1970)*86400, words.Int64()).UTC().Format(wallLayout)
		}
	}
	return parquet.Value.String
}

func logicalSpeller(logical *format.LogicalType) speller {
	switch t := logical.Value.(type) {
	case *format.TimestampType:
		return stampSpeller(t)
	case *format.DateType:
		return func(v parquet.Value) string { return time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly) }
	case *format.TimeType:
		return func(v parquet.Value) string { return clockText(time.Duration(v.Int64()) * t.Unit.Value.Duration()) }
	case *format.DecimalType:
		return func(v parquet.Value) string { return fmt.Sprintf("%se%d", unscaled(v), -t.Scale) }
	case *format.IntType:
		if !t.IsSigned && t.BitWidth == 64 {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
		} else if !t.IsSigned {
			return func(v parquet.Value) string { return strconv.FormatUint(uint64(v.Uint32()), 10) }
		}
	case *format.Float16Type:
		return func(v parquet.Value) string { return float16.FromLEBytes(v.ByteArray()).String() }
	case *format.UUIDType:
		return func(v parquet.Value) string { return fmt.Sprintf("%x", v.ByteArray()) }
	}
	return nil
}

// stampSpeller formats a date only when it changes, since a long series has many stamps a day.
func stampSpeller(t *format.TimestampType) speller {
	unit, zone := t.Unit.Value.Duration(), map[bool]string{true: "Z"}[t.IsAdjustedToUTC]
	perSecond, lastDay := int64(time.Second/unit), int64(-1)
	var text []byte
	return func(v parquet.Value) string {
		seconds, rest := v.Int64()/perSecond, v.Int64()%perSecond
		day, clock := seconds/86400, seconds%86400
		if day != lastDay || rest != 0 || seconds < 0 {
			text = append(time.Unix(seconds, rest*int64(unit)).UTC().AppendFormat(text[:0], wallLayout), zone...)
			if lastDay = day; rest != 0 || seconds < 0 {
				lastDay = -1
			}
			return view(text)
		}
		digits := text[len(text)-len(zone)-len("hh:mm:ss"):]
		for i, part := range [3]int64{clock / 3600, clock / 60 % 60, clock % 60} {
			digits[3*i], digits[3*i+1] = '0'+byte(part/10), '0'+byte(part%10)
		}
		return view(text)
	}
}

// unscaled returns a decimal's digits, which a long one keeps in two's complement.
func unscaled(v parquet.Value) string {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return v.String()
	}
	raw := v.ByteArray()
	number := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return number.String()
}

package sheet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/float16"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/wattflow/wattflow/datasets/internal/clock"
)

// parseParquet uses parquet-go, since Arrow's own reader can panic in a goroutine on a damaged file.
func parseParquet(ctx context.Context, data []byte) ([]*Sheet, error) {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	// Durations are bare integers in Parquet. pandas and Polars leave their unit in an Arrow schema.
	encoded, _ := file.Lookup("ARROW:schema")
	schema, err := base64.StdEncoding.DecodeString(encoded)
	paths, rows := file.Schema().Columns(), file.NumRows()
	if err := cmp.Or(err, checkSize(rows, rows*int64(len(paths)))); err != nil {
		return nil, err
	}
	durations, mem := durationUnits(schema), newAllowance()
	names, columns := make([]string, len(paths)), make([]arrow.Array, len(paths))
	for i, path := range paths {
		names[i] = strings.Join(path, ".")
		leaf, _ := file.Schema().Lookup(path...)
		b, add := builderOf(leaf.Node.Type(), durations[names[i]], mem)
		b.Reserve(int(rows) + 1)
		if b.AppendNull(); leaf.MaxRepetitionLevel > 0 {
			b.AppendNulls(int(rows)) // a list is no cell
		}
		for _, group := range file.RowGroups() {
			if leaf.MaxRepetitionLevel == 0 {
				err = cmp.Or(err, ctx.Err(), readChunk(group.ColumnChunks()[i], b, add))
			}
		}
		if columns[i] = simplified(b.NewArray(), mem); err != nil {
			return nil, err
		}
	}
	return typedSheet(ctx, "Parquet", names, columns)
}

func readChunk(chunk parquet.ColumnChunk, b array.Builder, add func(parquet.Value)) error {
	pages, values := chunk.Pages(), make([]parquet.Value, 1024)
	defer pages.Close()
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for reader, done := page.Values(), copyPage(page, b); !done; {
			count, err := reader.ReadValues(values)
			for _, value := range values[:count] {
				if value.IsNull() {
					b.AppendNull()
				} else {
					add(value)
				}
			}
			if done = errors.Is(err, io.EOF); err != nil && !done {
				return err
			}
		}
		parquet.Release(page)
	}
}

// copyPage adds a page at once if it is laid out as Arrow would have it.
func copyPage(page parquet.Page, b array.Builder) bool {
	data, dense := page.Data(), page.NumNulls() == 0 && page.Dictionary() == nil
	if floats, ok := b.(*array.Float64Builder); ok && dense && page.Type().Kind() == parquet.Double {
		floats.AppendValues(data.Double(), nil)
	} else if stamps, ok := b.(*array.TimestampBuilder); ok && dense && page.Type().Kind() == parquet.Int64 {
		stamps.AppendValues(arrow.GetData[arrow.Timestamp](arrow.GetBytes(data.Int64())), nil)
	} else {
		return false
	}
	return true
}

// builderOf returns a builder for a Parquet type, and the function that adds a value to it.
func builderOf(t parquet.Type, duration *arrow.DurationType, mem memory.Allocator) (array.Builder, func(parquet.Value)) {
	if duration != nil {
		return adding(array.NewDurationBuilder(mem, duration), func(v parquet.Value) arrow.Duration { return arrow.Duration(v.Int64()) })
	}
	switch logical := cmp.Or(t.LogicalType(), &format.LogicalType{}).Value.(type) {
	case *format.TimestampType:
		unit := map[time.Duration]arrow.TimeUnit{time.Millisecond: arrow.Millisecond, time.Microsecond: arrow.Microsecond, time.Nanosecond: arrow.Nanosecond}
		stamps := &arrow.TimestampType{Unit: unit[logical.Unit.Value.Duration()], TimeZone: map[bool]string{true: "UTC"}[logical.IsAdjustedToUTC]}
		return adding(array.NewTimestampBuilder(mem, stamps), func(v parquet.Value) arrow.Timestamp { return arrow.Timestamp(v.Int64()) })
	case *format.DateType:
		return adding(array.NewDate32Builder(mem), func(v parquet.Value) arrow.Date32 { return arrow.Date32(v.Int32()) })
	case *format.TimeType:
		return adding(array.NewStringBuilder(mem), func(v parquet.Value) string {
			return clockText(time.Duration(v.Int64()) * logical.Unit.Value.Duration())
		})
	case *format.DecimalType:
		return adding(array.NewFloat64Builder(mem), func(v parquet.Value) float64 { return unscaled(v) / math.Pow10(int(logical.Scale)) })
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			return adding(array.NewUint64Builder(mem), parquet.Value.Uint64)
		} else if !logical.IsSigned {
			return adding(array.NewInt64Builder(mem), func(v parquet.Value) int64 { return int64(v.Uint32()) })
		}
	case *format.Float16Type:
		return adding(array.NewFloat16Builder(mem), func(v parquet.Value) float16.Num { return float16.FromLEBytes(v.ByteArray()) })
	case *format.UUIDType:
		return adding(array.NewStringBuilder(mem), func(v parquet.Value) string { return fmt.Sprintf("%x", v.ByteArray()) })
	}
	switch t.Kind() {
	case parquet.Double:
		return adding(array.NewFloat64Builder(mem), parquet.Value.Double)
	case parquet.Float:
		return adding(array.NewFloat32Builder(mem), parquet.Value.Float)
	case parquet.Int64:
		return adding(array.NewInt64Builder(mem), parquet.Value.Int64)
	case parquet.Int32:
		return adding(array.NewInt32Builder(mem), parquet.Value.Int32)
	case parquet.Int96: // nanoseconds of a Julian day, which Spark, Hive and Arrow write in UTC
		return adding(array.NewTimestampBuilder(mem, &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}), func(v parquet.Value) arrow.Timestamp {
			const julianDayOf1970 = 2440588
			return arrow.Timestamp((int64(v.Int96()[2])-julianDayOf1970)*clock.Day + v.Int96().Int64()/1000)
		})
	}
	return adding(array.NewStringBuilder(mem), parquet.Value.String)
}

type builder[T any] interface {
	array.Builder
	Append(T)
}

func adding[T any](b builder[T], convert func(parquet.Value) T) (array.Builder, func(parquet.Value)) {
	return b, func(v parquet.Value) { b.Append(convert(v)) }
}

// unscaled returns a decimal's digits, which a long one keeps in two's complement.
func unscaled(v parquet.Value) float64 {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return float64(v.Int64())
	}
	raw := v.ByteArray()
	number := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	digits, _ := number.Float64()
	return digits
}

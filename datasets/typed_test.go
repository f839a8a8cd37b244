package datasets_test

import (
	"bytes"
	"encoding/base64"
	"os"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/parquet-go/parquet-go"

	"github.com/wattflow/wattflow/datasets"
)

// arrowSchema is what Arrow writes for a task whose work is a duration.
func arrowSchema(t *testing.T, unit arrow.TimeUnit) []byte {
	var out bytes.Buffer
	must(t, ipc.NewWriter(&out, ipc.WithSchema(arrow.NewSchema([]arrow.Field{
		{Name: "arrival", Type: arrow.BinaryTypes.String},
		{Name: "deadline", Type: arrow.BinaryTypes.String},
		{Name: "work", Type: &arrow.DurationType{Unit: unit}},
	}, nil))).Close())
	return out.Bytes()
}

func loadParquetTask(t *testing.T, work int64, schema []byte) (datasets.Tasks, error) {
	type task struct {
		Arrival  string `parquet:"arrival"`
		Deadline string `parquet:"deadline"`
		Work     int64  `parquet:"work"`
	}
	var out bytes.Buffer
	must(t, parquet.Write(&out, []task{{"2025-06-01 12:00", "2025-06-01 14:00", work}},
		parquet.KeyValueMetadata("ARROW:schema", base64.StdEncoding.EncodeToString(schema))))
	tasks, _, err := load[datasets.TaskSource](fileOf(out.String()), "")
	return tasks, err
}

func TestParquetDurationsHaveTheUnitOfTheirArrowSchema(t *testing.T) {
	for unit, work := range map[arrow.TimeUnit]int64{arrow.Second: 90, arrow.Millisecond: 90e3, arrow.Microsecond: 90e6, arrow.Nanosecond: 90e9} {
		schema := arrowSchema(t, unit)
		for age, schema := range map[string][]byte{"new": schema, "old": schema[4:]} {
			if tasks, err := loadParquetTask(t, work, schema); err != nil || tasks.List[0].WorkS != 90 {
				t.Errorf("%v in the %s framing gave %v, %v", unit, age, tasks.List, err)
			}
		}
	}
}

// Arrow's metadata has no checksum, so some flips leave a file that is valid.
func TestDamagedArrowDataDoesNotEndTheProcess(t *testing.T) {
	read := func(data []byte) error {
		_, err := datasets.Inspect(t.Context(), fileOf(string(data)), "table", nil)
		return err
	}
	flipEach(t, arrowSchema(t, arrow.Second), func(schema []byte) error {
		_, err := loadParquetTask(t, 90, schema)
		return err
	})
	for _, name := range []string{"tasks.feather", "tasks_views.arrows"} {
		whole, err := os.ReadFile("testdata/pandas/" + name)
		must(t, err)
		flipEach(t, whole, read)
		wantError(t, read(whole[:len(whole)-20]), "data: cannot read the Arrow file")
	}
}

func flipEach(t *testing.T, whole []byte, read func([]byte) error) {
	refused := 0
	for at := range whole {
		damaged := bytes.Clone(whole)
		damaged[at] ^= 0x40
		if err := read(damaged); err != nil {
			wantFileNamed(t, err)
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestINT96StampsAreInUTC(t *testing.T) {
	got, _, err := loaders["solar"](mustRead(t, "testdata/pandas/series_int96.parquet"), "timezone: Europe/Berlin")
	must(t, err)
	wantSeries(t, got, noon, time.Hour, 0, 1500, nan, 2250)
}

func TestFieldsOfArrowStructsAreColumns(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "time", Type: arrow.BinaryTypes.String},
		{Name: "pv", Type: arrow.StructOf(arrow.Field{Name: "power_w", Type: arrow.PrimitiveTypes.Float32}), Nullable: true},
	}, nil)
	batch := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	batch.Field(0).(*array.StringBuilder).AppendValues([]string{"2025-06-01 12:00", "2025-06-01 13:00", "2025-06-01 14:00"}, nil)
	pv := batch.Field(1).(*array.StructBuilder)
	pv.AppendValues([]bool{true, false, true})
	pv.FieldBuilder(0).(*array.Float32Builder).AppendValues([]float32{5, 6, 7}, nil)
	var out bytes.Buffer
	writer := ipc.NewWriter(&out, ipc.WithSchema(schema))
	must(t, writer.Write(batch.NewRecord()))
	must(t, writer.Close())
	got, _, err := loaders["solar"](fileOf(out.String()), "column: pv.power_w")
	must(t, err)
	wantSeries(t, got, noon, time.Hour, 5, nan, 7)
}

package datasets_test

import (
	"bytes"
	"encoding/base64"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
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

// The schema has no checksum, so some flips leave one that is valid.
func TestADamagedArrowSchemaDoesNotEndTheProcess(t *testing.T) {
	whole, refused := arrowSchema(t, arrow.Second), 0
	for at := range whole {
		damaged := bytes.Clone(whole)
		damaged[at] ^= 0x40
		if _, err := loadParquetTask(t, 90, damaged); err != nil {
			wantFileNamed(t, err)
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

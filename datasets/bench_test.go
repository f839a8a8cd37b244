package datasets_test

import (
	"bytes"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/testenv"
)

// cpuPerRun reports the CPU time of a run, garbage collection included, which a busy machine changes little.
func cpuPerRun(b *testing.B, run func()) {
	b.ReportAllocs()
	before := testenv.CPUTime()
	for b.Loop() {
		run()
	}
	b.ReportMetric((testenv.CPUTime()-before).Seconds()/float64(b.N), "cpu-s/op")
}

// BenchmarkReadSeries reads one series of minutes from each container.
func BenchmarkReadSeries(b *testing.B) {
	start := time.Date(2005, 1, 1, 0, 0, 0, 0, zoneOf(b, "Europe/Berlin"))
	text := func(header, layout, format string) func(int) []byte {
		return func(n int) []byte {
			return []byte(rows(header, start, time.Minute, n, layout, func(i int) string { return fmt.Sprintf(format, i%5000, i%97) }))
		}
	}
	for name, write := range map[string]func(n int) []byte{
		"plain":  text("timestamp,power_w", time.RFC3339, "%d.%02d"),
		"export": text("Zeit,Leistung [kW]", "02.01.2006 15:04", `"%d,%02d"`),
		"jsonl":  text("", `{"timestamp":"`+time.RFC3339+`"`, `"power_w":%d.%02d}`),
		"parquet": func(n int) []byte {
			all := make([]reading, n)
			for i := range all {
				all[i] = reading{start.Add(time.Duration(i) * time.Minute).UnixMicro(), float64(i%5000*100+i%97) / 100}
			}
			var out bytes.Buffer
			must(b, parquet.Write(&out, all, parquet.Compression(&parquet.Snappy)))
			return out.Bytes()
		},
	} {
		for _, n := range []int{1_000_000, 10_000_000} {
			b.Run(name+"/"+strconv.Itoa(n), func(b *testing.B) {
				data := write(n)
				file := param.File{Name: "data", Bytes: func() ([]byte, error) { return data, nil }}
				cpuPerRun(b, func() {
					if s, _, err := loaders["solar"](file, "timezone: Europe/Berlin"); err != nil || s.Len() != n {
						b.Fatal(s.Len(), err)
					}
				})
			})
		}
	}
}

type reading struct {
	Time   int64   `parquet:"timestamp,timestamp(microsecond)"`
	PowerW float64 `parquet:"power_w"`
}

func BenchmarkMillionTasks(b *testing.B) {
	tasks := generate[datasets.TaskSource](b, "generate: {per_day: 100000}", 1)
	from := noon.Truncate(24 * time.Hour)
	b.Run("generate", func(b *testing.B) { cpuPerRun(b, func() { tasks.Between(from, from.AddDate(0, 0, 10), nil) }) })
	b.Run("read", func(b *testing.B) {
		file := fileOf(rows("arrival,id,deadline,work_s,kind", from, time.Second, 1e6, time.RFC3339, func(i int) string {
			return strconv.Itoa(i) + ",2025-07-01T00:00:00Z,30,tolerant"
		}))
		cpuPerRun(b, func() {
			_, _, err := load[datasets.TaskSource](file, "")
			must(b, err)
		})
	})
}

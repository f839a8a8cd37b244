package datasets_test

import (
	"bytes"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/param"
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

func BenchmarkReadSeries(b *testing.B) {
	start := time.Date(2005, 1, 1, 0, 0, 0, 0, zoneOf(b, "Europe/Berlin"))
	for _, f := range []struct{ name, header, layout, options, format string }{
		{"plain", "timestamp,power_w", time.RFC3339, "", "%d.%d"},
		{"export", "Zeit,Leistung [kW]", "02.01.2006 15:04", "timezone: Europe/Berlin", `"%d,%d"`},
	} {
		for _, n := range []int{1_000_000, 10_000_000} {
			b.Run(f.name+"/"+strconv.Itoa(n), func(b *testing.B) {
				data := []byte(rows(f.header, start, time.Minute, n, f.layout, func(i int) string { return fmt.Sprintf(f.format, i%5000, i%97) }))
				file := param.File{Name: "data", Bytes: func() ([]byte, error) { return data, nil }}
				cpuPerRun(b, func() {
					if s, _, err := loaders["solar"](file, f.options); err != nil || s.Len() != n {
						b.Fatal(s.Len(), err)
					}
				})
			})
		}
	}
}

func BenchmarkReadJSONLines(b *testing.B) {
	const n = 10_000_000
	data := make([]byte, 0, 56*n)
	for i := range n {
		data = noon.Add(time.Duration(i)*time.Minute).AppendFormat(append(data, `{"timestamp":"`...), time.RFC3339)
		data = fmt.Appendf(data, `","power_w":%d.%d}`+"\n", i%5000, i%97)
	}
	file := param.File{Name: "data", Bytes: func() ([]byte, error) { return data, nil }}
	cpuPerRun(b, func() {
		if s, _, err := loaders["solar"](file, ""); err != nil || s.Len() != n {
			b.Fatal(s.Len(), err)
		}
	})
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

func BenchmarkReadParquet(b *testing.B) {
	type row struct {
		Time   int64   `parquet:"timestamp,timestamp(microsecond)"`
		PowerW float64 `parquet:"power_w"`
	}
	all := make([]row, 10_000_000)
	for i := range all {
		all[i] = row{noon.Add(time.Duration(i) * time.Minute).UnixMicro(), float64(i%500_000) / 100}
	}
	var out bytes.Buffer
	must(b, parquet.Write(&out, all, parquet.Compression(&parquet.Snappy)))
	file := param.File{Name: "data", Bytes: func() ([]byte, error) { return out.Bytes(), nil }}
	cpuPerRun(b, func() {
		if s, _, err := loaders["solar"](file, ""); err != nil || s.Len() != len(all) || s.Step != time.Minute {
			b.Fatal(s.Len(), s.Step, err)
		}
	})
}

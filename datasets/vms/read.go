package vms

import (
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/datasets/internal/naming"
	"github.com/wattflow/wattflow/internal/base/param"
)

// largest is far above any real value, and keeps sums of squares finite.
const largest = 1e15

var (
	cpuUnits    = map[string]float64{"cpus": 1, "cores": 1, "vcpus": 1, "%": 0.01, "percent": 0.01, "millicores": 0.001}
	memoryUnits = map[string]float64{"gb": 1, "gib": 1, "mb": 1.0 / (1 << 10), "mib": 1.0 / (1 << 10), "kb": 1.0 / (1 << 20), "kib": 1.0 / (1 << 20)}

	tableColumns = []datasets.Column{
		{Name: "timestamp", Synonyms: []string{"time", "datetime", "date"}, Type: datasets.Time, Required: true},
		{Name: "vm", Synonyms: []string{"vm_id", "vm_name", "instance", "instance_id", "name", "id"}, Type: datasets.Text},
		{Name: CPU.String(), Synonyms: []string{"cpus", "need_cpu", "cpu_usage"}, Type: datasets.Number, Required: true, Sparse: true, Units: cpuUnits},
		{Name: Requests.String(), Synonyms: []string{"requests_per_second", "rps"}, Type: datasets.Number, Units: map[string]float64{"s": 1, "1/s": 1, "req/s": 1}},
		{Name: Bytes.String(), Type: datasets.Number, Units: map[string]float64{"b": 1, "bytes": 1}},
		{Name: Seconds.String(), Synonyms: []string{"time_per_request"}, Type: datasets.Duration},
		{Name: Memory.String(), Synonyms: []string{"memory", "ram"}, Type: datasets.Number, Units: memoryUnits},
	}
)

// readTable reads a long table. One with no vm column is a single VM, named after the file.
func (s Source) readTable(ctx context.Context, file param.File, c *collector, note func(string)) error {
	table, err := datasets.ReadTable(ctx, file, s.TableOptions, tableColumns, note)
	if err != nil {
		return err
	}
	names := table.Texts("vm")
	if names == nil {
		names = slices.Repeat([]string{naming.Stem(file.Label)}, table.Len())
	}
	type moment struct {
		vm string
		at int64
	}
	seen := make(map[moment][quantities]uint64, table.Len()) // as bits, so that one blank equals another
	for row, at := range table.Times("timestamp") {
		if names[row] == "" {
			return table.Errorf(row, "the vm has no name")
		}
		next, key, bits := sample{at: at.UnixMicro()}, moment{names[row], at.UnixMicro()}, [quantities]uint64{}
		for q := range quantities {
			next.values[q] = table.NumberOr(q.String(), row, math.NaN())
			bits[q] = math.Float64bits(next.values[q])
		}
		if earlier, repeated := seen[key]; repeated && earlier != bits {
			return table.Errorf(row, "%q already has other values at %s; a table of several VMs needs a vm column, and a row per VM and time",
				names[row], at.Format(time.RFC3339))
		}
		seen[key] = bits
		if err := c.add(names[row], next); err != nil {
			return table.Errorf(row, "%w", err)
		}
	}
	return nil
}

const planetLabStep = 5 * time.Minute

// readPlanetLab reads one VM's percentages of a CPU, one a line. In a folder of
// days, as CloudSim ships them, a day's folder such as 20110303 gives the date.
func (s Source) readPlanetLab(file param.File, text []byte, c *collector) error {
	name := path.Base(file.Label)
	at, err := time.Parse("20060102", path.Base(path.Dir(file.Label)))
	if err != nil {
		name, c.undated = file.Label, s.Date
		at, _ = time.Parse(time.DateOnly, s.Date)
	}
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		if line = strings.Trim(line, "\" \t\r\n"); line == "" {
			continue
		}
		percent, err := strconv.ParseFloat(line, 64)
		if err != nil || math.IsNaN(percent) {
			return fmt.Errorf("%s, line %d: a PlanetLab trace has one percentage a line, found %.40q", file.Name, number, line)
		}
		if err := c.add(name, usage(at.UnixMicro(), percent/100, math.NaN())); err != nil {
			return fmt.Errorf("%s, line %d: %w", file.Name, number, err)
		}
		at = at.Add(planetLabStep)
	}
	return nil
}

var bitbrainsColumns = []datasets.Column{
	{Name: "Timestamp [ms]", Type: datasets.Number, Required: true},
	{Name: "CPU cores", Type: datasets.Number, Required: true, Sparse: true},
	{Name: "CPU usage [%]", Type: datasets.Number, Required: true, Sparse: true},
	{Name: "Memory capacity provisioned [KB]", Type: datasets.Number},
}

// readBitbrains reads one VM of the Grid Workloads Archive's trace GWA-T-12.
func (s Source) readBitbrains(ctx context.Context, file param.File, c *collector) error {
	// The published stamps are in seconds, whatever their header says; no date in seconds is this large.
	const firstMillisecond, lastMillisecond = 1e11, 1e13
	table, err := datasets.ReadTable(ctx, file, s.TableOptions, bitbrainsColumns, nil)
	if err != nil {
		return err
	}
	name := naming.Stem(file.Label)
	for row := range table.Len() {
		cell := func(column int) float64 { return table.NumberOr(bitbrainsColumns[column].Name, row, math.NaN()) }
		stamp, cores, percent, kilobytes := cell(0), cell(1), cell(2), cell(3)
		if stamp < 0 || stamp > lastMillisecond {
			return table.Errorf(row, "%v is not a time in seconds or milliseconds since 1970", stamp)
		}
		if stamp < firstMillisecond {
			stamp *= 1000
		}
		if err := c.add(name, usage(int64(stamp)*1000, cores*percent/100, kilobytes*memoryUnits["kb"])); err != nil {
			return table.Errorf(row, "%w", err)
		}
	}
	return nil
}

// usage is a sample that says nothing of requests.
func usage(at int64, cpus, memoryGB float64) sample {
	unknown := math.NaN()
	return sample{at, [quantities]float64{CPU: cpus, Requests: unknown, Bytes: unknown, Seconds: unknown, Memory: memoryGB}}
}

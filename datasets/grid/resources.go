package grid

import (
	"context"
	"fmt"
	"math"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Resource runs one job at a time.
type Resource struct {
	ID          string  // empty if the input names none
	Speed       float64 // above 0
	MemoryGB    float64 // +Inf for no limit
	Trust       float64 // security × reliability, unless given outright
	Reliability float64 // from 0 to 1
	PricePerS   float64
	Benefit     float64 // NaN unless given outright, which holds for all resources or none
	Watts       float64 // NaN unless given, which holds for all resources or none
	JoinS       float64
	LeaveS      float64 // after JoinS; +Inf for never
}

// NewResource returns a resource with the defaults of a table.
func NewResource(id string, speed float64) Resource {
	return Resource{
		ID: id, Speed: speed, MemoryGB: math.Inf(1), Trust: 1, Reliability: 1, PricePerS: 1,
		Benefit: math.NaN(), Watts: math.NaN(), LeaveS: math.Inf(1),
	}
}

// ResourceSource is resources: a table, builtin:paper-grid or a generator.
type ResourceSource struct {
	Path                  param.File `param:"path,short" doc:"builtin:paper-grid, or a table id,speed with optional memory_gb, security, reliability, price_per_s, watts, join_s, leave_s, or with ability, trust, benefit"`
	datasets.TableOptions `param:",inline"`
	Generate              *ResourceGenerator `param:"generate" unset:"none" doc:"synthetic resources, in place of a file"`
}

// Seeded reports whether the resources are generated.
func (s ResourceSource) Seeded() bool { return s.Generate != nil }

// Version changes when the same input would give other resources.
func (s ResourceSource) Version() int { return 1 + datasets.VersionOf(s.Path) }

// Validate checks what can be checked without reading.
func (s ResourceSource) Validate() error { return validateSource(s.Path, s.Seeded(), s.TableOptions) }

const paperGrid = "paper-grid"

// Load returns at least one resource, in the order of the rows.
func (s ResourceSource) Load(ctx context.Context, seed int64, note func(string)) ([]Resource, error) {
	switch {
	case s.Seeded():
		return s.Generate.resources(seed), nil
	case s.Path.Builtin == paperGrid:
		return paperResources(), nil
	case s.Path.Builtin != "":
		return nil, fmt.Errorf("%s: no built-in resources have this name; %s", s.Path.Name, param.Suggest(s.Path.Name, []string{"builtin:" + paperGrid}))
	}
	table, ids, err := readTable(ctx, s.Path, s.TableOptions, resourceColumns, note)
	if err != nil {
		return nil, err
	}
	if !table.Has("speed") && !table.Has("ability") {
		return nil, fmt.Errorf("%s: the resources need a column speed, or ability; the columns option can name another header", s.Path.Name)
	}
	for _, pair := range [][2]string{{"ability", "speed"}, {"trust", "security"}} {
		if table.Has(pair[0]) && table.Has(pair[1]) {
			datasets.Noter(s.Path, note)("where %s is given outright, %s is not used", pair[0], pair[1])
		}
	}
	resources := make([]Resource, table.Len())
	for row := range resources {
		if resources[row], err = readResource(table, row, ids[row]); err != nil {
			return nil, err
		}
	}
	return resources, nil
}

func paperResources() []Resource {
	ability, trust, benefit := []float64{4, 1.5, 0.8, 0.5, 0.5}, []float64{1, 1.3, 2, 0.8, 3}, []float64{0.3, 0.2, 1, 1.1, 0.6}
	resources := make([]Resource, len(ability))
	for i, id := range []string{"cluster", "LAN", "PC1", "PC2", "PC3"} {
		resources[i] = NewResource(id, ability[i])
		resources[i].Trust, resources[i].Benefit = trust[i], benefit[i]
	}
	return resources
}

var resourceColumns = []datasets.Column{
	{Name: "id", Synonyms: []string{"resource", "resource_id", "name", "machine", "host", "node"}},
	{Name: "speed", Type: datasets.Number},
	{Name: "ability", Type: datasets.Number},
	{Name: "memory_gb", Type: datasets.Number, Synonyms: []string{"memory", "mem", "ram"}, Units: gigabytes},
	{Name: "security", Type: datasets.Number},
	{Name: "reliability", Type: datasets.Number, Units: map[string]float64{"%": 0.01}},
	{Name: "trust", Type: datasets.Number},
	{Name: "benefit", Type: datasets.Number},
	{Name: "price_per_s", Type: datasets.Number, Synonyms: []string{"price_per_second", "cost_per_s", "price", "price_per"},
		Units: map[string]float64{"s": 1, "h": 1.0 / 3600, "hour": 1.0 / 3600}},
	{Name: "watts", Type: datasets.Number, Synonyms: []string{"power"}, Units: map[string]float64{"w": 1, "kw": 1000}},
	{Name: "join_s", Type: datasets.Duration, Synonyms: []string{"join", "joins", "join_time"}},
	{Name: "leave_s", Type: datasets.Duration, Synonyms: []string{"leave", "leaves", "leave_time"}},
}

func readResource(table *datasets.Table, row int, id string) (Resource, error) {
	r := NewResource(id, table.NumberOr("ability", row, table.NumberOr("speed", row, 0)))
	r.MemoryGB = table.NumberOr("memory_gb", row, r.MemoryGB)
	r.Reliability = table.NumberOr("reliability", row, r.Reliability)
	r.Trust = table.NumberOr("trust", row, trustOf(table.NumberOr("security", row, 1), r.Reliability))
	r.PricePerS = math.Abs(table.NumberOr("price_per_s", row, r.PricePerS)) // a price of -0 would turn a benefit negative
	r.Benefit = table.NumberOr("benefit", row, r.Benefit)
	r.Watts = table.NumberOr("watts", row, r.Watts)
	r.JoinS, r.LeaveS = table.NumberOr("join_s", row, 0), table.NumberOr("leave_s", row, r.LeaveS)
	if r.Speed == 0 {
		return r, table.Errorf(row, "the speed is empty")
	}
	if r.LeaveS <= r.JoinS {
		return r, table.Errorf(row, "leave_s is %g, which is not after join_s, %g; leave it empty for a resource that stays", r.LeaveS, r.JoinS)
	}
	for _, column := range []string{"benefit", "watts"} {
		if table.Missing(column, row) != table.Missing(column, 0) {
			return r, table.Errorf(row, "%s is given for only one of this resource and the first; give it for all or for none", column)
		}
	}
	return r, nil
}

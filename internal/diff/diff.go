// Package diff tells two results folders apart: what went into them, and how each metric moved.
package diff

import (
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/results"
)

// Comparison is what changed from experiment A to experiment B.
type Comparison struct {
	A Side `json:"a"`
	B Side `json:"b"`
	Causes
	// DifferingTables names the tables whose rows differ. Timings always do, and are left out.
	DifferingTables []string `json:"differing_tables"`
	// Swept lists the keys that either side sweeps, which are those of a Change's Point.
	Swept   []string `json:"swept"`
	Changes []Change `json:"changes"`
	// Notes say which trials have no partner, and why a change has no interval.
	Notes []string `json:"notes"`
}

// Side names one of the experiments.
type Side struct {
	ID    string `json:"id"`
	Study string `json:"study"`
}

// Folders compares two results folders. It reads only their manifests, specs and trials.
func Folders(folderA, folderB string) (*Comparison, error) {
	a, err := open(folderA)
	if err != nil {
		return nil, err
	}
	b, err := open(folderB)
	if err != nil {
		return nil, err
	}
	c := &Comparison{
		A: Side{a.ID, a.Study}, B: Side{b.ID, b.Study}, DifferingTables: differingTables(a.Manifest, b.Manifest),
		Causes: Causes{Spec: differences(a.specKeys, b.specKeys), Inputs: inputDifferences(a.Manifest, b.Manifest), Build: buildDifferences(a.Manifest, b.Manifest)},
		Swept:  []string{}, Changes: []Change{}, Notes: []string{},
	}
	if a.Study == b.Study {
		c.noteLoneColumns("A", a, b)
		c.noteLoneColumns("B", b, a)
	}
	return c, c.pair(a, b)
}

// noteLoneColumns names the columns that the other side lacks, as after an upgrade or a change in what a program reports.
func (c *Comparison) noteLoneColumns(side string, this, other *folder) {
	ours, _ := this.Table("trials")
	theirs, _ := other.Table("trials")
	var names []string
	for _, column := range ours.Columns {
		varied := slices.ContainsFunc(slices.Concat(this.Sweep, this.Repeat), func(axis results.Axis) bool { return axis.Column == column.Name })
		if !varied && !has(theirs.Columns, column) {
			names = append(names, column.Name)
		}
	}
	if len(names) > 0 {
		c.Notes = append(c.Notes, "only "+side+"'s trials have "+strings.Join(names, ", "))
	}
}

// differingTables names the tables that only one of two results has, or whose rows differ.
func differingTables(a, b *results.Manifest) []string {
	names := []string{}
	for _, table := range slices.Concat(a.Tables, b.Tables) {
		inA, _ := a.Table(table.Name)
		inB, _ := b.Table(table.Name)
		if inA.RowsSHA256 != inB.RowsSHA256 && table.Name != results.TimingsSchema().Name && !slices.Contains(names, table.Name) {
			names = append(names, table.Name)
		}
	}
	return names
}

// folder is an opened results folder.
type folder struct {
	*results.Manifest
	path     string
	specKeys map[string]string
}

func open(path string) (*folder, error) {
	manifest, err := results.ReadManifest(path)
	if err != nil {
		return nil, err
	}
	keys, err := readSpecKeys(path, manifest.Tuning)
	return &folder{manifest, path, keys}, err
}

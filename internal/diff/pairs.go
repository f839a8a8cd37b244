package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// axes says how the swept and repeated keys of two experiments match.
type axes struct {
	shared   []string // both sides vary these, and a pair agrees on them
	swept    []string // either side sweeps these, so each value has rows of its own
	repeated []string // both sides repeat over these
}

// axis returns the zero Axis for a key that does not vary.
func (f *folder) axis(key string) results.Axis {
	for _, axis := range slices.Concat(f.Sweep, f.Repeat) {
		if axis.Key == key {
			return axis
		}
	}
	return results.Axis{}
}

func varies(axis results.Axis, policy string) bool { return axis.Policy == "" || axis.Policy == policy }

// matchAxes returns, in place of the axes, why no trial has one partner. A key that only one
// side sweeps is no obstacle: each of its values meets the same trial of the other side.
func matchAxes(a, b *folder) (x axes, obstacle string) {
	if a.Study != b.Study {
		return x, "the studies differ"
	}
	sweptAlone := map[*folder][]results.Axis{}
	for _, sides := range [][2]*folder{{b, a}, {a, b}} {
		this, other := sides[0], sides[1]
		for _, axis := range this.Repeat {
			if other.axis(axis.Key).Key == "" {
				return x, "only one of them repeats over " + axis.Key
			}
		}
		for _, axis := range this.Sweep {
			if !slices.Contains(x.swept, axis.Key) {
				x.swept = append(x.swept, axis.Key)
			}
			if other.axis(axis.Key).Key != "" {
				continue
			}
			if slices.ContainsFunc(sweptAlone[other], func(lone results.Axis) bool { return axis.Policy == "" || varies(lone, axis.Policy) }) {
				return x, "each sweeps a key that the other does not"
			}
			sweptAlone[this] = append(sweptAlone[this], axis)
		}
	}
	for _, axis := range slices.Concat(a.Sweep, a.Repeat) {
		if b.axis(axis.Key).Key == "" {
			continue
		}
		if x.shared = append(x.shared, axis.Key); !slices.Contains(x.swept, axis.Key) {
			x.repeated = append(x.repeated, axis.Key)
		}
	}
	return x, ""
}

// cells returns a trial's values of some keys. It has none for a key of another policy.
func (f *folder) cells(row results.Row, keys []string) []string {
	cells := make([]string, len(keys))
	for i, key := range keys {
		if axis := f.axis(key); varies(axis, row.Text("policy")) {
			cells[i] = row.Text(axis.Column)
		}
	}
	return cells
}

func identity(cells []string, more ...string) string {
	return fmt.Sprintf("%q", append(more, cells...))
}

// trial holds a trial's metrics, or nil if it is not ok.
type trial struct {
	metrics []float64
	point   []string // its values of the swept keys
	paired  bool
}

// pointWith takes each swept key's value from the side that has one.
func (t trial) pointWith(partner *trial) []string {
	point := make([]string, len(t.point))
	for k := range point {
		point[k] = cmp.Or(t.point[k], partner.point[k])
	}
	return point
}

// eachTrial gives each row with what identifies it across both experiments. A trial's row is
// repeated at each value of another policy's key, and counts only at the first.
func (f *folder) eachTrial(x axes, metrics []study.Column, each func(row results.Row, id string, t trial)) error {
	table, _ := f.Table("trials")
	if !strings.HasSuffix(table.File, ".parquet") {
		return fmt.Errorf("%s has no trials.parquet; `starter results %s --out DIR` writes one", f.path, f.ID)
	}
	firstValues := map[[2]string]string{} // by policy and key
	return results.ReadRows(f.path, table, func(row results.Row) error {
		for _, axis := range f.Sweep {
			if policy := row.Text("policy"); !varies(axis, policy) {
				of, value := [2]string{policy, axis.Key}, row.Text(axis.Column)
				if first, seen := firstValues[of]; seen && first != value {
					return nil
				}
				firstValues[of] = value
			}
		}
		t := trial{point: f.cells(row, x.swept)}
		if row.Text("status") == string(study.StatusOK) {
			t.metrics = make([]float64, len(metrics))
			for m, metric := range metrics {
				t.metrics[m] = row.Float(metric.Name)
			}
		}
		each(row, identity(f.cells(row, x.shared), row.Text("policy"), row.Text("seed")), t)
		return nil
	})
}

func has(columns []study.Column, wanted study.Column) bool {
	return slices.ContainsFunc(columns, func(column study.Column) bool { return column.Name == wanted.Name })
}

// sharedMetrics puts the headline metrics first.
func sharedMetrics(a, b *folder) []study.Column {
	shared := slices.DeleteFunc(slices.Clone(b.Metrics), func(metric study.Column) bool { return !has(a.Metrics, metric) })
	rank := func(metric study.Column) int {
		if i := slices.Index(b.Headline, metric.Name); i >= 0 {
			return i
		}
		return math.MaxInt32
	}
	slices.SortStableFunc(shared, func(p, q study.Column) int { return rank(p) - rank(q) })
	return shared
}

// inOneUnit leaves out the metrics whose unit differs between the sides, and says so.
func (c *Comparison) inOneUnit(metrics []study.Column, a, b *folder) (kept []study.Column) {
	for _, metric := range metrics {
		if unitA, unitB := a.unitOf(metric.Name), b.unitOf(metric.Name); unitA != "" && unitB != "" && unitA != unitB {
			c.Notes = append(c.Notes, fmt.Sprintf("%s is left out, since it is in %s in A and in %s in B", metric.Name, unitA, unitB))
		} else {
			kept = append(kept, metric)
		}
	}
	return kept
}

// pair matches the trials of one policy, seed and point, and fills in the changes.
func (c *Comparison) pair(a, b *folder) error {
	x, obstacle := matchAxes(a, b)
	if obstacle != "" {
		c.Notes = append(c.Notes, "no trials are paired, since "+obstacle)
		return nil
	}
	c.Swept = append(c.Swept, x.swept...)
	metrics, inA := c.inOneUnit(sharedMetrics(a, b), a, b), map[string][]*trial{}
	if err := a.eachTrial(x, metrics, func(_ results.Row, id string, t trial) { inA[id] = append(inA[id], &t) }); err != nil {
		return err
	}
	bySeed, byRepeat := seedsChangeInstance(a) && seedsChangeInstance(b), repeatChangesInstance(a) && repeatChangesInstance(b)
	groups := groups{pairsAreReplicates: bySeed && byRepeat, byID: map[string]*group{}}
	replicateOf := func(row results.Row) string {
		switch {
		case byRepeat:
			return identity(b.cells(row, x.repeated))
		case bySeed:
			return row.Text("seed")
		}
		return ""
	}
	alone, notOK := map[*folder]int{}, map[*folder]int{}
	err := b.eachTrial(x, metrics, func(row results.Row, id string, t trial) {
		if len(inA[id]) == 0 {
			alone[b]++
		}
		for _, partner := range inA[id] {
			partner.paired = true
			switch {
			case partner.metrics != nil && t.metrics != nil:
				groups.of(t.pointWith(partner), row.Text("policy")).add(replicateOf(row), partner.metrics, t.metrics)
			case t.metrics != nil:
				notOK[a]++
			case partner.metrics != nil:
				notOK[b]++
			}
		}
	})
	for _, trials := range inA {
		if !trials[0].paired {
			alone[a] += len(trials)
		}
	}
	for i, side := range []*folder{a, b} {
		name := "AB"[i : i+1]
		if alone[side] > 0 {
			c.Notes = append(c.Notes, fmt.Sprintf("%d of %s's trials have no partner with the same policy, seed and point", alone[side], name))
		}
		if notOK[side] > 0 {
			c.Notes = append(c.Notes, fmt.Sprintf("in %d of the pairs only %s's trial failed or was infeasible; those pairs are left out", notOK[side], name))
		}
	}
	if !bySeed && min(a.Seeds, b.Seeds) > 1 {
		c.Notes = append(c.Notes, "the seeds are not known to change the instance, so they are averaged, and count once")
	}
	if !byRepeat {
		c.Notes = append(c.Notes, "the repeated keys are not all known to change the instance, so their points are averaged, and count once")
	}
	c.Changes = append(c.Changes, groups.changes(x.swept, metrics)...)
	return err
}

// The manifest counts the instances, and that count shows what made them.
func seedsChangeInstance(f *folder) bool {
	return f.Seeds > 1 && (f.Instances >= f.Runs() || f.Instances == f.Seeds && !repeatChangesInstance(f))
}

// repeatChangesInstance is true of a folder that repeats nothing.
func repeatChangesInstance(f *folder) bool {
	return f.RepeatPoints <= 1 || f.Instances == f.RepeatPoints || f.Instances == f.Runs()
}

// unitOf returns the unit that the study gave a metric, or "" if it gave none or several.
func (f *folder) unitOf(metric string) string {
	if len(f.Terms) != 1 {
		return ""
	}
	return f.Terms[0].Units[metric]
}

package diff

import (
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
	// narrow is indexed, and wide streamed past it. Only wide may sweep a key alone:
	// each of that key's values then meets the same trial of narrow.
	narrow, wide *folder
}

func (f *folder) column(key string) string {
	for _, axis := range slices.Concat(f.Sweep, f.Repeat) {
		if axis.Key == key {
			return axis.Column
		}
	}
	return ""
}

// matchAxes returns, in place of the axes, why no trial has one partner.
func matchAxes(a, b *folder) (x axes, obstacle string) {
	if a.Study != b.Study {
		return x, "the studies differ"
	}
	for _, sides := range [][2]*folder{{b, a}, {a, b}} {
		this, other := sides[0], sides[1]
		for _, axis := range this.Repeat {
			if other.column(axis.Key) == "" {
				return x, "only one of them repeats over " + axis.Key
			}
		}
		for _, axis := range this.Sweep {
			if !slices.Contains(x.swept, axis.Key) {
				x.swept = append(x.swept, axis.Key)
			}
			if other.column(axis.Key) != "" {
				continue
			}
			if x.wide == other {
				return x, "each sweeps a key that the other does not"
			}
			x.wide, x.narrow = this, other
		}
	}
	if x.wide == nil {
		x.wide, x.narrow = b, a
	}
	for _, axis := range slices.Concat(x.narrow.Sweep, x.narrow.Repeat) {
		if x.shared = append(x.shared, axis.Key); !slices.Contains(x.swept, axis.Key) {
			x.repeated = append(x.repeated, axis.Key)
		}
	}
	return x, ""
}

func (f *folder) cells(row results.Row, keys []string) []string {
	cells := make([]string, len(keys))
	for i, key := range keys {
		cells[i] = row.Text(f.column(key))
	}
	return cells
}

func identity(cells []string, more ...string) string {
	return fmt.Sprintf("%q", append(more, cells...))
}

// trial holds a trial's metrics, or nil if it is not ok.
type trial struct {
	metrics []float64
	paired  bool
}

// eachTrial gives each row with what identifies it across both experiments.
func (f *folder) eachTrial(x axes, metrics []study.Column, each func(row results.Row, id string, t trial)) error {
	table, _ := f.Table("trials")
	if !strings.HasSuffix(table.File, ".parquet") {
		return fmt.Errorf("%s has no trials.parquet; `starter results %s --out DIR` writes one", f.path, f.ID)
	}
	return results.ReadRows(f.path, table, func(row results.Row) error {
		var t trial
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

// sharedMetrics puts the headline metrics first.
func sharedMetrics(a, b *folder) []study.Column {
	shared := slices.DeleteFunc(slices.Clone(b.Metrics), func(metric study.Column) bool {
		return !slices.ContainsFunc(a.Metrics, func(other study.Column) bool { return other.Name == metric.Name })
	})
	rank := func(metric study.Column) int {
		if i := slices.Index(b.Headline, metric.Name); i >= 0 {
			return i
		}
		return math.MaxInt32
	}
	slices.SortStableFunc(shared, func(p, q study.Column) int { return rank(p) - rank(q) })
	return shared
}

// pair matches the trials of one policy, seed and point, and fills in the changes.
func (c *Comparison) pair(a, b *folder) error {
	x, obstacle := matchAxes(a, b)
	if obstacle != "" {
		c.Notes = append(c.Notes, "no trials are paired, since "+obstacle)
		return nil
	}
	c.Swept = append(c.Swept, x.swept...)
	metrics, indexed := sharedMetrics(a, b), map[string]*trial{}
	if err := x.narrow.eachTrial(x, metrics, func(_ results.Row, id string, t trial) { indexed[id] = &t }); err != nil {
		return err
	}
	groups := groups{seedsAreReplicates: seedsChangeInstance(a) && seedsChangeInstance(b), byID: map[string]*group{}}
	alone, notOK := map[*folder]int{}, map[*folder]int{}
	err := x.wide.eachTrial(x, metrics, func(row results.Row, id string, t trial) {
		partner := indexed[id]
		if partner == nil {
			alone[x.wide]++
			return
		}
		partner.paired = true
		inA, inB := partner.metrics, t.metrics
		if x.wide == a {
			inA, inB = inB, inA
		}
		switch {
		case inA != nil && inB != nil:
			groups.of(x.wide.cells(row, x.swept), row.Text("policy")).add(identity(x.wide.cells(row, x.repeated)), inA, inB)
		case inB != nil:
			notOK[a]++
		case inA != nil:
			notOK[b]++
		}
	})
	for _, t := range indexed {
		if !t.paired {
			alone[x.narrow]++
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
	if !groups.seedsAreReplicates && min(a.Seeds, b.Seeds) > 1 {
		c.Notes = append(c.Notes, "the seeds are not known to change the instance, so they are averaged, and count once")
	}
	c.Changes = append(c.Changes, groups.changes(x.swept, metrics)...)
	return err
}

func seedsChangeInstance(f *folder) bool { return f.Seeds > 1 && f.Instances >= f.Runs() }

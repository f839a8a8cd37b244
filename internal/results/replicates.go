package results

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/study"
)

// Run is one seed at one repeat point: a trial of every policy.
type Run struct {
	RepeatPoint int
	// Instance identifies the problem that the policies met.
	Instance study.Key
	// ByPolicy holds each policy's metrics, or nil for a trial that is not ok.
	ByPolicy [][]float64
}

// replicate holds the runs that met one instance. To count them one by one would be
// pseudo-replication (Hurlbert, Ecological Monographs 54, 1984), so their mean counts once.
type replicate struct {
	repeatPoint, runs int
	samples           [][]stats.Sample // by policy, then metric
}

func (r *replicate) add(byPolicy [][]float64) {
	if r.runs++; r.samples == nil {
		r.samples = make([][]stats.Sample, len(byPolicy))
	}
	for p, values := range byPolicy {
		if values != nil && r.samples[p] == nil {
			r.samples[p] = make([]stats.Sample, len(values))
		}
		for m, value := range values {
			r.samples[p][m].Add(value)
		}
	}
}

func (r *replicate) means() [][]float64 {
	byPolicy := make([][]float64, len(r.samples))
	for p, samples := range r.samples {
		for _, sample := range samples {
			byPolicy[p] = append(byPolicy[p], sample.Mean())
		}
	}
	return byPolicy
}

// pool sorts the runs of one sweep point into replicates.
type pool struct {
	replicates []*replicate
	byInstance map[study.Key]*replicate
	// seedsMatter says that two seeds of some repeat point gave different figures.
	seedsMatter bool
	last        Run
}

// add takes a run, of whose figures only the first few are compared with the last run's.
func (p *pool) add(run Run, compared int) {
	if p.byInstance == nil {
		p.byInstance = map[study.Key]*replicate{}
	} else if run.RepeatPoint == p.last.RepeatPoint && !sameFigures(run.ByPolicy, p.last.ByPolicy, compared) {
		p.seedsMatter = true
	}
	p.last = Run{RepeatPoint: run.RepeatPoint, ByPolicy: slices.Clone(run.ByPolicy)}
	r := p.byInstance[run.Instance]
	if r == nil {
		r = &replicate{repeatPoint: run.RepeatPoint}
		p.byInstance[run.Instance], p.replicates = r, append(p.replicates, r)
	}
	r.add(run.ByPolicy)
}

func sameFigures(a, b [][]float64, first int) bool {
	return slices.EqualFunc(a, b, func(a, b []float64) bool {
		return slices.EqualFunc(a[:min(first, len(a))], b[:min(first, len(b))], func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) })
	})
}

// independent returns a replicate per instance. It returns one per repeat point where the seeds
// changed no figure, and where they change the instance at only some of the points, which would
// otherwise outweigh the rest.
func (p *pool) independent() []*replicate {
	even := !slices.ContainsFunc(p.replicates, func(r *replicate) bool { return r.runs != p.replicates[0].runs })
	if even && p.seedsMatter {
		return p.replicates
	}
	var merged []*replicate
	for _, r := range p.replicates {
		if len(merged) == 0 || merged[len(merged)-1].repeatPoint != r.repeatPoint {
			merged = append(merged, &replicate{repeatPoint: r.repeatPoint})
		}
		merged[len(merged)-1].add(r.means())
	}
	return merged
}

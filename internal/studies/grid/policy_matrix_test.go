package grid

import (
	"slices"
	"testing"
)

// plainMatrix is the paper's loop, which looks at every pair at every instant.
type plainMatrix struct {
	sum       bool
	queue     []*job
	resources [8]*resource
	idle      [8]bool
}

func (p *plainMatrix) decide(n *news, starts []start) ([]start, error) {
	for _, e := range n.ended {
		p.idle[e.resource] = true
	}
	for _, row := range n.left {
		p.idle[row] = false
	}
	for _, r := range n.joined {
		p.resources[r.row], p.idle[r.row] = r, true
	}
	p.queue = slices.DeleteFunc(append(p.queue, n.queued...), func(j *job) bool {
		best, bestScore := -1, 0.0
		for row, r := range p.resources {
			if !p.idle[row] || !j.fits(r) {
				continue
			}
			score, sum := scores(j, r)
			if p.sum {
				score = sum
			}
			if score > bestScore*(1+1e-12) {
				best, bestScore = row, score
			}
		}
		if best >= 0 {
			p.idle[best], starts = false, append(starts, start{j.row, int32(best)})
		}
		return best >= 0
	})
	return starts, nil
}

func TestMatrixMatchesThePlainLoop(t *testing.T) {
	for seed := range uint64(200) {
		in, l := randomInstance(seed, 300, true), newFailureModel(true, int64(seed))
		for _, name := range []string{"matrix", "matrix-sum"} {
			if !slices.Equal(run(t, in, l, name, defaults), runPolicy(t, in, l, &plainMatrix{sum: name == "matrix-sum"})) {
				t.Fatalf("seed %d: %s differs from the plain loop", seed, name)
			}
		}
	}
}

package optimize

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
)

func TestAHorizonsOptimumMeetsAnOutsideSolver(t *testing.T) {
	solver := sitetest.Solver(t)
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, random *rand.Rand) {
		in := w.Instance(t)
		size := []int{1, 1000}[random.IntN(2)]
		in.Nodes *= size
		h := NewHorizon(&in.Site, new(State), true)
		h.Reset(0, len(in.Truth))
		h.SetConditions(in.Truth, nil)
		var demands, unshifted []Demand
		for _, task := range in.Tasks {
			if nodes := float64(task.Nodes * size); task.Work > 0 {
				demands = append(demands, Demand{Window: site.Span{Start: task.Release, End: task.Due}, Work: task.Work, Nodes: nodes})
				unshifted = append(unshifted, Demand{Window: task.Baseline[0], Work: task.Work, Nodes: nodes})
			}
		}
		o := site.Observation{BillEnd: h.End(), Stored: in.Battery.Initial}
		got, err := h.program(demands, o).solve(t.Context(), nil)
		sitetest.Must(t, err)
		want, err := h.program(demands, o).solve(t.Context(), solver)
		sitetest.Must(t, err)
		baseline, err := h.program(unshifted, o).solve(t.Context(), solver)
		sitetest.Must(t, err)
		if saving := baseline.objective - want.objective; math.Abs(got.objective-want.objective) > 1e-4*saving+1e-6 {
			t.Errorf("the optimum is %v, want %v, where shifting saves %v", got.objective, want.objective, saving)
		}
	})
}

package optimize

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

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

// A demand whose window lies within one step has no choice, which leaves the program no interior.
func TestAnOptimumIsFoundWhereSomeDemandsHaveNoChoice(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, random *rand.Rand) {
		in := w.Instance(t)
		in.Nodes = 40
		h := NewHorizon(&in.Site, new(State), true)
		h.Reset(0, len(in.Truth))
		h.SetConditions(in.Truth, nil)
		for range 10 {
			var demands []Demand
			for range 80 {
				length := []time.Duration{time.Hour, site.Day}[random.IntN(2)]
				window := site.SpanFrom(in.StepStart(random.IntN(24)), length)
				demands = append(demands, Demand{Window: window, Work: time.Duration(random.Int64N(int64(length / 4))), Nodes: 8 * random.Float64()})
			}
			_, err := h.program(demands, site.Observation{BillEnd: h.End(), Stored: in.Battery.Initial}).solve(t.Context(), nil)
			sitetest.Must(t, err)
		}
	})
}

func TestTheLastPlacementDoesNotChangeTheCheapest(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, random *rand.Rand) {
		in := w.Instance(t)
		h := NewHorizon(&in.Site, new(State), true)
		h.Reset(0, len(in.Truth))
		h.SetConditions(in.Truth, nil)
		var last []Allocation
		for range 50 {
			d := Demand{Window: site.SpanFrom(in.StepStart(random.IntN(24)), site.Day), Work: time.Duration(1+random.IntN(400)) * time.Minute, Nodes: float64(1 + random.IntN(4))}
			want, wantPrice := h.CheapestSteps(nil, d)
			got, price := h.CheapestSteps(slices.Clone(last), d)
			if !slices.Equal(got, want) || price != wantPrice {
				t.Fatalf("after %v it is %v at %v, want %v at %v", last, got, price, want, wantPrice)
			}
			h.Add(got, d.Nodes)
			last = got
		}
	})
}

package forecasting

import (
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/study"
)

const day = 24 * time.Hour

var epoch = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

func given[T any](value T) study.Ref[T] {
	return study.NewStage(study.Prepare, "given", 1, func(_ *study.Env, value T) (T, error) { return value, nil }).Of(value)
}

// request asks for forecasts of the fourth and fifth days of a series that counts its steps.
func request(model string) Request {
	series := datasets.Series{Name: "count", Start: epoch, Step: 12 * time.Hour, Values: []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}
	params := param.Defaults[Params]()
	params.Model, params.Settings.Network.Hidden = model, 4
	return Request{Series: given(series), Period: given(Period{epoch.Add(3 * day), epoch.Add(5 * day)}), Refresh: day, Params: params, Seed: 1}
}

// run returns a request's forecasts and the keys of its stored stages.
func run(t *testing.T, r Request) (rolling forecast.Rolling, keys map[study.Kind]study.Key) {
	refs, err := Stages(r)
	if err != nil {
		t.Fatal(err)
	}
	read := study.NewStage(study.Evaluate, "read", 1, func(env *study.Env, refs Refs) (study.Verdict, error) {
		rolling = refs.Rolling(env)
		return study.Verdict{}, nil
	})
	last, err := study.Define(study.Definition[struct{}, struct{}, struct{}]{
		Graph: func(study.Trial[struct{}, struct{}]) (study.Ref[study.Verdict], error) { return read.Of(refs), nil },
	}).Graph(study.Request{Inputs: &struct{}{}, Params: &struct{}{}})
	if err == nil {
		_, err = (&study.Session{Memo: new(study.Memo)}).Verdict(t.Context(), last)
	}
	if err != nil {
		t.Fatal(err)
	}
	keys = map[study.Kind]study.Key{}
	last.Walk(func(node *study.Node) bool {
		keys[node.Stage.Kind] = node.Key
		return true
	})
	return rolling, keys
}

func TestEachOriginHasItsForecast(t *testing.T) {
	for model, want := range map[string][]float64{"oracle": {6, 7, 8, 9}, "seasonal-naive": {4, 5, 6, 7}, "empirical": {2, 3, 3, 4}} {
		rolling, _ := run(t, request(model))
		if got := append(rolling[0].Quantiles(0.5, 2), rolling[1].Quantiles(0.5, 2)...); len(rolling) != 2 || !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", model, got, want)
		}
	}
}

func TestAConstantInputHasAForecast(t *testing.T) {
	r := request("deepar")
	r.Series = given(datasets.Series{Name: "constant", Values: []float64{300}, Constant: true})
	if rolling, _ := run(t, r); rolling[1].Ahead(40).Quantile(0.9) != 300 {
		t.Errorf("the forecast is %v", rolling[1])
	}
}

func TestKeysCoverOnlyWhatAStageReads(t *testing.T) {
	for name, c := range map[string]struct {
		model             string
		change            func(*Request)
		trains, forecasts bool
	}{
		"samples":              {"deepar", func(r *Request) { r.Params.Settings.Samples = 7 }, false, true},
		"refresh":              {"deepar", func(r *Request) { r.Refresh = 12 * time.Hour }, false, true},
		"horizon":              {"deepar", func(r *Request) { r.Params.Settings.Horizon = 2 * day }, false, true},
		"seed":                 {"deepar", func(r *Request) { r.Seed = 2 }, true, true},
		"a baseline's seed":    {"empirical", func(r *Request) { r.Seed = 2 }, false, false},
		"a baseline's network": {"oracle", func(r *Request) { r.Params.Settings.Network.Layers = 1 }, false, false},
	} {
		r := request(c.model)
		_, before := run(t, r)
		c.change(&r)
		_, after := run(t, r)
		if (before[study.Train] != after[study.Train]) != c.trains || (before[study.Forecast] != after[study.Forecast]) != c.forecasts {
			t.Errorf("a change of %s should train again: %v, and forecast again: %v", name, c.trains, c.forecasts)
		}
		if _, trains := after[study.Train]; trains != (c.model == "deepar") {
			t.Errorf("%s has a Train stage: %v", c.model, trains)
		}
	}
}

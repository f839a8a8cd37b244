package placement

import (
	"context"
	"math"
	"slices"

	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/numeric/m5p"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study"
)

// models is what the training period teaches.
type models struct {
	CPU       m5p.Tree
	LeastNeed float64 // no prediction is lower
	// HeldOut[round][vm] is the prediction of a tree that did not see that round, or NaN.
	HeldOut [][]float64
	// Response gives RT / RT0. It has no weights if no VM needed anything.
	Response     m5p.Linear
	ResponseRMSE float64
}

const (
	maxLessons = 20_000 // more add time, and next to no accuracy
	folds      = 4
)

func train(env *study.Env, load study.Ref[timeline]) (models, error) {
	t := load.Get(env)
	lessons := t.lessons()
	m := models{LeastNeed: math.Inf(1)}
	for _, e := range lessons {
		m.LeastNeed = min(m.LeastNeed, e.need)
	}
	var err error
	if m.CPU, err = fitTree(env.Context(), lessons); err != nil {
		return m, err
	}
	if m.HeldOut, err = crossPredict(env.Context(), t, lessons); err != nil {
		return m, err
	}
	return m, m.fitResponse(t, lessons)
}

// lesson is one training example of the CPU model.
type lesson struct {
	round, vm int
	inputs    []float64
	need      float64
}

// lessons returns the training rounds' moments of which some input is known.
// If none is, as in a single round with no requests, a need stands for its own past.
func (t timeline) lessons() []lesson {
	features := t.features()
	var known, blind []lesson
	for m := range t.moments(t.first) {
		e := lesson{m.round, m.vm, appendValues(nil, features, m), t.need(m.round, m.vm)}
		if slices.ContainsFunc(e.inputs, func(x float64) bool { return !math.IsNaN(x) }) {
			known = append(known, e)
		} else {
			m.past, m.pastMean = []float64{e.need}, e.need
			e.inputs = appendValues(nil, features, m)
			blind = append(blind, e)
		}
	}
	if known == nil {
		return blind
	}
	return known
}

func fitTree(ctx context.Context, lessons []lesson) (m5p.Tree, error) {
	var x [][]float64
	var y []float64
	random := rng.New(0, "placement examples")
	for i, e := range lessons {
		if random.IntN(len(lessons)-i) < maxLessons-len(y) {
			x, y = append(x, e.inputs), append(y, e.need)
		}
	}
	return m5p.Fit(ctx, x, y)
}

// crossPredict predicts each training round with a tree fitted on the rounds of the other folds.
func crossPredict(ctx context.Context, t timeline, lessons []lesson) ([][]float64, error) {
	heldOut := make([][]float64, t.first)
	for round := range heldOut {
		heldOut[round] = slices.Repeat([]float64{math.NaN()}, len(t.Names))
	}
	for fold := range folds {
		others := slices.DeleteFunc(slices.Clone(lessons), func(e lesson) bool { return e.round%folds == fold })
		if len(others) == 0 || len(others) == len(lessons) {
			continue
		}
		tree, err := fitTree(ctx, others)
		if err != nil {
			return nil, err
		}
		for _, e := range lessons {
			if e.round%folds == fold {
				heldOut[e.round][e.vm] = max(0, tree.Predict(e.inputs))
			}
		}
	}
	return heldOut, nil
}

// A run replays a moment of the training period on a host that is busy to a
// random degree, with a grant from half the need to a little more than all of it.
const (
	fittedRuns, heldOutRuns = 3000, 1000
	leastRatio, mostRatio   = 0.9, 2.0 // of the need to the grant
	meanHostUse             = 0.5
)

func (m *models) fitResponse(t timeline, lessons []lesson) error {
	busy := slices.DeleteFunc(slices.Clone(lessons), func(e lesson) bool { return e.need == 0 })
	if len(busy) == 0 {
		m.ResponseRMSE = math.NaN()
		return nil
	}
	random := rng.New(0, "placement runs")
	x, y := make([][]float64, fittedRuns+heldOutRuns), make([]float64, fittedRuns+heldOutRuns)
	for i := range x {
		e, ratio := busy[random.IntN(len(busy))], leastRatio+(mostRatio-leastRatio)*random.Float64()
		x[i] = append(m.appendTraffic(nil, t, e.inputs), random.Float64(), e.need, e.need/ratio, ratio)
		y[i] = responseTime(e.need, e.need/ratio)
	}
	var err error
	if m.Response, err = m5p.LeastSquares(x[:fittedRuns], y[:fittedRuns]); err != nil {
		return err
	}
	squares := 0.0
	for i := fittedRuns; i < len(x); i++ {
		squares += square(m.Response.Predict(x[i]) - y[i])
	}
	m.ResponseRMSE = math.Sqrt(squares / heldOutRuns)
	return nil
}

func (t timeline) hasBandwidth() bool {
	return t.Values[vms.Requests] != nil && t.Values[vms.Bytes] != nil
}

// appendTraffic appends the response model's first inputs: the request columns
// among the CPU model's inputs, and the bandwidth that they imply.
func (m *models) appendTraffic(row []float64, t timeline, cpuInputs []float64) []float64 {
	for j := range t.requestColumns() {
		row = append(row, cpuInputs[j])
		if math.IsNaN(row[j]) {
			row[j] = m.CPU.Means[j]
		}
	}
	if t.hasBandwidth() {
		row = append(row, row[0]*row[1])
	}
	return row
}

// responseFor returns the response model of one VM, as a function of its grant alone.
func (m *models) responseFor(t timeline, cpuInputs []float64, need float64) response {
	weights := m.Response.Weights
	if weights == nil {
		return trueResponse
	}
	row := append(m.appendTraffic(make([]float64, 0, 8), t, cpuInputs), meanHostUse, need, 0, 0)
	r := response{Base: m.Response.Predict(row), PerCPU: weights[len(row)-2], PerRatio: weights[len(row)-1]}
	// Far outside its training data, a linear model can promise anything.
	if full := r.grantAt(1, need); !(full >= 0.8*need && full <= 1.25*need) {
		return trueResponse
	}
	return r
}

// lines prints both models.
func (m *models) lines(t timeline) (cpu []string, response string) {
	var names []string
	for _, f := range t.features() {
		names = append(names, f.name)
	}
	cpu = m.CPU.Lines(names)
	if m.Response.Weights == nil {
		return cpu, "need_cpu/given_cpu"
	}
	names = names[:len(t.requestColumns())]
	if t.hasBandwidth() {
		names = append(names, "bytes_per_s")
	}
	return cpu, m.Response.Format(append(names, "host_cpu_use", "need_cpu", "given_cpu", "need_cpu/given_cpu"))
}

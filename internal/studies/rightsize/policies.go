package rightsize

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study"
)

// builtin is a policy, and the knobs that it reads.
type builtin struct {
	decide policy
	reads  func(trial) knobs
}

var policies = study.Policies[builtin]{
	{Name: "static", Summary: "keeps the starting size", Use: builtin{static, noKnobs}},
	{Name: "kriging", Summary: "the paper's: random probes, a Kriging model per resource, and SQP", Use: builtin{krigingPolicy, krigingKnobs}},
	{Name: "best-probe", Summary: "the best of the same random probes, with no model", Use: builtin{bestProbe, probeKnobs}},
	{Name: "adaptive", Summary: "chooses each probe from the last ones, and probes and resizes only while that pays", Use: builtin{adaptive, adaptiveKnobs}},
}

// A policy is asked before each phase, and again after each round of probes
// that it calls for. It keeps nothing between calls.
type policy func(view) (decision, error)

// view is all that a policy knows. It holds no phase's need, and nothing of later phases.
type view struct {
	knobs
	goal            goal
	phase           int
	current         amounts
	workS           float64 // +Inf if unknown
	budget          int     // of probes
	probeS, resizeS float64
	probes          []probe
}

// knobs are the settings that only some policies read.
type knobs struct {
	Seed     int64
	Noise    float64
	Kriging  krigingParams
	Adaptive adaptiveParams
}

func noKnobs(trial) knobs      { return knobs{} }
func probeKnobs(t trial) knobs { return knobs{Seed: t.Seed, Noise: t.Params.Noise} }

func krigingKnobs(t trial) knobs {
	return knobs{Seed: t.Seed, Noise: t.Params.Noise, Kriging: t.Params.Kriging}
}

func adaptiveKnobs(t trial) knobs {
	return knobs{Seed: t.Seed, Noise: t.Params.Noise, Adaptive: t.Params.Adaptive}
}

// probe is a reading. A real cloud may have granted more than was asked for.
type probe struct{ Asked, Size, Use amounts }

// decision is either more probes, or the size for the phase.
type decision struct {
	probes []amounts
	size   amounts
	// expect gives the policy's model, if it has one: a mean and a standard deviation.
	expect func(r int, size amounts) (use, sd float64)
}

func (v view) random(purpose string) *rand.Rand {
	return rng.New(v.Seed, fmt.Sprint(purpose, " of phase ", v.phase))
}

// randomProbes draws the budget's whole sizes, with no repeat until all have been drawn.
func (v view) randomProbes() decision {
	r := v.random("probe sizes")
	counts := amounts{v.goal.Max[cpu] - v.goal.Min[cpu] + 1, v.goal.Max[memory] - v.goal.Min[memory] + 1}
	var sizes []amounts
	for len(sizes) < v.budget {
		var size amounts
		for i := range size {
			size[i] = v.goal.Min[i] + math.Floor(r.Float64()*counts[i])
		}
		if len(sizes) >= int(counts[cpu]*counts[memory]) || !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	return decision{probes: sizes}
}

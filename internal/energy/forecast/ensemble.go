package forecast

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
	"github.com/wattflow/wattflow/internal/numeric/quantilenet"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// EnsembleRecipe is all that a trained ensemble depends on, but for its data.
type EnsembleRecipe struct {
	// DeepAR is the recipe of that member.
	DeepAR Recipe
	// Stride is the time between the origins to come, and Horizon how far each reaches.
	Stride, Horizon time.Duration
}

// Ensemble is DeepAR, ridge regressions and quantile networks, and how to blend them for each series.
type Ensemble struct {
	DeepAR *Model
	Groups []Group
}

// Group is the regressions that some series share.
type Group struct {
	// Targets are the series' places among those that were trained on, and Blends has one for each.
	Targets []int
	Blends  []Blend
	// Layout is nil if there was too little to learn from.
	Layout *Layout
	// Ridges has, for each hour of lead, one with weather and one without.
	Ridges [][2]Ridge
	// Networks has the one that was trained without each fold.
	Networks [folds]quantilenet.Network
}

const (
	// minRegressionDays is the least that a series needs for any member but DeepAR.
	minRegressionDays = 10
	// maxGroup is the most solar plants that share their regressions.
	maxGroup = 8
	// rehearsals is the most held-out origins on which a series' blend first learns, with rehearsalPaths from DeepAR.
	rehearsals, rehearsalPaths = 60, 30
)

// TrainEnsemble fits the members to the training periods of the targets. The result has the same
// bits whatever the threads, and wherever the training was resumed.
func TrainEnsemble(host Host, recipe EnsembleRecipe, targets []Target) (Ensemble, error) {
	var e Ensemble
	part, err := resumeParts(host, &e)
	if err != nil {
		return e, err
	}
	groups := groupsOf(targets)
	for part.total = 1 + len(groups); err == nil && (e.DeepAR == nil || len(e.Groups) < len(groups)); {
		if e.DeepAR == nil {
			member, rule := recipe.member(targets)
			m, err := trainBy(part, member, rule, targets)
			if err != nil {
				return Ensemble{}, err
			}
			e.DeepAR = &m
		} else {
			part.index = 1 + len(e.Groups)
			g := Group{Targets: groups[len(e.Groups)]}
			if err := g.fit(host, recipe, *e.DeepAR, targets); err != nil {
				return Ensemble{}, err
			}
			e.Groups = append(e.Groups, g)
		}
		err = part.finish()
	}
	return e, err
}

// member returns how DeepAR trains. With weather the regressions carry most of the forecast, so
// it takes fewer and longer steps, on the last half year.
func (r EnsembleRecipe) member(targets []Target) (Recipe, stopping) {
	if targets[0].Weather == nil {
		return r.DeepAR, r.DeepAR.stopping()
	}
	r.DeepAR.LearningRate *= 5
	return r.DeepAR, stopping{every: 50, patience: 50, most: 100, days: 180}
}

// groupsOf puts solar plants together, since their shares of a clear sky behave alike. Any other series stands alone.
func groupsOf(targets []Target) (groups [][]int) {
	var plants []int
	for i, t := range targets {
		switch t = t.learnt(); {
		case len(observed(t.Values)) < minRegressionDays*t.season()/3 || t.Len() < minRegressionDays*t.season() || isConstant(t.Values):
		case hasNights(t.Values, t.season()):
			plants = append(plants, i)
		default:
			groups = append(groups, []int{i})
		}
	}
	return slices.AppendSeq(groups, slices.Chunk(plants, maxGroup))
}

func (g *Group) fit(host Host, recipe EnsembleRecipe, recurrent Model, targets []Target) error {
	kernels, err := kernel.Select()
	if err != nil {
		return err
	}
	first := targets[g.Targets[0]].learnt()
	solar := hasNights(first.Values, first.season())
	var group []inputs
	for _, i := range g.Targets {
		group = append(group, newInputs(targets[i].learnt(), solar))
	}
	l := newLayout(group, solar, recipe.Horizon)
	var describers []*describer
	for member, in := range group {
		describers = append(describers, newDescriber(in, l, member))
	}
	d, err := newDesign(host.Context(), l, describers, recipe.Stride)
	if err != nil || len(d.rows) < minRidgeRows || math.IsNaN(l.Target.Spread) {
		return err
	}
	g.Layout, g.Blends = l, make([]Blend, len(group))
	if g.Ridges, err = fitRidges(host.Context(), kernels, l, d, first.Steps(time.Hour)); err != nil {
		return err
	}
	if err := g.fitNetworks(host, kernels, d, recipe.DeepAR.Seed); err != nil {
		return err
	}
	for member, series := range describers {
		b := &blender{group: g, series: series, blend: &g.Blends[member], kernels: kernels}
		if b.recurrent, err = recurrent.Forecaster(series.Target, rehearsalPaths, host.Threads); err != nil {
			return err
		}
		if err := b.rehearse(host, recipe.Stride, d.blockDays); err != nil {
			return err
		}
	}
	return nil
}

func (g *Group) fitNetworks(host Host, kernels *kernel.Set, d *design, seed int64) error {
	const epochs, fewestSteps, mostSteps = 12, 100, 1500
	config := quantilenet.Config{
		Levels: knotLevels[:], Hidden: 48, Rate: 0.005, Decay: 0.3, Dropout: 0.05, Optional: g.Layout.optional(), Hide: 0.1,
		Steps: min(max(epochs*min(len(d.rows), 24*d.origins)/quantilenet.BatchSize, fewestSteps), mostSteps),
	}
	if g.Layout.Plain == len(g.Layout.Columns) {
		config.Hide = 0
	}
	var running sync.WaitGroup
	var errs [folds]error
	turns := make(chan struct{}, max(1, host.Threads()))
	for fold := range folds {
		var rows []int
		for i, row := range d.rows {
			// A fold that holds every row is not held out.
			if row.fold != fold || rows == nil && i == len(d.rows)-1 {
				rows = append(rows, i)
			}
		}
		turns <- struct{}{}
		running.Go(func() {
			defer func() { <-turns }()
			random := rng.New(seed, fmt.Sprint("quantile network ", fold))
			g.Networks[fold], errs[fold] = quantilenet.Train(host.Context(), kernels, config, &d.Examples, rows, random)
		})
	}
	running.Wait()
	return errors.Join(errs[:]...)
}

// EnsembleForecaster returns the forecaster of the target at some place among those that the
// fits were trained on. Its blend goes on learning from its own forecasts, as their steps pass.
func EnsembleForecaster(fits Fits[Ensemble], place int, t Target, samples int, threads func() int) Forecaster {
	var b blender
	return fits.InTurn(t, func(e Ensemble, t Target) (_ Forecaster, err error) {
		i := slices.IndexFunc(e.Groups, func(g Group) bool { return g.Layout != nil && slices.Contains(g.Targets, place) })
		if i < 0 {
			return e.DeepAR.Forecaster(t, samples, threads)
		}
		b.group = &e.Groups[i]
		member := slices.Index(b.group.Targets, place)
		if b.blend == nil {
			b.blend = new(b.group.Blends[member])
		}
		b.series = newDescriber(newInputs(t, b.group.Layout.Solar), b.group.Layout, member)
		if t.Weather != nil {
			samples = min(samples, rehearsalPaths)
		}
		if b.kernels, err = kernel.Select(); err == nil {
			b.recurrent, err = e.DeepAR.Forecaster(t, samples, threads)
		}
		return b.forecast, err
	})
}

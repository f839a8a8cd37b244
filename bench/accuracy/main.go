// Command accuracy backtests the default deepar on metered plants, beside the ensemble, the
// empirical forecast, its own profile without the network and, on three of them, GluonTS. From the
// repository's root:
//
//	go run ./bench/accuracy -data DIR -python peer-env/bin/python
//
// It prints Markdown. docs/studies/forecast.md says what DIR holds, and explains the figures.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
)

type options struct {
	data, python, keep string
	history, windows   int
	seed               int64
	threads            int
	paper              bool
}

func main() {
	var o options
	flag.StringVar(&o.data, "data", os.Getenv("WATTFLOW_TEST_DATA"), "folder of the public data")
	flag.StringVar(&o.python, "python", "", "a Python that has torch, lightning and gluonts; without it, GluonTS is left out")
	flag.StringVar(&o.keep, "keep", "", "folder that keeps GluonTS's results from one run to the next")
	flag.BoolVar(&o.paper, "paper", false, "train deepar-paper too, where GluonTS trains")
	flag.IntVar(&o.history, "history", 60, "days before the first window")
	flag.IntVar(&o.windows, "windows", 28, "days to forecast")
	flag.Int64Var(&o.seed, "seed", 1, "seed of every model")
	flag.IntVar(&o.threads, "threads", runtime.GOMAXPROCS(0), "threads of our models")
	flag.Parse()
	log.SetFlags(0)
	if o.data == "" || o.history < 2 || o.windows < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), o); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) (err error) {
	if o.keep == "" {
		if o.keep, err = os.MkdirTemp("", "accuracy"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(o.keep)) }()
	}
	fmt.Println("| Backtest | `empirical` | `deepar` | Ratio | Coverage | Profile alone | Next 3 h | Next 3 h, profile alone | `ensemble` | Its coverage |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|---|")
	var peers string
	var mean [7]float64
	for _, b := range backtests {
		r, err := measure(ctx, o, b)
		if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		row := [...]float64{r.ours.WQL / r.empirical, r.ours.Coverage80Daylight, r.profile / r.empirical, r.soon, r.profileSoon, r.ensemble.WQL / r.empirical, r.ensemble.Coverage80Daylight}
		printRow(fmt.Sprintf("%s | %.4f | %.4f", b.name, r.empirical, r.ours.WQL), row)
		for i := range mean {
			mean[i] += row[i] / float64(len(backtests))
		}
		peers += r.peers
	}
	printRow("mean | |", mean)
	if peers != "" {
		fmt.Print("\n| Backtest | Other model | Its `wql` | Its coverage | `deepar` over it |\n|---|---|---|---|---|\n", peers)
	}
	return nil
}

func printRow(start string, row [7]float64) {
	fmt.Printf("| %s | %.3f | %.2f | %.3f | %.3f | %.3f | %.3f | %.2f |\n", start, row[0], row[1], row[2], row[3], row[4], row[5], row[6])
}

// result holds one backtest's figures. The plain numbers are weighted quantile losses.
type result struct {
	ours, ensemble     forecast.Scores
	empirical, profile float64
	// soon and profileSoon are of the next three hours, every three hours, over the empirical forecast's.
	soon, profileSoon float64
	// peers holds rows of the second table.
	peers string
}

func measure(ctx context.Context, o options, b backtest) (r result, err error) {
	t, err := b.load(ctx, o)
	if err != nil {
		return r, err
	}
	const soon = 3 * time.Hour
	s := scorer{ctx: ctx, options: o, target: t}
	model := s.train(false)
	profile := model
	profile.Weights = nil
	r.ours, r.empirical, r.profile = s.model(model, day), s.score(forecast.Empirical(t), day).WQL, s.model(profile, day).WQL
	empiricalSoon := s.score(forecast.Empirical(t), soon).WQL
	r.soon, r.profileSoon = s.model(model, soon).WQL/empiricalSoon, s.model(profile, soon).WQL/empiricalSoon
	r.ensemble = s.ensemble()
	compare := func(name string, wql, coverage float64) {
		r.peers += fmt.Sprintf("| %s | %s | %.4f | %.2f | %.3f |\n", b.name, name, wql, coverage, r.ours.WQL/wql)
	}
	if b.peer && o.python != "" && s.err == nil {
		var peer peerScores
		peer, s.err = gluonTS(ctx, o, b.name, t, r.empirical)
		compare("GluonTS", peer.WQL, peer.Coverage)
	}
	if b.peer && o.paper {
		paper := s.model(s.train(true), day)
		compare("`deepar-paper`", paper.WQL, paper.Coverage80Daylight)
	}
	return r, s.err
}

// scorer trains and scores on one target with the default parameters. It does nothing after an error.
type scorer struct {
	ctx     context.Context
	options options
	target  forecast.Target
	err     error
}

var defaults = param.Defaults[forecasting.Settings]()

func (s *scorer) train(paper bool) (m forecast.Model) {
	if s.err == nil {
		recipe := forecast.Recipe{Network: defaults.Network, Paper: paper, Horizon: day, Seed: s.options.seed}
		m, s.err = forecast.Train(s, recipe, []forecast.Target{s.target})
	}
	return m
}

func (s *scorer) ensemble() forecast.Scores {
	var fits forecast.Fits[forecast.Ensemble]
	if s.err == nil {
		member := forecast.Recipe{Network: defaults.Network, Horizon: day, Seed: s.options.seed}
		fits, s.err = forecast.Refit(s, forecast.TrainEnsemble, forecast.EnsembleRecipe{DeepAR: member, Stride: day, Horizon: day}, []forecast.Target{s.target}, forecast.Refits{})
	}
	return s.score(forecast.EnsembleForecaster(fits, 0, s.target, defaults.Samples, s.Threads), day)
}

func (s *scorer) model(m forecast.Model, horizon time.Duration) forecast.Scores {
	var f forecast.Forecaster
	if s.err == nil {
		f, s.err = m.Forecaster(s.target, defaults.Samples, s.Threads)
	}
	return s.score(f, horizon)
}

func (s *scorer) score(f forecast.Forecaster, horizon time.Duration) forecast.Scores {
	var rolling forecast.Rolling
	if s.err == nil {
		rolling, s.err = forecast.Roll(s.ctx, s.target, f, s.target.Origins(horizon), horizon, func() {})
	}
	return forecast.Score([]forecast.Target{s.target}, []forecast.Rolling{rolling})
}

// A scorer is a forecast.Host that keeps no checkpoints.

func (s *scorer) Context() context.Context                { return s.ctx }
func (s *scorer) Threads() int                            { return s.options.threads }
func (s *scorer) Progress(int, int)                       {}
func (s *scorer) Resume() ([]byte, error)                 { return nil, nil }
func (s *scorer) Checkpoint(func() ([]byte, error)) error { return s.ctx.Err() }

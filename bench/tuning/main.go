// Command tuning sets the search behind a spec's tune key beside Optuna's default sampler, on three
// standard functions and three of our policies. From the repository's root:
//
//	micromamba create -p ./optuna-env -c conda-forge optuna
//	go run ./bench/tuning -python optuna-env/bin/python
//
// It prints Markdown. A policy's true optimum is not known, so its regret is from the best that
// any search of either kind found. Both begin at the policy's default settings.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/numeric/bayesopt"
	"github.com/wattflow/wattflow/internal/numeric/bayesopt/testfunctions"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study"
)

// defaultBatch is that of a spec's tune key.
const defaultBatch = 4

type options struct {
	python, only         string
	budget, seeds, first int
}

type benchmark struct {
	name    string
	problem bayesopt.Problem
	at      func(x []float64) float64 // NaN where a trial fails
	minimum float64                   // +Inf if it is not known
}

func main() {
	var o options
	flag.StringVar(&o.python, "python", "python3", "a Python that has optuna")
	flag.StringVar(&o.only, "only", "", "run only the problems with this in their names")
	flag.IntVar(&o.budget, "budget", 40, "points of each search")
	flag.IntVar(&o.seeds, "seeds", 10, "searches of each problem")
	flag.IntVar(&o.first, "first-seed", 1, "seed of the first search")
	flag.Parse()
	log.SetFlags(0)
	if o.budget < 1 || o.seeds < 1 {
		log.Fatal("-budget and -seeds are 1 or more")
	}
	if err := run(context.Background(), o); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) (err error) {
	all, err := benchmarks(ctx)
	if err != nil {
		return err
	}
	peer, err := startOptuna(ctx, o.python)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, peer.stop()) }()
	fmt.Printf("| Median regret | wattflow | %s | Seeds better, equal, worse |\n|---|---|---|---|\n", peer.name)
	for _, b := range all {
		if !strings.Contains(b.name, o.only) {
			continue
		}
		ours, theirs := make([]float64, o.seeds), make([]float64, o.seeds)
		var record [3]int
		for i := range o.seeds {
			b.problem.Seed = int64(o.first + i)
			ours[i] = least(b.problem, o.budget, b.at)
			if theirs[i], err = peer.least(b.problem, o.budget, b.at); err != nil {
				return fmt.Errorf("%s: %w", b.name, err)
			}
			record[1+slices.Compare(ours[i:i+1], theirs[i:i+1])]++
		}
		minimum := min(b.minimum, slices.Min(ours), slices.Min(theirs))
		fmt.Printf("| %s | %.2g | %.2g | %d, %d, %d |\n", b.name, median(ours)-minimum, median(theirs)-minimum, record[0], record[1], record[2])
	}
	return nil
}

func benchmarks(ctx context.Context) (all []benchmark, err error) {
	for _, f := range []testfunctions.Function{testfunctions.Branin, testfunctions.Hartmann3, testfunctions.Hartmann6} {
		all = append(all, benchmark{f.Name, bayesopt.Problem{Space: f.Space, Batch: defaultBatch}, f.At, f.Minimum})
	}
	for _, name := range []string{"solar-forward", "carbon-best-window", "placement-lambda-rr"} {
		spec, err := config.Load(filepath.Join("bench", "tuning", "specs", name+".yaml"), nil, studies.All)
		if err != nil {
			return nil, err
		}
		all = append(all, benchmark{name + ", " + spec.Tuning.Metric, runner.SearchProblem(spec.Tuning), scorer(ctx, spec), math.Inf(1)})
	}
	return all, nil
}

// scorer runs a point's one trial in this process.
func scorer(ctx context.Context, spec *config.Spec) func([]float64) float64 {
	session, t := &study.Session{Memo: new(study.Memo)}, spec.Tuning
	return func(x []float64) float64 {
		trial := t.Searching([][]float64{x}).Cursor(study.FindTools()).At(0)
		if trial.Err != nil {
			return math.NaN()
		}
		verdict, err := session.Verdict(ctx, trial.Last)
		if err != nil {
			log.Printf("at %s: %v", t.Entry(x), err)
			return math.NaN()
		}
		value := verdict.Metrics[spec.Study.Metric(t.Metric)]
		if t.Better == "higher" {
			return -value
		}
		return value
	}
}

func least(p bayesopt.Problem, budget int, f func([]float64) float64) float64 {
	var observed []bayesopt.Observation
	for len(observed) < budget {
		batch := p.Propose(observed)
		if len(batch) == 0 {
			break
		}
		for _, x := range batch[:min(len(batch), budget-len(observed))] {
			observed = append(observed, bayesopt.Observation{X: x, Value: f(x)})
		}
	}
	if best := bayesopt.Best(observed); best >= 0 {
		return observed[best].Value
	}
	return math.Inf(1)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

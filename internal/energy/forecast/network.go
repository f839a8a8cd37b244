package forecast

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/deepar"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// Network holds the parameters of DeepAR. The defaults are the solar paper's.
type Network struct {
	Context      time.Duration `param:"context" default:"24h" above:"0s" doc:"stretch that the network reads before an origin"`
	Layers       int           `param:"layers" default:"2" min:"1" max:"16" doc:"recurrent layers"`
	Hidden       int           `param:"hidden" default:"40" min:"1" max:"512" doc:"cells in a layer"`
	Cell         string        `param:"cell" default:"lstm" oneof:"lstm|gru" doc:"kind of recurrent cell"`
	Likelihood   string        `param:"likelihood" default:"gaussian" oneof:"gaussian|student-t|negative-binomial" doc:"distribution that the network gives at each step"`
	Dropout      float64       `param:"dropout" default:"0.1" min:"0" below:"1" doc:"share of outputs hidden from the next layer in training"`
	BatchSize    int           `param:"batch_size" default:"50" min:"1" max:"10000" doc:"windows in a training batch"`
	LearningRate float64       `param:"learning_rate" default:"0.001" above:"0" doc:"step size of Adam"`
	Batches      *int          `param:"batches" min:"1" max:"10000000" unset:"until held-out days stop improving" doc:"training steps"`
}

// Recipe is all that a trained model depends on, but for its data.
type Recipe struct {
	Network
	// Paper puts the series itself to the network. Otherwise the network learns how the series
	// departs from its time-of-day profile.
	Paper bool
	// Horizon is how far a training window reaches past its context.
	Horizon time.Duration
	Seed    int64
}

// counts reports whether the network draws counts, which a departure is not.
func (r Recipe) counts() bool { return deepar.Likelihood(r.Likelihood) == deepar.NegativeBinomial }

// learnsDeparture reports whether the network reads scores, and not the series itself.
func (r Recipe) learnsDeparture() bool { return !r.Paper && !r.counts() }

// gradientClip is GluonTS's limit on the norm of the gradient.
const gradientClip = 10

func (r Recipe) config(lags []int, features int) deepar.Config {
	return deepar.Config{
		Lags: lags, Features: features, Layers: r.Layers, Hidden: r.Hidden, Dropout: r.Dropout,
		Cell: deepar.Cell(r.Cell), Likelihood: deepar.Likelihood(r.Likelihood),
		LearningRate: r.LearningRate, Clip: gradientClip, Seed: rng.Seed(r.Seed, "weights"),
	}
}

// encoder turns one target into what the network reads, and its draws into forecasts.
type encoder interface {
	// teach adds the training period to a course.
	teach(c *course)
	forecaster(s *sampler) Forecaster
}

func (r Recipe) encoder(t Target, weekly bool) encoder {
	known := newKnown(t, weekly)
	if r.learnsDeparture() {
		return newDeparture(known, r)
	}
	return newDirect(known, r)
}

// weeksToLearn is the least training from which the day of the week is worth learning.
const weeksToLearn = 4

// showsWeeks reports whether the network should be told the day of the week.
func showsWeeks(targets []Target) bool {
	return slices.ContainsFunc(targets, func(t Target) bool {
		return len(t.Training()) >= weeksToLearn*7*t.season() && !hasNights(t.Training(), t.season())
	})
}

// Check reports why the targets cannot train one network.
func (r Recipe) Check(targets []Target) error {
	first := targets[0]
	for _, t := range targets {
		if t.Step != first.Step {
			return fmt.Errorf("one network cannot learn from %q, with steps of %s, and %q, with steps of %s: give them the same step",
				first.Name, first.Step, t.Name, t.Step)
		}
		training := t.Training()
		need := max(t.Steps(r.Context), t.season()) + t.season()
		if len(training) < need {
			return fmt.Errorf("series %q is too short to train on: it has %d steps before %s, and needs %d (its context and a day more)",
				t.Name, len(training), stamp(t.Split), need)
		}
		if seen := len(observed(training)); seen < t.season()/2 {
			return fmt.Errorf("series %q is mostly gaps: only %d of its %d steps before %s have a value, which is too few to train on",
				t.Name, seen, len(training), stamp(t.Split))
		}
		if i := slices.IndexFunc(t.Values, func(y float64) bool { return y < 0 }); i >= 0 && r.counts() {
			return fmt.Errorf("series %q is %g at %s, and the negative-binomial likelihood takes no negative value",
				t.Name, t.Values[i], stamp(t.Time(i)))
		}
	}
	return nil
}

// Model is a trained network.
type Model struct {
	Recipe Recipe
	Weekly bool
	// Weights is empty if the training period left nothing to learn.
	Weights []byte
	// Trust is the network's share, against the profile's, in a forecast of many hours ahead.
	Trust float64
	// Curve has a point for each batch.
	Curve []Loss
}

// Loss is the mean negative log-likelihood of a step, in a batch and then on the held-out
// days. Validation is NaN where it was not measured.
type Loss struct{ Training, Validation float64 }

// Forecaster returns the model's forecaster of a target, which draws some paths at each origin.
// It asks threads how many it may use, which does not change the result.
func (m Model) Forecaster(t Target, samples int, threads func() int) (Forecaster, error) {
	s := &sampler{recipe: m.Recipe, trust: m.Trust, samples: samples, threads: threads}
	if len(m.Weights) > 0 {
		s.network = new(deepar.Model)
		if err := s.network.UnmarshalBinary(m.Weights); err != nil {
			return nil, err
		}
	}
	return m.Recipe.encoder(t, m.Weekly).forecaster(s), nil
}

// sampler draws from a network, which is nil if there was nothing to learn.
type sampler struct {
	recipe  Recipe
	network *deepar.Model
	trust   float64
	samples int
	threads func() int
}

// maxDraws turns a mistyped size into an error before it exhausts the memory.
const maxDraws = 50_000_000

// draw returns the draws of each step of a request made at an origin.
func (s *sampler) draw(request deepar.Request, origin time.Time) ([][]float64, error) {
	if s.samples > maxDraws/request.Horizon {
		return nil, fmt.Errorf("%d samples of %d steps are too many to hold: the limit is %d values", s.samples, request.Horizon, maxDraws)
	}
	request.Paths, request.Seed = s.samples, rng.Seed(s.recipe.Seed, "paths "+stamp(origin))
	paths, err := s.network.Sample(request, s.threads())
	if errors.Is(err, deepar.ErrNotFinite) {
		return nil, fmt.Errorf("the network's paths diverged: try a learning_rate below %g", s.recipe.LearningRate)
	}
	if err != nil {
		return nil, err
	}
	draws := make([][]float64, request.Horizon)
	for t := range draws {
		draws[t] = make([]float64, len(paths))
		for i, path := range paths {
			draws[t][i] = float64(path[t])
		}
	}
	return draws, nil
}

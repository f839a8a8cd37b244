package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/runner"
)

const (
	// batchSeconds makes an activity's cost to Temporal about 1% of its work.
	batchSeconds = 2.0
	// maxGrowth guards against sizing a batch by a few quick trials.
	maxGrowth = 16
	maxShrink = 16
	maxWidth  = 256
	showEvery = 500 * time.Millisecond
)

// The stages, in the order of runner.Backlog's Work.
const (
	train = iota
	forecast
	schedule
	evaluate
)

var stageActivities = [...]any{calls.Train, calls.Forecast, calls.Schedule, calls.Evaluate}

// state is the work that is left, and all that continuing as new must carry.
type state struct {
	Run     runner.Run      `json:"run"`
	Waiting [4]runner.Spans `json:"waiting"`
	// Scheduled trials are evaluated before any more are scheduled, so that an
	// unfinished experiment has finished trials.
	Scheduled runner.Spans     `json:"scheduled"`
	Live      runner.Spans     `json:"live,omitempty"`
	Sizes     [4]int           `json:"sizes"`
	Stages    [4]StageProgress `json:"stages"`
	Cores     int              `json:"cores"`
	Workers   []string         `json:"workers"`
	SeenCores int              `json:"seen_cores"`
	Labels    runner.Labels    `json:"labels,omitzero"`

	running [4]int
}

func newState(run runner.Run, planned activities.LookedUp) *state {
	run.Tools, run.Disposable, run.Tuning = planned.Tools, planned.Disposable, planned.Tuning
	s := &state{Run: run, Waiting: planned.Work, Live: planned.Live, Sizes: [4]int{1, 1, 1, 1}, Cores: planned.Cores, Labels: planned.Labels}
	for stage, trials := range planned.Work {
		s.Stages[stage] = StageProgress{Total: trials.Count(), Cached: planned.Stages[stage].Cached}
	}
	s.Stages[evaluate].Total += s.Stages[schedule].Total + s.Live.Count()
	return s
}

func (s *state) finished() bool {
	return len(s.Scheduled)+len(s.Live) == 0 && !slices.ContainsFunc(s.Waiting[:], func(trials runner.Spans) bool { return len(trials) > 0 })
}

// dispatch keeps batches in flight until the work is done, or the history is long.
func (s *state) dispatch(ctx workflow.Context) error {
	selector, inFlight := workflow.NewSelector(ctx), 0
	var failure error
	var shown time.Time
	for failure == nil {
		full := historyIsLong(ctx)
		for !full && inFlight < s.width() {
			stage, trials := s.take()
			if trials == nil {
				break
			}
			inFlight++
			batch := activities.Batch{Run: s.Run, Trials: trials}
			selector.AddFuture(execute(ctx, stageActivities[stage], s.Labels.Describe(trials), batch), func(future workflow.Future) {
				inFlight--
				var computed activities.Computed
				if failure = future.Get(ctx, &computed); failure == nil {
					s.settle(stage, trials, computed)
				}
			})
		}
		if now := workflow.Now(ctx); inFlight == 0 || now.Sub(shown) >= showEvery || s.Stages[evaluate].Done == 0 {
			shown = now
			if err := show(ctx, Progress{s.Run, s.Stages}); err != nil {
				return err
			}
		}
		if inFlight == 0 {
			return nil
		}
		selector.Select(ctx)
	}
	return failure
}

// width leaves a few batches waiting, so that no core idles between two, and so
// that a worker that joins gets one and is counted.
func (s *state) width() int {
	cores := max(s.Cores, s.SeenCores, 1)
	return min(cores+1+cores/4, maxWidth)
}

// take returns the next batch, or nil if none may start now. A stage starts only
// when the one before it has ended, since trials share their outputs.
func (s *state) take() (stage int, trials runner.Spans) {
	queue := &s.Scheduled
	if stage = evaluate; len(s.Scheduled) == 0 {
		for stage = train; stage < evaluate && len(s.Waiting[stage]) == 0 && s.running[stage] == 0; {
			stage++
		}
		queue = &s.Waiting[stage]
	}
	if len(*queue) == 0 {
		return stage, nil
	}
	// Towards the end, batches shrink so that all cores finish together.
	progress := s.Stages[stage]
	fairShare := (progress.Total-progress.Done)/s.width() + 1
	if len(s.Run.Disposable) > 0 {
		// Cheap trials stop short of batches that cost Temporal more than they balance.
		// No history from before this rule has disposable schedules, so all replay.
		fairShare = max(fairShare, s.Sizes[stage]/maxShrink)
	}
	trials, *queue = queue.Split(min(s.Sizes[stage], fairShare))
	s.running[stage]++
	return stage, trials
}

func (s *state) settle(stage int, trials runner.Spans, computed activities.Computed) {
	s.running[stage]--
	s.Stages[stage].Done += computed.Done
	done, left := trials.Split(computed.Done)
	switch stage {
	case evaluate:
		s.Scheduled = slices.Concat(left, s.Scheduled)
	case schedule:
		if computed.Evaluated {
			s.Stages[evaluate].Done += computed.Done
		} else {
			s.Scheduled = slices.Concat(s.Scheduled, done)
		}
		fallthrough
	default:
		s.Waiting[stage] = slices.Concat(left, s.Waiting[stage])
	}
	fits := batchSeconds * float64(computed.Done) / max(computed.Seconds, 1e-6)
	s.Sizes[stage] = max(1, int(min(fits, float64(max(s.Sizes[stage], maxGrowth*computed.Done)))))
	if len(s.Workers) < maxWidth && !slices.Contains(s.Workers, computed.Worker) {
		s.Workers, s.SeenCores = append(s.Workers, computed.Worker), s.SeenCores+computed.Cores
	}
}

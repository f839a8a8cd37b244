package carbon

import (
	"context"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/study"
)

// policy runs the site. It is told of each thing only when that may be known, so it
// cannot see the future.
type policy interface {
	// decide is asked at the start of each step, and at each arrival.
	decide(*moment) (orders, error)
	// charge gives the battery's mean power in the step that is ending, whose load it
	// has followed. It is positive to charge, and is cut to what the battery can do.
	charge(m *moment, loadKW float64) (float64, error)
}

// moment is what a policy knows when it is asked.
type moment struct {
	now  time.Duration
	step int
	end  time.Duration // of the bill, as far as the tasks known so far extend it
	news []notice

	present      conditions
	busy         float64 // the node time used so far in this step, in steps
	stored, peak float64 // at the step's start
	// expect returns the forecasts and the known prices of n steps from the present one.
	expect func(n int) []conditions
	sun    func(n int) sunForecast
}

// notice is news of a task. A scheduled task comes twice: ahead of time, and on arrival.
type notice struct {
	task
	index   int32
	arrived bool
}

// orders book runs, none of which begins in the past.
type orders struct {
	cancel bool // first drop all that is booked from now on
	runs   []run
}

// setting is what a policy knows from the start.
type setting struct {
	*site
	knobs
	ctx      context.Context
	earlier  []task
	past     []conditions // the steps before the period; NaN is unknown
	weekday  time.Weekday // of the period's start
	foreseen bool
	refresh  time.Duration
	solver   *milp.Solver
}

func (in *instance) setting(ctx context.Context, k knobs, refresh time.Duration) setting {
	return setting{
		site: new(in.site), knobs: k, ctx: ctx, earlier: in.earlier, past: in.record.past(),
		weekday: in.period.Start.Weekday(), foreseen: in.foreseen, refresh: refresh,
	}
}

// builtin is a policy, and what it needs.
type builtin struct {
	shifts, solves bool
	start          func(setting) policy
}

var policies = study.Policies[builtin]{
	{Name: "immediate", Summary: "runs tasks on arrival; the battery stores surplus and covers load",
		Use: builtin{start: newImmediate}},
	{Name: "best-window", Summary: "gives each task, on arrival, its best forecast window that has room",
		Use: builtin{start: newBestWindow, shifts: true}},
	{Name: "planner", Summary: "plans tasks and battery together as a linear program, and corrects between plans",
		Use: builtin{start: newPlanner, shifts: true, solves: true}},
}

// outsider is what a program is given.
var outsider = builtin{shifts: true}

var solverTool = &study.Tool{Name: "solver", Find: milp.Find}

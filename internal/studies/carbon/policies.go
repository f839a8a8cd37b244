package carbon

import (
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/policy"
	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/study"
)

// builtin is a policy, and what it needs.
type builtin struct {
	shifts, replans bool
	foresees        bool // it is told of tasks that are yet to arrive
	start           func(policy.Settings) site.StorablePolicy
}

var policies = study.Policies[builtin]{
	{Name: "immediate", Summary: "runs tasks on arrival; the battery stores surplus and covers load",
		Use: builtin{start: policy.NewImmediate}},
	{Name: "best-window", Summary: "gives each task, on arrival, its best forecast window that has room",
		Use: builtin{start: policy.NewBestWindow, shifts: true}},
	{Name: "planner", Summary: "plans tasks and battery together as a linear program, and corrects between plans",
		Use: builtin{start: policy.NewPlanner, shifts: true, replans: true}},
	{Name: "lowest-slot", Summary: "starts a task at the cleanest instant of its wait (GAIA)",
		Use: builtin{start: policy.NewLowestSlot, shifts: true}},
	{Name: "lowest-window", Summary: "starts it in the cleanest window of its queue's mean length (GAIA)",
		Use: builtin{start: policy.NewLowestWindow, shifts: true, foresees: true}},
	{Name: "carbon-time", Summary: "starts it where it saves most per hour until its end (GAIA)",
		Use: builtin{start: policy.NewCarbonTime, shifts: true, foresees: true}},
	{Name: "threshold", Summary: "runs it while carbon is below the 30th percentile of the day ahead (Ecovisor)",
		Use: builtin{start: policy.NewThreshold, shifts: true}},
	{Name: "best-slots", Summary: "runs it in the cleanest steps before it is due (Let's Wait Awhile)",
		Use: builtin{start: policy.NewBestSlots, shifts: true}},
}

// outsider is what a program is given.
var outsider = builtin{shifts: true}

var solverTool = &study.Tool{Name: "solver", Find: milp.Find}

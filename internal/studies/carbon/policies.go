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
	start           func(policy.Settings) site.StorablePolicy
}

var policies = study.Policies[builtin]{
	{Name: "immediate", Summary: "runs tasks on arrival; the battery stores surplus and covers load",
		Use: builtin{start: policy.NewImmediate}},
	{Name: "best-window", Summary: "gives each task, on arrival, its best forecast window that has room",
		Use: builtin{start: policy.NewBestWindow, shifts: true}},
	{Name: "planner", Summary: "plans tasks and battery together as a linear program, and corrects between plans",
		Use: builtin{start: policy.NewPlanner, shifts: true, replans: true}},
}

// outsider is what a program is given.
var outsider = builtin{shifts: true}

var solverTool = &study.Tool{Name: "solver", Find: milp.Find}

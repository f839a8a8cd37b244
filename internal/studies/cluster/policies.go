package cluster

import (
	"github.com/wattflow/wattflow/internal/energy/batch/policy"
	"github.com/wattflow/wattflow/internal/study"
)

const asLogged = "as-logged"

// needs says what a policy reads.
type needs struct{ forecasts, waitingPrice bool }

var policies = study.Policies[needs]{
	{Name: policy.BackfillName, Summary: "defers nothing: EASY backfilling on time limits"},
	{Name: asLogged, Summary: "replays the log's starts, as a reference"},
	{Name: policy.BestWindowName, Summary: "gives each job its best forecast window on arrival (CATS)", Use: needs{forecasts: true}},
	{Name: policy.PlannerName, Summary: "learns run times, looks at the queue, and weighs each gain against the wait",
		Use: needs{forecasts: true, waitingPrice: true}},
}

// outsider is what a program is given.
var outsider = needs{forecasts: true, waitingPrice: true}

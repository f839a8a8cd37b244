package carbon

import (
	"fmt"
	"strings"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/policy"
)

// A run says why little is shifted when mostWork cannot move. It names each cause that holds someWork.
const mostWork, someWork = 0.5, 0.01

func explainLittleShifting(in *site.Instance, caveat site.Noter) {
	o := policy.FindObstacles(in)
	if o.Total() < mostWork {
		return
	}
	var causes []string
	name := func(share float64, cause string) {
		if share >= someWork {
			causes = append(causes, fmt.Sprintf("%.0f%% %s", 100*share, cause))
		}
	}
	name(o.NoSlack, "has no time to wait")
	name(o.NoRecord, "arrives in the record's first day while params.max_late is 0")
	name(o.NoGap, "cannot be paused and would hold nodes that urgent tasks may need, more of them than params.max_late allows")
	name(o.NoMargin, "needs all its slack as a margin against arrivals")
	caveat("best-window and planner cannot put off at least %.0f%% of the work: %s", 100*o.Total(), strings.Join(causes, ", and "))
}

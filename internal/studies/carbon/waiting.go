package carbon

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// measureWaiting sets what the tasks' owners pay for a schedule: delays, missed deadlines and pauses.
func (m *metrics) measureWaiting(in *site.Instance, outcome *site.Outcome) {
	delays := make([]float64, len(in.Tasks))
	for i, t := range in.Tasks {
		delays[i] = max(0, outcome.Ends[i]-t.Arrival-t.Work).Seconds()
		if outcome.Ends[i] > t.Deadline {
			m.LateTasks++
		}
	}
	m.MeanDelay, m.P95Delay, m.MaxDelay = stat.Mean(delays, nil), math.NaN(), math.NaN()
	if len(delays) > 0 {
		slices.Sort(delays)
		m.P95Delay, m.MaxDelay = stat.Quantile(0.95, stat.Empirical, delays, nil), delays[len(delays)-1]
	}
	late := outcome.Late
	m.PastDue, m.MeanLateness, m.MaxLateness = late.Tasks, late.Mean.Seconds(), late.Longest.Seconds()
	m.Pauses = outcome.Pauses()
}

// Package policy holds the built-in policies of a site: [Immediate], [BestWindow], [Planner], and the
// published rules of [Baseline]. Each is a [site.StorablePolicy].
//
// BestWindow and Planner work in two layers. The policy asks for work in the present step, by
// its prices. The dispatcher turns those requests into runs on whole nodes, as far as the rest of
// the work still fits beside a capacity reserve for tasks that are yet to arrive.
package policy

import (
	"context"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// Options are the parameters that only the policies that shift tasks read.
type Options struct {
	Quantile  float64       `param:"quantile" default:"0.5" min:"0" max:"1" doc:"level of the solar forecast to plan on; carbon takes 1 less this, so lower is more cautious"`
	PriceLead time.Duration `param:"price_lead" default:"24h" min:"0s" max:"8760h" doc:"how far ahead prices from a series are known"`
	Headroom  float64       `param:"headroom" default:"0.5" min:"0" max:"100" doc:"how much worse than the worst so far a burst of arrivals is expected to be, as a share"`
	Margin    time.Duration `param:"margin" default:"0s" min:"0s" max:"8760h" doc:"least time before its deadline by which a shifted task is planned to end"`

	WaitingPrice float64 `param:"waiting_price" default:"0" min:"0" max:"1e12" doc:"what planner counts for each hour of a task's delay, in the objective's unit; it is not billed"`
}

// Settings are what a policy knows from the start. But for QueueMeans, they hold nothing of the period's future.
type Settings struct {
	*site.Site
	Options
	Earlier  []site.Task
	Past     []site.Conditions     // the steps before the period; NaN is unknown
	Weekday  time.Weekday          // of the period's start
	Fixed    [site.Quantities]bool // the series that are known for all time
	OpenLoop bool                  // see site.Instance

	// QueueMeans are the mean work of the period's short and long tasks, which GAIA's rules take as known.
	QueueMeans [2]time.Duration

	Refresh time.Duration // the time between forecasts, which only the planner reads
}

// NewSettings returns the settings of an instance.
func NewSettings(in *site.Instance, options Options, refresh time.Duration) Settings {
	return Settings{
		Site: new(in.Site), Options: options, Earlier: in.Earlier, Past: in.Record.Past(),
		Weekday: in.Period.Start.Weekday(), Fixed: in.Record.Fixed, OpenLoop: in.OpenLoop, QueueMeans: queueMeans(in.Tasks), Refresh: refresh,
	}
}

// Immediate runs each task at its baseline: the first gap from its arrival on.
type Immediate struct{ selfConsuming }

// NewImmediate returns the policy that shifts nothing.
func NewImmediate(s Settings) site.StorablePolicy { return &Immediate{selfConsuming{s.Site}} }

// State implements site.StorablePolicy. There is none.
func (*Immediate) State() any { return new(struct{}) }

// Decide implements site.Policy.
func (*Immediate) Decide(_ context.Context, o site.Observation) (site.Orders, error) {
	var orders site.Orders
	for _, n := range o.News {
		for _, s := range n.Baseline {
			orders.Runs = append(orders.Runs, site.Run{Task: n.Index, Start: s.Start, End: s.End})
		}
	}
	return orders, nil
}

// selfConsuming gives a policy the plain rule for its battery.
type selfConsuming struct{ *site.Site }

// Charge implements site.Policy.
func (b selfConsuming) Charge(o site.Observation, load site.KW) (site.KW, error) {
	return b.SelfConsumption(o.Present, load, o.Stored), nil
}

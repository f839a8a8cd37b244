package steer

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/studies/cluster"
	"github.com/wattflow/wattflow/internal/study"
)

// market is what a cycle knows of carbon, prices, the sun and the site's other load.
type market struct {
	live    *cluster.Live
	series  *site.Inputs
	cluster batch.Cluster
	// present has the series on the site's steps, with the present one as step 0.
	present   *site.Instance
	forecasts site.Forecasts
	// feedsDigest stands for what the feeds ask for, which the series do not show.
	feedsDigest string
}

// Feed is how an input stands, be it from a service or a file.
type Feed struct {
	Input string `json:"input"`
	From  string `json:"from"`
	// AgeS is the time since Newest, the end of its last known step. It is nil if it has none.
	AgeS   *float64  `json:"age_s"`
	Newest time.Time `json:"newest,omitzero"`
	// Forecast names what made the forecast in force.
	Forecast string `json:"forecast,omitempty"`
	Trouble  string `json:"trouble,omitempty"`
}

func (f *Feed) ageAt(now time.Time) {
	if !f.Newest.IsZero() {
		f.AgeS = new(max(0, now.Sub(f.Newest).Round(time.Second).Seconds()))
	}
}

func quantityName(q int) string { return site.Quantity(q).String() }

func (m *market) since(t time.Time) time.Duration { return t.Sub(m.cluster.Origin) }

// loadSeries reads every series. The error is that of the first that cannot be read.
func loadSeries(ctx context.Context, live *cluster.Live, session *study.Session) (_ *site.Inputs, err error) {
	series := live.Given.Inputs(func(ref study.Ref[datasets.Series]) datasets.Series {
		loaded, loadErr := ref.Fetch(ctx, session)
		err = cmp.Or(err, loadErr)
		return loaded
	})
	if err == nil {
		live.Given.Fees.AddTo(series)
	}
	return series, err
}

// readInputs reads the spec's files as they are now, and the feeds' caches. It calls no service.
func (c *Controller) readInputs(ctx context.Context, order Order) (*market, []feeds.Snapshot, error) {
	snapshots, err := c.Feeds().Read(ctx, order.Feeds, time.Time{})
	if err != nil {
		return nil, nil, err
	}
	m := &market{feedsDigest: order.FeedsDigest()}
	if m.live, err = order.current(feeds.Live(snapshots)); err == nil {
		m.series, err = loadSeries(ctx, m.live, c.session(1))
	}
	return m, snapshots, err
}

// readMarket journals what has been measured and forecast. It returns nil if the inputs are unfit to go by.
func (cy *cycle) readMarket(ctx context.Context) *market {
	now := cy.now()
	m, snapshots, err := cy.readInputs(ctx, cy.order)
	for _, snapshot := range snapshots {
		status := snapshot.Status
		cy.feeds = append(cy.feeds, Feed{Input: status.Input, From: status.Feed, Newest: status.Health.Newest, Trouble: cmp.Or(status.Health.Problem, status.Failure)})
		cy.notes = append(cy.notes, status.Notes...)
	}
	if err == nil {
		err = cy.place(m, now)
	}
	if err != nil {
		cy.troublef("an input cannot be read, so it defers nothing new: %v", err)
		return nil
	}
	if !m.varies() {
		cy.notes = append(cy.notes, "no input that the objective depends on changes with time, so no deferral can save anything")
	}
	fit := true
	if i := cy.order.feedOf("weather"); i >= 0 {
		fit = cy.accept("weather", snapshots[i].Status.Health)
	}
	for q := range site.Quantities {
		if m.series[q].Fixed() {
			continue
		}
		health := cy.check(m, q, snapshots, now)
		if !health.Absurd {
			cy.measure(m, q)
		}
		if !m.live.Matters(q) {
			continue
		}
		if !cy.accept(q.String(), health) {
			fit = false
		} else if err := cy.foresee(ctx, m, q, now); err != nil {
			cy.troublef("inputs.%s cannot be forecast, so it defers nothing new: %v", q, err)
			fit = false
		}
	}
	if !fit {
		return nil
	}
	return m
}

func (m *market) varies() bool {
	for q := range site.Quantities {
		if in := m.series[q]; m.live.Matters(q) && (!in.Constant || len(in.Tariff) > 0) {
			return true
		}
	}
	return false
}

// accept reports whether an input is fit to go by, and says why if it is not.
func (cy *cycle) accept(input string, health feeds.Health) bool {
	if !health.OK() {
		cy.troublef("inputs.%s is %s, so it defers nothing new: %s", input, map[bool]string{true: "stale", false: "absurd"}[health.Stale], health.Problem)
	}
	return health.OK()
}

// place lays the series on the site's steps, which count from the midnight before the first cycle.
func (cy *cycle) place(m *market, now time.Time) error {
	zone, err := m.series.Zone(m.live.Given.Zone)
	if err != nil {
		return err
	}
	if cy.Policy.Origin.IsZero() {
		cy.Policy.Origin = midnightBefore(now, zone)
	}
	m.cluster = m.live.Cluster(m.series, cy.Policy.Origin.In(zone))
	start := m.cluster.Origin.Add(m.cluster.StepStart(m.cluster.StepAt(m.since(now))))
	m.present = &site.Instance{Site: m.cluster.Site, Period: tasks.Period{Start: start, End: start.Add(site.Day)}}
	m.present.PeriodEnd = site.Day
	return m.present.Join(m.series)
}

func midnightBefore(t time.Time, zone *time.Location) time.Time {
	year, month, day := t.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, zone)
}

// check judges a series, and lists it if it is no feed.
func (cy *cycle) check(m *market, q site.Quantity, snapshots []feeds.Snapshot, now time.Time) feeds.Health {
	if i := cy.order.feedOf(q.String()); i >= 0 {
		return snapshots[i].Status.Health
	}
	series := m.series[q].Series
	health := feeds.Check(series, now, m.live.MaxAge)
	cy.feeds = append(cy.feeds, Feed{Input: q.String(), From: cmp.Or(string(series.File), "generated"), Newest: health.Newest, Trouble: health.Problem})
	return health
}

// measured is some steps of a series, in the unit of its input. A gap is null.
type measured struct {
	Input  string        `json:"input"`
	Start  time.Time     `json:"start"`
	Step   time.Duration `json:"step"`
	Values []*float64    `json:"values"`
}

// measure journals the steps that have ended since it last did, since the file may forget them before the report.
func (cy *cycle) measure(m *market, q site.Quantity) {
	in, from := m.present, cy.Measured[q.String()]
	if from.IsZero() {
		from = cy.Policy.Origin
	}
	first, end := max(-in.Record.Origin, in.StepAt(from.Sub(in.Period.Start))), 0
	for end > first && math.IsNaN(in.Record.At(end-1, q)) {
		end--
	}
	if end <= first {
		return
	}
	steps := measured{Input: q.String(), Start: in.StepTime(first).UTC(), Step: in.Step, Values: make([]*float64, end-first)}
	for k := range steps.Values {
		if value := in.Record.At(first+k, q) * q.InputUnits(); !math.IsNaN(value) {
			steps.Values[k] = &value
		}
	}
	if cy.Measured == nil {
		cy.Measured = map[string]time.Time{}
	}
	cy.Measured[q.String()], cy.news.Measured = in.StepTime(end).UTC(), append(cy.news.Measured, steps)
}

const median = 0.5

// observation has all that a policy is shown but the jobs. The present step has seldom been measured
// yet, so its forecast stands in.
func (m *market) observation(now time.Time) batch.Observation {
	record, outlook := &m.present.Record, site.NewOutlook(m.present, m.forecasts, median, m.cluster.PriceLead)
	present, expected := record.Steps[record.Origin], outlook.Expect(1)[0]
	expected[site.Intensity] = max(0, expected[site.Intensity]+m.lastError(site.Intensity))
	for q := range site.Quantities {
		if math.IsNaN(present[q]) {
			present[q] = expected[q]
		}
		for k := -1; math.IsNaN(present[q]) && k >= -record.Origin; k-- { // a series that is too short to expect anything of
			present[q] = record.At(k, q)
		}
	}
	return batch.Observation{Now: m.since(now), Present: present, Past: record.Past(), Outlook: outlook}
}

// lastError returns by how much the last measured step lay above the forecast in force, or 0 if that has covered none.
// Errors in carbon intensity last for hours, and policies correct their forecasts by the present one.
func (m *market) lastError(q site.Quantity) float64 {
	in := m.present
	for k := -1; len(m.forecasts[q]) > 0 && !in.StepTime(k).Before(m.forecasts[q][0].Start); k-- {
		if value := in.Record.At(k, q); !math.IsNaN(value) {
			return value - in.ForecastQuantile(&m.forecasts[q][0], q, k, median)
		}
	}
	return 0
}

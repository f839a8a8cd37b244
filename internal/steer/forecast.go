package steer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
)

// standIn forecasts while a model has not been trained. It needs a day of the series.
const standIn = "empirical"

// issued is a forecast as the policy was given it.
type issued struct {
	Input string `json:"input"`
	By    string `json:"by"`
	forecast.Forecast
}

// standing is the forecast in force, which is made again when what it came from has changed.
type standing struct {
	issued
	From string `json:"from"`
	// Rows counts the steps of an oracle that its input has. The rest are filled in.
	Rows int `json:"rows,omitempty"`
}

// foresee gives the market the forecast of a series, if that is one that is forecast.
func (cy *cycle) foresee(ctx context.Context, m *market, q site.Quantity, now time.Time) error {
	if !m.live.Forecaster.Wanted[q] {
		return nil
	}
	request, err := m.live.Forecaster.Request(q)
	if err != nil {
		return err
	}
	rows := m.rowsAhead(q)
	if rows > 1 && !request.Params.IsOracle() && request.Params.Model != "file" && cy.order.feedOf(q.String()) < 0 {
		cy.notes = append(cy.notes, fmt.Sprintf("the future rows of inputs.%s are not read; params.forecast.%[1]s: oracle takes them for its forecast", q))
	}
	model := cy.modelOf(m, q, request, now)
	from := fmt.Sprint(cy.order.digest(), request.Params.Model, request.Params.Settings.File.Hash, model.Trained.Unix(), m.since(now)/request.Refresh)
	last := cy.Forecasts[q.String()]
	if last == nil || last.From != from || request.Params.IsOracle() {
		made, err := cy.issue(ctx, m, q, request, model, now)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(slices.Concat(made.Steps, made.Rest), unknown) { // and JSON has no NaN
			return errors.New("its last day has gaps that leave some steps unknown")
		}
		next, news := &standing{issued: made}, made
		if request.Params.IsOracle() {
			next.Rows = min(rows, len(made.Steps))
			news = next.rowsSince(last)
		} else if last != nil && last.repeatedBy(made) {
			next, news = last, issued{}
		}
		if last = next; len(news.Steps) > 0 {
			cy.news.Forecasts = append(cy.news.Forecasts, news.rounded())
		}
		if cy.Forecasts == nil {
			cy.Forecasts = map[string]*standing{}
		}
		last.From, cy.Forecasts[q.String()] = from, last
	}
	for i := range cy.feeds {
		if cy.feeds[i].Input == q.String() {
			cy.feeds[i].Forecast = last.By
		}
	}
	// The site's present step may have begun before the series' own.
	inForce := last.Forecast
	for inForce.Start.After(m.present.Period.Start) {
		inForce.Start, inForce.Steps = inForce.Start.Add(-inForce.Step), slices.Concat(inForce.Steps[:1], inForce.Steps)
	}
	m.forecasts[q] = forecast.Rolling{inForce}
	return nil
}

func unknown(d forecast.Distribution) bool { return math.IsNaN(d.Mean) }

func (i issued) repeatedBy(other issued) bool {
	other.Origin = i.Origin
	return i.Start.Equal(other.Start) && i.By == other.By && reflect.DeepEqual(i.Steps, other.Steps)
}

// rowsAhead counts the steps that a series has without a gap, from the present one on.
func (m *market) rowsAhead(q site.Quantity) (rows int) {
	for !math.IsNaN(m.present.Record.At(rows, q)) {
		rows++
	}
	return rows
}

// rowsSince returns an oracle's rows from the first that is new or changed. It is read again at
// every step, so whole copies would put each row in the journal thousands of times.
func (s *standing) rowsSince(last *standing) issued {
	news := s.issued
	news.Steps = news.Steps[:s.Rows]
	if last == nil || last.Step != s.Step || last.Start.After(s.Start) {
		return news
	}
	for k := int(s.Start.Sub(last.Start) / s.Step); k < last.Rows && len(news.Steps) > 0 && last.Steps[k].Mean == news.Steps[0].Mean; k++ {
		news.Start, news.Steps = news.Start.Add(s.Step), news.Steps[1:]
	}
	return news
}

// rounded keeps five digits, which makes the journal a third of the size.
func (i issued) rounded() issued {
	round := func(x float64) float64 {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 5, 64), 64)
		return rounded
	}
	i.Steps, i.Rest = slices.Clone(i.Steps), nil
	for k, step := range i.Steps {
		i.Steps[k] = forecast.Distribution{Mean: round(step.Mean), Knots: make([]float64, len(step.Knots))}
		for n, knot := range step.Knots {
			i.Steps[k].Knots[n] = round(knot)
		}
	}
	return i
}

func (cy *cycle) issue(ctx context.Context, m *market, q site.Quantity, r forecasting.Request, model trainedModel, now time.Time) (issued, error) {
	made, session := issued{Input: q.String(), By: r.Params.Model}, cy.session(cy.Threads)
	if r.Params.IsOracle() {
		return ownFuture(m, q, r.Params.Settings.Horizon)
	}
	target, err := targetAt(ctx, session, m, q, r, now)
	if err != nil {
		return made, err
	}
	var rolling forecast.Rolling
	if trains(r) && !model.Trained.IsZero() {
		rolling, err = model.forecast(ctx, target, r.Params.Settings, session.Threads)
	} else {
		if trains(r) {
			made.By, r.Params.Model = standIn+", until "+r.Params.Model+" is trained", standIn
		}
		rolling, err = untrained(ctx, session, r, target)
	}
	if err != nil {
		return made, err
	}
	if i := cy.order.feedOf(q.String()); i >= 0 && r.Params.Model == "file" && !slices.Contains(cy.order.Patterns, r.Params.Settings.File.Name) {
		made.By = cy.order.Feeds[i].Name
	}
	made.Forecast = rolling[0]
	return made, nil
}

func untrained(ctx context.Context, session *study.Session, r forecasting.Request, target forecast.Target) (forecast.Rolling, error) {
	refs, err := r.Once(target)
	if err != nil {
		return nil, err
	}
	made, err := refs.Forecasts.Fetch(ctx, session)
	if err != nil {
		return nil, err
	}
	return made[0], nil
}

// ownFuture takes the steps that a series has ahead of the present for its forecast.
func ownFuture(m *market, q site.Quantity, horizon time.Duration) (issued, error) {
	made := issued{q.String(), "the input's own future", m.present.Oracle(q)[0]}
	made.Steps = made.Steps[:min(len(made.Steps), m.present.StepsTo(max(horizon, 2*m.cluster.MaxDelay, site.Day)))]
	if math.IsNaN(m.present.Record.At(1, q)) || slices.ContainsFunc(made.Steps, unknown) {
		return made, errors.New("the oracle reads the input's future values, and it has none; choose another params.forecast.model")
	}
	return made, nil
}

// targetAt returns a series as it stands at a time, with its weather.
func targetAt(ctx context.Context, session *study.Session, m *market, q site.Quantity, r forecasting.Request, now time.Time) (forecast.Target, error) {
	series := m.series[q].Series
	series.Values = series.Values[:max(0, min(series.Len(), series.Index(now)))]
	target := forecasting.NewTarget(series, forecasting.Period{Start: now, End: now}, r.Params.Settings.History)
	if !r.Weather.Given() {
		return target, nil
	}
	table, err := r.Weather.Fetch(ctx, session)
	if err != nil {
		return target, err
	}
	attached, err := table.Attach([]forecast.Target{target}, r.Role.Name, session.Notef)
	if err != nil {
		return target, err
	}
	return attached[0], nil
}

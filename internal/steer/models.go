package steer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	// usualRefit is for a spec without params.forecast.refit: no model should serve for months.
	usualRefit = site.Week
	// retryTraining is the wait after a training has failed.
	retryTraining = 6 * time.Hour
)

// trainedModel is the last model of a series. It has none while Trained is zero.
type trainedModel struct {
	// Recipe is a hash of the model's settings and of where its data comes from.
	Recipe  string    `json:"recipe"`
	Trained time.Time `json:"trained,omitzero"`
	Weights []byte    `json:"weights,omitempty"`
	// Failure is why the last training failed, if it did.
	Failed  time.Time `json:"failed,omitzero"`
	Failure string    `json:"failure,omitempty"`
}

// weights has one of the two kinds of model.
type weights struct {
	Network  forecast.Model
	Ensemble forecast.Fits[forecast.Ensemble]
}

func trains(r forecasting.Request) bool {
	return slices.Contains([]string{"deepar", "deepar-paper", "ensemble"}, r.Params.Model)
}

// recipeOf covers the layout of the weights too, so a release that changes that trains again.
func recipeOf(m *market, q site.Quantity, r forecasting.Request) string {
	settings, series := r.Params.Settings, m.series[q]
	hash := sha256.New()
	hash.Write(codec.Append(nil, &settings.Network, nil))
	fmt.Fprint(hash, r.Params.Model, settings.Horizon, r.Seed, r.Weather.Given(), series.File, m.feedsDigest, series.Step, series.Zone, codec.Shape(reflect.TypeFor[weights]()))
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

func (c *Controller) modelPath(q site.Quantity) string { return c.path("models", q.String()+".json") }

// storedModel takes one that is damaged, or of another recipe, for none.
func (c *Controller) storedModel(m *market, q site.Quantity, r forecasting.Request) (model trainedModel) {
	if recipe := recipeOf(m, q, r); read(c.modelPath(q), &model) != nil || model.Recipe != recipe {
		return trainedModel{Recipe: recipe}
	}
	return model
}

func (t trainedModel) due(r forecasting.Request, now time.Time) bool {
	refit := cmp.Or(r.Params.Settings.Refit, usualRefit)
	return trains(r) && !now.Before(t.Trained.Add(refit)) && !now.Before(t.Failed.Add(min(refit, retryTraining)))
}

// modelOf returns a series' model, and asks for a training if one is due.
func (cy *cycle) modelOf(m *market, q site.Quantity, r forecasting.Request, now time.Time) trainedModel {
	if !trains(r) {
		return trainedModel{}
	}
	model := cy.storedModel(m, q, r)
	if cy.refit = cy.refit || model.due(r, now); model.Failure != "" {
		cy.notes = append(cy.notes, fmt.Sprintf("the model of inputs.%s could not be trained: %s", q, model.Failure))
	}
	return model
}

func (t trainedModel) forecast(ctx context.Context, target forecast.Target, settings forecasting.Settings, threads func() int) (_ forecast.Rolling, err error) {
	var w weights
	if err := codec.Decode(t.Weights, &w); err != nil {
		return nil, err
	}
	var forecaster forecast.Forecaster
	if len(w.Ensemble.Models) > 0 {
		forecaster = forecast.EnsembleForecaster(w.Ensemble, 0, target, settings.Samples, threads)
	} else if forecaster, err = w.Network.Forecaster(target, settings.Samples, threads); err != nil {
		return nil, err
	}
	return forecast.Roll(ctx, target, forecaster, []time.Time{target.Split}, settings.Horizon, func() {})
}

// Refit trains the models that are due. It takes no lock: a cycle reads the old model or the new one.
// A training that fails leaves the old model in use, and the cause in the status.
func (c *Controller) Refit(ctx context.Context) error {
	order, err := c.Order()
	if err != nil {
		return err
	}
	m, _, err := c.readInputs(ctx, order)
	if err != nil {
		return err
	}
	for _, q := range sitespec.ForecastOf {
		r, err := m.live.Forecaster.Request(q)
		if !m.live.Forecaster.Wanted[q] || err != nil { // the cycle reports that
			continue
		}
		model, now := c.storedModel(m, q, r), c.now()
		if !model.due(r, now) {
			continue
		}
		if trained, err := c.train(ctx, m, q, r, now); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			model.Failed, model.Failure = now, err.Error()
		} else {
			model = trainedModel{Recipe: model.Recipe, Trained: now, Weights: codec.Append(nil, &trained, nil)}
		}
		if err := c.write(c.modelPath(q), model); err != nil {
			return err
		}
	}
	return nil
}

func (c *Controller) train(ctx context.Context, m *market, q site.Quantity, r forecasting.Request, now time.Time) (w weights, err error) {
	session := c.session(c.Threads - 1) // the cycles keep a core
	session.Memo = new(study.Memo)
	target, err := targetAt(ctx, session, m, q, r, now)
	if err != nil {
		return w, err
	}
	refs, err := r.Once(target)
	switch {
	case err != nil:
	case refs.Ensemble.Given():
		w.Ensemble, err = refs.Ensemble.Fetch(ctx, session)
	default:
		w.Network, err = refs.Model.Fetch(ctx, session)
	}
	return w, err
}

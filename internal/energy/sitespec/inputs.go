// Package sitespec holds what the studies of a site share of a spec: the inputs that are series,
// the objective, and the stages that give the period and the forecasts. It is not a study itself.
package sitespec

import (
	"errors"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/site"
)

// Inputs are the series of a site. Studies embed them inline.
type Inputs struct {
	Solar       datasets.SiteSolarSource `param:"solar" doc:"power of the site's panels; 0 if not given"`
	BaseLoad    datasets.LoadSource      `param:"base_load" doc:"what the site draws besides its nodes; 0 if not given"`
	Carbon      datasets.CarbonSource    `param:"carbon" doc:"carbon intensity of the grid; 0 if not given"`
	Price       Price                    `param:"price" doc:"price of imports, per kWh; 0 if not given"`
	ExportPrice Price                    `param:"export_price" doc:"price paid for exports, per kWh; 0 if not given"`
	Weather     *forecast.WeatherSource  `param:"weather" unset:"none" doc:"weather forecasts, each with its time of issue; the series may be solar and carbon"`
}

// Price is a price series, a constant, or a time-of-use table.
type Price struct {
	datasets.PriceSource `param:",inline"`
	Tariff               site.Tariff `param:"tariff,short" unset:"none" doc:"time-of-use table in params.timezone; the first row that holds gives the price"`
	Add                  float64     `param:"add" default:"0" min:"-1e9" max:"1e9" unit:"money per kWh" doc:"fee on top of each price, after unit and scale, as from a wholesale price to a retail one"`
}

// Validate implements param.Validator.
func (p Price) Validate() error {
	switch {
	case len(p.Tariff) == 0:
		return p.PriceSource.Validate()
	case p.Given():
		return errors.New("give only one of path, generate, a constant and a tariff")
	case p.Add != 0:
		return param.Errorf("add", "a tariff takes no add; put the fee in its prices")
	case p.Timezone != "" || p.Scale != nil || p.Unit != "":
		return param.Errorf("tariff", "a tariff is per kWh and in params.timezone, so it takes no unit, scale or timezone")
	}
	return p.Tariff.CheckCover()
}

// CheckNode checks the parameters idle_w and max_w of a site.
func CheckNode(idleW, maxW float64) error {
	if maxW < idleW {
		return param.Errorf("max_w", "must be at least idle_w, which is %g", idleW)
	}
	return nil
}

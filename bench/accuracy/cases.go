package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
)

const day = 24 * time.Hour

// backtest is a stretch of a metered plant. None of them had a part in the model's design.
type backtest struct {
	name, file, column string
	// start is the first origin, which is near the plant's midnight.
	start string
	// peer marks those on which the slow models train too.
	peer bool
}

const (
	aargauA = "solar/plain/aargau_a_2019.csv"
	aargauB = "solar/plain/aargau_b_2019.csv"
	serf    = "solar/measured/serf_east_15min_ac_power.csv"
	ausgrid = "solar/measured/ausgrid_customer12_2011-2012.csv"
)

var backtests = []backtest{
	{"aargau-a-april", aargauA, "power_w", "2019-04-01T00:00:00Z", false},
	{"aargau-a-july", aargauA, "power_w", "2019-07-01T00:00:00Z", false},
	{"aargau-a-october", aargauA, "power_w", "2019-10-01T00:00:00Z", false},
	{"aargau-a-december", aargauA, "power_w", "2019-12-01T00:00:00Z", false},
	{"aargau-b-april", aargauB, "power_w", "2019-04-01T00:00:00Z", false},
	{"aargau-b-july", aargauB, "power_w", "2019-07-01T00:00:00Z", true},
	{"aargau-b-october", aargauB, "power_w", "2019-10-01T00:00:00Z", false},
	{"aargau-b-december", aargauB, "power_w", "2019-12-01T00:00:00Z", false},
	{"serf-east", serf, "ac_power", "2016-09-01T00:00:00-07:00", true},
	{"ausgrid-october", ausgrid, "GG", "2011-10-01T00:00:00Z", true},
	{"ausgrid-january", ausgrid, "GG", "2012-01-01T00:00:00Z", false},
	{"ausgrid-april", ausgrid, "GG", "2012-04-01T00:00:00Z", false},
}

// load returns the days of history before the start, and the windows after it.
func (b backtest) load(ctx context.Context, o options) (forecast.Target, error) {
	start, err := time.Parse(time.RFC3339, b.start)
	if err != nil {
		return forecast.Target{}, err
	}
	file, err := param.ReadFile(filepath.Join(o.data, b.file))
	if err != nil {
		return forecast.Target{}, err
	}
	source := param.Defaults[datasets.ManySource]()
	source.Path.Items, source.Column = []param.File{file}, []string{b.column}
	all, err := source.Load(ctx, 0, nil)
	if err != nil {
		return forecast.Target{}, err
	}
	end := start.Add(time.Duration(o.windows) * day)
	if all[0].End().Before(end) {
		return forecast.Target{}, fmt.Errorf("%s ends before %d windows from %s do", b.file, o.windows, b.start)
	}
	series := all[0].Slice(start.Add(-time.Duration(o.history)*day), end)
	return forecast.Target{Series: series, Split: start, Until: end}, nil
}

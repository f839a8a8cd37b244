package policy_test

import (
	"math"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/batch/batchtest"
	"github.com/wattflow/wattflow/internal/energy/batch/policy"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
)

const (
	kth  = "cluster/KTH-SP2.swf.gz"
	nasa = "grid/swf/NASA-iPSC-1993-3.1-cln.swf.gz"
	lcg  = "grid/swf/LCG.swf.gz"

	germany    = "carbon/intensity/ger_ci.csv"
	britain    = "carbon/intensity/gb_ci.csv"
	france     = "carbon/intensity/fr_ci.csv"
	california = "carbon/providers/US-CAL-CISO_2022_hourly.csv"
	spain      = "carbon/providers/ES_2022_hourly.csv"
	prices     = "carbon/providers/entsoe_day_ahead_DE-LU_2020.csv"
	sine       = "a daily sine"
)

// benchCase is a log on a grid. The log is generated if it has a load.
type benchCase struct {
	name, log, grid  string
	logYear, year    int
	month, day, days int
	nodes            int
	load             float64
	adjust           func(*batchtest.World)
	solarW           float64
}

var benchCases = []benchCase{
	{name: "KTH/Germany", log: kth, logYear: 2020, grid: germany, year: 2020, month: 2, day: 1, days: 180, nodes: 100},
	{name: "KTH/Britain", log: kth, logYear: 2020, grid: britain, year: 2020, month: 3, day: 1, days: 120, nodes: 100},
	{name: "KTH-autumn/California", log: kth, logYear: 2021, grid: california, year: 2020, month: 10, day: 10, days: 75, nodes: 100},
	{name: "KTH-autumn/Germany", log: kth, logYear: 2021, grid: germany, year: 2020, month: 10, day: 10, days: 75, nodes: 100},
	{name: "KTH/prices", log: kth, logYear: 2020, grid: prices, year: 2020, month: 5, day: 1, days: 90, nodes: 100},
	{name: "KTH-half/Spain", log: kth, logYear: 2020, grid: spain, year: 2020, month: 2, day: 1, days: 90, nodes: 100, adjust: halfFlexible},
	{name: "NASA/Germany", log: nasa, logYear: 2020, grid: germany, year: 2020, month: 10, day: 8, days: 75, nodes: 128},
	{name: "LCG/Britain", log: lcg, logYear: 2020, grid: britain, year: 2020, month: 11, day: 21, days: 9, nodes: 2500},
	{name: "load-0.3/France", load: 0.3, grid: france, year: 2020, month: 3, day: 1, days: 90, nodes: 128},
	{name: "load-0.5/solar", load: 0.5, grid: britain, year: 2020, month: 5, day: 1, days: 60, nodes: 128, solarW: 120e3},
	{name: "load-0.7-GPUs/California", load: 0.7, grid: california, year: 2020, month: 3, day: 1, days: 60, nodes: 64, adjust: sharedNodes},
	{name: "load-0.9/Germany", load: 0.9, grid: germany, year: 2020, month: 6, day: 1, days: 60, nodes: 200},
	{name: "load-1.1/Germany", load: 1.1, grid: germany, year: 2020, month: 6, day: 1, days: 45, nodes: 100},
	{name: "load-0.6/sine", load: 0.6, grid: sine, year: 2020, month: 6, day: 1, days: 60, nodes: 100},

	// These are held out: choose no constant by them.
	{name: "held-out/KTH-summer/France", log: kth, logYear: 2020, grid: france, year: 2020, month: 5, day: 1, days: 110, nodes: 100},
	{name: "held-out/NASA/California", log: nasa, logYear: 2020, grid: california, year: 2020, month: 10, day: 8, days: 75, nodes: 128},
	{name: "held-out/load-0.5/Spain", load: 0.5, grid: spain, year: 2020, month: 7, day: 1, days: 90, nodes: 256},
	{name: "held-out/load-0.8/Britain", load: 0.8, grid: britain, year: 2020, month: 8, day: 1, days: 90, nodes: 150},
}

func halfFlexible(w *batchtest.World) {
	for i := range w.Jobs {
		user := w.Jobs[i].User
		w.Jobs[i].Flexible = user[len(user)-1]%2 == 0
	}
}

func sharedNodes(w *batchtest.World) { w.CoresPerNode, w.GPUs, w.GPUPower = 32, 64, 0.4 }

func (c benchCase) world(tb testing.TB, seed int64) *batchtest.World {
	w := batchtest.NewWorld(c.nodes, time.Date(c.year, time.Month(c.month), c.day, 0, 0, 0, 0, time.UTC), c.days)
	if c.log != "" {
		w.Admit(batchtest.Log(tb, c.log, c.logYear))
	}
	if c.adjust != nil {
		c.adjust(w)
	}
	if c.log == "" {
		w.Generate(tb, seed, c.load, 0)
	}
	series := map[site.Quantity]datasets.Series{}
	var err error
	switch c.grid {
	case prices:
		source := param.Defaults[datasets.PriceSource]()
		source.Path, w.Weights = batchtest.File(tb, prices), site.Weights{Money: 1}
		series[site.ImportPrice], err = source.Load(tb.Context(), 0, nil)
	case sine:
		wave := batchtest.DailyWave(w.Origin, w.Days, 400)
		for hour := range wave.Values {
			wave.Values[hour] = 400 + 120*math.Cos(float64(hour)*math.Pi/12)
		}
		series[site.Intensity] = wave
	default:
		series[site.Intensity] = batchtest.Carbon(tb, c.grid, c.year)
	}
	sitetest.Must(tb, err)
	if c.solarW > 0 {
		source, sun := param.Defaults[datasets.SolarSource](), param.Defaults[datasets.SolarGenerator]()
		sun.Start, sun.Days, sun.CapacityW, source.Generate = "2020-01-01", 366, c.solarW, &sun
		series[site.Solar], err = source.Load(tb.Context(), seed, nil)
		sitetest.Must(tb, err)
	}
	w.Join(tb, series)
	return w
}

// BenchmarkSavings compares the planner, with its defaults, and best-window on several logs and grids.
func BenchmarkSavings(b *testing.B) {
	for i, c := range benchCases {
		b.Run(c.name, func(b *testing.B) {
			w := c.world(b, int64(i))
			for b.Loop() {
				for _, name := range []string{policy.BestWindowName, policy.PlannerName} {
					saving, wait := against(b, w, name)
					b.ReportMetric(saving, name+"-%saved")
					b.ReportMetric(wait, name+"-h-added")
				}
			}
		})
	}
}

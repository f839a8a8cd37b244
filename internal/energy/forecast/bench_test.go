package forecast

import (
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/testenv"
)

// oneThread is a host that never stops a training.
type oneThread struct{ host }

func (*oneThread) Threads() int { return 1 }

// BenchmarkTrain trains the default models, on one thread, on 14 days of 10-minute steps.
func BenchmarkTrain(b *testing.B) {
	for _, plant := range []string{"plant1_mexico_city", "plant2_cape_town"} {
		for _, name := range []string{"deepar", "deepar-paper"} {
			b.Run(plant+"/"+name, func(b *testing.B) {
				series := readSeries(b, testenv.Data(b, "solar/plain/"+plant+".csv"))
				recipe := Recipe{Network: param.Defaults[Network](), Paper: name == "deepar-paper", Horizon: day, Seed: 1}
				for b.Loop() {
					m, err := Train(&oneThread{}, recipe, []Target{lastOf(series.Values, series.Step, 0)})
					if err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(float64(len(m.Curve)), "batches")
				}
			})
		}
	}
}

// BenchmarkAYearOfHourlyRefreshes forecasts a day of hourly steps 8,760 times, and reports the stored size.
func BenchmarkAYearOfHourlyRefreshes(b *testing.B) {
	target := lastOf(sunny(28+365, time.Hour), time.Hour, 365)
	m := train(b, Recipe{Network: param.Defaults[Network](), Horizon: day, Seed: 1}, target)
	for b.Loop() {
		f, err := m.Forecaster(target, 100, func() int { return 1 })
		if err != nil {
			b.Fatal(err)
		}
		rolling := roll(b, target, f, time.Hour, day)
		b.ReportMetric(float64(len(codec.Append(nil, &rolling, nil)))/1e6, "MB")
	}
}

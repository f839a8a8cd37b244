package forecast

import (
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

var (
	python = flag.String("python", "", "a Python with lightgbm, pandas and pyarrow; without it, LightGBM is left out")
	model  = flag.String("model", "ensemble", "the model that BenchmarkPublished runs")
)

// BenchmarkPublished runs the GEFCom2014 and CarbonCast benchmarks on one thread, each beside
// LightGBM. Both CPU times include reading the files.
func BenchmarkPublished(b *testing.B) {
	const spec = "study: forecast\ninputs: {series: %q, weather: %q}\npolicies: [%s]\nparams: {%s}\ndetail: none\n"
	data := func(name string) string { return testenv.Data(b, "benchmarks/"+name) }
	for _, name := range []string{"gefcom", "CISO", "PJM", "ERCO", "ISNE", "DE", "ES", "SE"} {
		b.Run(name, func(b *testing.B) {
			series, weather, params := "gefcom/power.csv.gz", "gefcom/weather.parquet", "windows: 365, horizon: 24h"
			metric, peerMetric := "pinball", "pinball99"
			if name != "gefcom" {
				series, weather, params = "carboncast/"+name+"_carbon.csv.gz", "carboncast/"+name+"_weather.parquet", "windows: 181, horizon: 96h, stride: 24h"
				metric, peerMetric = "mape", "mape"
			}
			var scores map[string]float64
			seconds := studytest.CPUSeconds(b, func() {
				scores = studytest.Run(b, Study, fmt.Sprintf(spec, data(series), data(weather), *model, params))[0].Metrics
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(scores[metric], metric)
			b.ReportMetric(scores["coverage80_daylight"], "coverage")
			b.ReportMetric(seconds, "cpu-s")
			if *python != "" {
				peer := lightGBM(b, name, filepath.Dir(filepath.Dir(data(series))))
				b.ReportMetric(peer[peerMetric].(float64), "lightgbm-"+metric)
				b.ReportMetric(seconds/peer["cpu_s"].(float64), "cpu/lightgbm")
			}
		})
	}
}

func lightGBM(b *testing.B, name, folder string) (scores map[string]any) {
	script := filepath.Join(testenv.Root(), "bench", "peers", "lightgbm_weather.py")
	out, err := exec.CommandContext(b.Context(), *python, script, name, "--data", folder).Output()
	if err == nil {
		err = json.Unmarshal(out, &scores)
	}
	if err != nil {
		b.Fatalf("%s: %v", script, err)
	}
	return scores
}

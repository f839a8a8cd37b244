package forecast

import (
	"encoding/json"
	"math"
	"os"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/testenv"
)

func readSeries(tb testing.TB, path string) datasets.Series {
	tb.Helper()
	file, err := param.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	all, err := datasets.ManySource{Path: param.Files{Items: []param.File{file}}}.Load(tb.Context(), 0, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return all[0]
}

// testdata/peer.json is the output of
//
//	bench/peers/gluonts_deepar.py testdata/plant.csv --baselines-only --windows 3 --season 24 --context 24 --horizon 30
func TestBaselinesAndMetricsAgreeWithThePeer(t *testing.T) {
	var peer struct {
		Naive     map[string]float64 `json:"seasonal_naive"`
		Empirical map[string]float64 `json:"empirical"`
	}
	data, err := os.ReadFile("testdata/peer.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &peer); err != nil {
		t.Fatal(err)
	}
	const horizon = 30 * time.Hour
	series := readSeries(t, "testdata/plant.csv")
	target := Target{Series: series, Split: series.End().Add(-3 * horizon), Until: series.End()}
	for name, want := range map[string]map[string]float64{"seasonal-naive": peer.Naive, "empirical": peer.Empirical} {
		s := score(t, target, models[name](t, target), horizon)
		for metric, got := range map[string]float64{
			"mase": s.MASE, "smape": s.SMAPE, "mean_wql": s.WQL, "coverage80": s.Coverage80,
			"smape_daylight": s.SMAPEDaylight, "coverage80_daylight": s.Coverage80Daylight,
		} {
			if !(math.Abs(got-want[metric]) < 1e-7) {
				t.Errorf("%s: %s is %v, and the peer's is %v", name, metric, got, want[metric])
			}
		}
	}
}

func TestEmpiricalAgreesWithThePeerOnThePapersPlants(t *testing.T) {
	for file, want := range map[string][2]float64{"plant1_mexico_city.csv": {0.64, 0.124}, "plant2_cape_town.csv": {0.53, 0.098}} {
		series := readSeries(t, testenv.Data(t, "solar/plain/"+file))
		target := lastOf(series.Values, series.Step, 1)
		if s := score(t, target, Empirical(target), day); !(math.Abs(s.MASE-want[0]) < 0.005 && math.Abs(s.WQL-want[1]) < 0.0005) {
			t.Errorf("%s: MASE and WQL are %v and %v, and the peer's are %v", file, s.MASE, s.WQL, want)
		}
	}
}

func TestScoresSkipGapsAndPoolSeries(t *testing.T) {
	// The naive forecast misses by 2 and 4, where a day changes by 1; then by 30, where it changes by 10.
	a := lastOf([]float64{1, 2, 2, 3, 4, 7}, 12*time.Hour, 1)
	b := lastOf([]float64{10, nan, 20, 20, 50, nan}, 12*time.Hour, 1)
	s := Score([]Target{a, b}, []Rolling{roll(t, a, SeasonalNaive(a), day, day), roll(t, b, SeasonalNaive(b), day, day)})
	if want := 36.0 / 61; s.MASE != 3 || !(math.Abs(s.WQL-want) < 1e-12) {
		t.Errorf("MASE is %v and WQL %v, want 3 and %v", s.MASE, s.WQL, want)
	}
}

func TestUndefinedScoresAreNaN(t *testing.T) {
	zeros := lastOf(make([]float64, 72), time.Hour, 1)
	s := score(t, zeros, Empirical(zeros), day)
	if len(observed([]float64{s.MASE, s.WQL, s.SMAPEDaylight, s.Coverage80Daylight})) > 0 || s.SMAPE != 0 || s.Coverage80 != 1 {
		t.Errorf("the scores of zeros are %+v", s)
	}
}

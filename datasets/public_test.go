package datasets_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/testenv"
)

// The figures come from testdata/public_figures.py.
func TestPublicFilesReadAsInPandas(t *testing.T) {
	var cases []struct {
		File, Kind     string
		Options        json.RawMessage
		Start          time.Time
		StepS          float64 `json:"step_s"`
		Steps, Missing int
		Sum            float64
		WeightedSum    float64 `json:"weighted_sum"`
	}
	figures, err := os.ReadFile("testdata/public_figures.json")
	must(t, err)
	must(t, json.Unmarshal(figures, &cases))
	for _, want := range cases {
		t.Run(want.File+"/"+want.Kind, func(t *testing.T) {
			s, _, err := loaders[want.Kind](mustRead(t, testenv.Data(t, want.File)), strings.Trim(string(want.Options), "{}"))
			must(t, err)
			sum, weighted := 0.0, 0.0
			for i, value := range s.Values {
				if !math.IsNaN(value) {
					sum, weighted = sum+value, weighted+value*float64(i%97)
				}
			}
			if !s.Start.Equal(want.Start) || s.Step.Seconds() != want.StepS || s.Len() != want.Steps || s.Missing() != want.Missing ||
				!near(sum, want.Sum) || !near(weighted, want.WeightedSum) {
				t.Errorf("got %d steps of %v from %v, %d missing, sums %v and %v\nwant %+v", s.Len(), s.Step, s.Start, s.Missing(), sum, weighted, want)
			}
		})
	}
}

// A second reader would share our idea of what a stamp marks, and the sun does not. Over a
// year the equation of time cancels, so its light is centred on mean solar noon.
func TestSolarFilesAreCentredOnSolarNoon(t *testing.T) {
	for _, c := range []struct {
		file, column string
		east         float64
	}{{"nsrdb_psm4_2023.csv", "Clearsky GHI", -108.54}, {"pvgis_tmy_45.000_8.000.csv", "G(h)", 8}, {"tmy3_723170_greensboro.csv", "ETR (W/m^2)", -79.95}} {
		s, _, err := loaders["solar"](mustRead(t, testenv.Data(t, "solar/providers/"+c.file)), "capacity_w: 1000, column: "+c.column)
		must(t, err)
		late, total := 0.0, kWh(s)*1000/s.Step.Hours()
		for i, watts := range s.Values {
			minutes := s.Time(i).Add(s.Step/2).Sub(noon).Minutes() + 4*c.east
			late += math.Remainder(minutes, 24*60) * watts / total
		}
		if t.Logf("%s: %.1f minutes late", c.file, late); math.Abs(late) > 6 {
			t.Fail()
		}
	}
}

func TestAnExportEqualsItsPlainForm(t *testing.T) {
	export, _, err := loaders["solar"](mustRead(t, testenv.Data(t, "solar/measured/aew_A.csv")), "timezone: Europe/Zurich")
	must(t, err)
	plain, _, err := loaders["solar"](mustRead(t, testenv.Data(t, "solar/plain/aargau_a_2019.csv")), "")
	must(t, err)
	if !export.Start.Equal(plain.Start) || export.Step != plain.Step || !slices.Equal(export.Values, plain.Values) {
		t.Errorf("got %+v, want %+v", datasets.Summarise(export), datasets.Summarise(plain))
	}
}

func TestTheSampleIsNRELsYear(t *testing.T) {
	source, _, err := loaders["solar"](mustRead(t, testenv.Data(t, "solar/providers/tmy3_723170_greensboro.csv")), "capacity_w: 400")
	must(t, err)
	sample := generate[datasets.SolarSource](t, "{path: builtin:greensboro, capacity_w: 400}", 1)
	for i, watts := range sample.Values {
		at := sample.Time(i)
		if at.Before(source.Start) {
			at = at.AddDate(1, 0, 0)
		}
		if !near(watts, source.At(at)) {
			t.Fatalf("got %v W at %v, want %v", watts, at, source.At(at))
		}
	}
}

// The count is that of the log's lines that are no comments.
func TestAPublicLogIsWhole(t *testing.T) {
	log, err := datasets.ReadJobLog(t.Context(), mustRead(t, testenv.Data(t, "grid/swf/NASA-iPSC-1993-3.1-cln.swf.gz")), datasets.SWF, datasets.TableOptions{}, nil)
	must(t, err)
	if got := len(log.Jobs) + log.Skipped; got != 18239 {
		t.Errorf("got %d jobs", got)
	}
}

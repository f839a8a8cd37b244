package forecast

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

// fromFile forecasts two steps of 12 hours from 2025-03-02. In the text, @N is hour N of March.
func fromFile(t *testing.T, text string, alone bool) (*Forecast, []string, error) {
	for _, hour := range []int{12, 24, 30, 36} {
		text = strings.ReplaceAll(text, fmt.Sprint("@", hour), stamp(epoch.Add(time.Duration(hour)*time.Hour)))
	}
	var notes []string
	source := param.File{Name: "mine.csv", Bytes: func() ([]byte, error) { return []byte(text), nil }}
	file, err := ReadFile(t.Context(), source, "UTC", func(note string) { notes = append(notes, note) })
	if err != nil {
		return nil, notes, err
	}
	target := lastOf([]float64{1, 2, 3, 4}, 12*time.Hour, 1)
	f, err := file.Forecaster(target, target.Origins(day), alone)
	if err != nil {
		return nil, notes, err
	}
	rolling, err := Roll(t.Context(), target, f, target.Origins(day), day, func() {})
	if err != nil {
		return nil, notes, err
	}
	return &rolling[0], notes, nil
}

func TestAFileGivesItsLatestForecastBeforeTheOrigin(t *testing.T) {
	f, _, err := fromFile(t, "series,origin,timestamp,q50\nplant,@12,@24,1\nplant,@24,@24,2\nplant,@12,@36,3\nplant,@30,@36,4\nother,@24,@36,5\n", false)
	if err != nil || !slices.Equal(f.Quantiles(0.9, 2), []float64{2, 3}) {
		t.Errorf("the forecast is %+v (%v)", f, err)
	}
}

func TestAFileMayHoldFewerColumns(t *testing.T) {
	f, notes, err := fromFile(t, "timestamp,mean,q10,q50,q90\n@24,,0,40,120\n@36,7,,,\n", true)
	if err != nil {
		t.Fatal(err)
	}
	if got := f.Steps[0].Deciles(); got != [9]float64{0, 10, 20, 30, 40, 60, 80, 100, 120} || f.Steps[0].Quantile(0.01) != 0 {
		t.Errorf("the first step is %+v", f.Steps[0])
	}
	if d := f.Steps[1]; d.Mean != 7 || d.Quantile(0) != 7 || d.Quantile(1) != 7 || strings.Contains(fmt.Sprint(notes), "order") {
		t.Errorf("the second step is %+v, with the notes %q", d, notes)
	}
}

func TestCrossedQuantilesAreSortedWithANote(t *testing.T) {
	f, notes, err := fromFile(t, "timestamp,q10,q90\n@24,-1,-9\n@36,-9,-1\n", true)
	if err != nil || f.Steps[0].Deciles() != f.Steps[1].Deciles() || !strings.Contains(fmt.Sprint(notes), "of 1 rows were out of order") {
		t.Errorf("the forecast is %+v, with the notes %q (%v)", f, notes, err)
	}
}

func TestAWrongFileIsAClearError(t *testing.T) {
	for want, text := range map[string]string{
		"no row for 2025-03-02T12:00:00Z": "series,timestamp,q50\nplant,@24,1\n",
		"seen the future":                 "series,origin,timestamp,q50\nplant,@24,@24,1\nplant,@30,@36,1\n",
		"line 3: a second forecast":       "series,timestamp,q50\nplant,@24,1\nplant,@24,2\n",
		"neither a mean nor":              "series,timestamp,actual\nplant,@24,1\n",
		`did you mean "plants"`:           "series,timestamp,q50\nplants,@24,1\n",
		"needs a series column":           "timestamp,q50\n@24,1\n@36,1\n",
	} {
		if _, _, err := fromFile(t, text, false); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "mine.csv") {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

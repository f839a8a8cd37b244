package steer_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/internal/steer/steertest"
)

func TestEachKindOfInputSteers(t *testing.T) {
	sun := func(at time.Time) float64 { return map[bool]float64{true: 5000}[at.Hour() == 10] }
	for want, sets := range map[string][]string{
		"15:00": {"params.objective=cost", `inputs.price=[{from: "15:00", to: "16:00", price: 0.1}, {price: 0.3}]`},
		"12:00": {"params.objective=cost", "inputs.price={path: ahead.csv, unit: /MWh}", "inputs.carbon=old.csv"},
		"10:00": {"inputs.solar=sun.csv"},
		"13:00": {"inputs.carbon=later.csv", "params.forecast.model=oracle"},
	} {
		s := newSite(t)
		tomorrow := steertest.Morning.AddDate(0, 0, 1)
		s.Write("ahead.csv", strings.Replace(steertest.CarbonFile(tomorrow, 3, steertest.Carbon), "g/kWh", "price", 1))
		s.Write("old.csv", steertest.CarbonFile(steertest.Morning.AddDate(0, 0, -1), 3, steertest.Carbon))
		s.Write("sun.csv", strings.Replace(steertest.CarbonFile(steertest.Morning, 3, sun), "g/kWh", "power_w", 1))
		s.Write("later.csv", steertest.CarbonFile(tomorrow, 3, func(at time.Time) float64 { return steertest.Carbon(at.Add(-time.Hour)) }))
		// A program that is not chosen is in nobody's way.
		s.Write("mine.py", "")
		s.Order(steer.Flags{Act: true, Sets: append(sets, "policies=[best-window, {name: mine, command: [python3, mine.py]}]")})
		id := s.Submit("green")
		s.cycle()
		s.eligible(id, want)
	}
}

func TestAConstantInputIsSaidToSaveNothing(t *testing.T) {
	s := newSite(t)
	s.Order(steer.Flags{Act: true, Sets: []string{"inputs.carbon=300"}})
	s.cycle()
	s.matches(strings.Join(s.status().Notes, "\n"), "no deferral can save anything")
}

func TestAModelIsTrainedBesideTheCycles(t *testing.T) {
	s := newSite(t)
	s.Write("carbon.csv", steertest.CarbonFile(steertest.Morning, 10, steertest.Carbon))
	const ensemble = "params.forecast={model: ensemble, horizon: 24h, hidden: 4, batch_size: 4, batches: 2, samples: 5}"
	s.Order(steer.Flags{Act: true, Sets: []string{ensemble}})
	if !s.cycle().Refit {
		t.Fatal("no training is due")
	}
	s.Must(s.Controller().Refit(t.Context()))
	id := s.Submit("green")
	if outcome := s.cycle(); outcome.Refit || outcome.Feeds[0].Forecast != "ensemble" || steertest.Carbon(s.Job(id).Eligible) != 100 {
		t.Errorf("the outcome is %+v", outcome)
	}
	s.pass(7 * 24 * time.Hour)
	if !s.cycle().Refit {
		t.Error("after a week, no training is due")
	}
	s.Write("carbon.csv", steertest.CarbonFile(s.Slurm.Now(), 10, steertest.Carbon))
	s.Must(s.Controller().Refit(t.Context()))
	s.Write("elsewhere.csv", steertest.CarbonFile(s.Slurm.Now(), 10, steertest.Carbon))
	for file, due := range map[string]bool{"carbon.csv": false, "elsewhere.csv": true} {
		s.Order(steer.Flags{Act: true, Sets: []string{ensemble, "inputs.carbon=" + file}})
		if s.cycle().Refit != due {
			t.Errorf("with %s, whether a training is due is not %v", file, due)
		}
	}
}

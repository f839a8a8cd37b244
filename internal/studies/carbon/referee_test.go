package carbon

import (
	"math"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestRefereeCatchesEachBrokenRule(t *testing.T) {
	const h = time.Hour
	in := &instance{
		site:   site{nodes: 3, idleKW: 1, nodeKW: 1, battery: battery{kwh: 4, kw: 3, initial: 2, oneWay: 1}, step: h, periodEnd: 6 * h},
		period: tasks.Period{Start: june}, truth: make([]conditions, 6), ids: []string{"soft", "solid"},
		tasks: []task{{release: h, due: 5 * h, work: 2 * h, nodes: 2, interruptible: true}, {due: 6 * h, work: h, nodes: 2}},
	}
	for want, spoil := range map[string]func(*schedule){
		"":                          func(*schedule) {},
		"task number 7":             func(s *schedule) { s.Runs[0].Task = 7 },
		"does not end after":        func(s *schedule) { s.Runs[0].End = -h },
		"before its earliest start": func(s *schedule) { s.Runs[0] = run{0, 0, h} },
		"is due at":                 func(s *schedule) { s.Runs[1] = run{0, 5 * h, 6 * h} },
		"runs twice":                func(s *schedule) { s.Runs[1] = s.Runs[0] },
		"is not interruptible":      func(s *schedule) { s.Runs = append(s.Runs[:2], run{1, 0, h / 2}, run{1, 2 * h, 5 * h / 2}) },
		"runs for 0 s":              func(s *schedule) { s.Runs = s.Runs[:2] },
		"runs for 10800 s":          func(s *schedule) { s.Runs[1].End += h },
		"4 nodes are busy":          func(s *schedule) { s.Runs[2] = run{1, 2*h - 1000, 3*h - 1000} },
		"given for 5 steps":         func(s *schedule) { s.BatteryKW = s.BatteryKW[1:] },
		"3.5 kW, the battery pass":  func(s *schedule) { s.BatteryKW[2] = 3.5 },
		"NaN kW":                    func(s *schedule) { s.BatteryKW[0] = math.NaN() },
		"more than the site draws":  func(s *schedule) { s.BatteryKW[0] = -1.5 },
		"more than it holds":        func(s *schedule) { s.BatteryKW[1] = -2.5 },
		"more than it can hold":     func(s *schedule) { s.BatteryKW[0] = 2.5 },
		"ends with 1 kWh":           func(s *schedule) { s.BatteryKW[5] = -1 },
	} {
		s := schedule{[]run{{0, h, 2 * h}, {0, 3 * h, 4 * h}, {1, 2 * h, 3 * h}}, []float64{0, -2, 2, 0, 0, 0}}
		spoil(&s)
		_, err := judge(in, &s)
		if want != "" {
			studytest.WantInfeasible(t, err, want)
		} else if err != nil {
			t.Errorf("the sound schedule gave %v", err)
		}
	}
}

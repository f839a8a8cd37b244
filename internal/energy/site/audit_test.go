package site

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/tasks"
)

func TestAuditCatchesEachBrokenRule(t *testing.T) {
	const h = time.Hour
	in := &Instance{
		Site:   Site{Nodes: 3, IdlePower: 1, NodePower: 1, Battery: Battery{Capacity: 4, MaxPower: 3, Initial: 2, OneWay: 1}, Step: h, PeriodEnd: 6 * h},
		Period: tasks.Period{}, Truth: make([]Conditions, 6), IDs: []string{"soft", "solid"},
		Tasks: []Task{{Release: h, Due: 5 * h, Work: 2 * h, Nodes: 2, Interruptible: true}, {Due: 6 * h, Work: h, Nodes: 2}},
	}
	for want, spoil := range map[string]func(*Schedule){
		"":                          func(*Schedule) {},
		"task number 7":             func(s *Schedule) { s.Runs[0].Task = 7 },
		"does not end after":        func(s *Schedule) { s.Runs[0].End = -h },
		"before its earliest start": func(s *Schedule) { s.Runs[0] = Run{0, 0, h} },
		"is due at":                 func(s *Schedule) { s.Runs[1] = Run{0, 5 * h, 6 * h} },
		"runs twice":                func(s *Schedule) { s.Runs[1] = s.Runs[0] },
		"is not interruptible":      func(s *Schedule) { s.Runs = append(s.Runs[:2], Run{1, 0, h / 2}, Run{1, 2 * h, 5 * h / 2}) },
		"runs for 0 s":              func(s *Schedule) { s.Runs = s.Runs[:2] },
		"runs for 10800 s":          func(s *Schedule) { s.Runs[1].End += h },
		"4 nodes are busy":          func(s *Schedule) { s.Runs[2] = Run{1, 2*h - 1000, 3*h - 1000} },
		"given for 5 steps":         func(s *Schedule) { s.Battery = s.Battery[1:] },
		"3.5 kW, the battery pass":  func(s *Schedule) { s.Battery[2] = 3.5 },
		"NaN kW":                    func(s *Schedule) { s.Battery[0] = KW(math.NaN()) },
		"more than the site draws":  func(s *Schedule) { s.Battery[0] = -1.5 },
		"more than it holds":        func(s *Schedule) { s.Battery[1] = -2.5 },
		"more than it can hold":     func(s *Schedule) { s.Battery[0] = 2.5 },
		"ends with 1 kWh":           func(s *Schedule) { s.Battery[5] = -1 },
	} {
		s := Schedule{[]Run{{0, h, 2 * h}, {0, 3 * h, 4 * h}, {1, 2 * h, 3 * h}}, []KW{0, -2, 2, 0, 0, 0}}
		spoil(&s)
		_, err := in.Audit(s)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

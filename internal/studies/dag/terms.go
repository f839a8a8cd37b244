package dag

import "github.com/wattflow/wattflow/internal/study"

func (p *params) terms() study.Terms {
	return study.Terms{
		Objective: []string{"energy_j"}, Meaning: "all the energy of running, idling and transfers",
		Units: map[string]string{"saving": study.Share, "processor_saving": study.Share},
		Price: []string{"late_s", "processors"}, Tie: study.NearTie, Missed: "late_s", Chance: "the search's moves",
		Defaults: []study.Default{{Key: "params.power", Value: "the " + p.Power.Preset + " preset"}},
	}
}

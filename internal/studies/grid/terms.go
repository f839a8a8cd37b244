package grid

import "github.com/wattflow/wattflow/internal/study"

// terms count whichever time is not the objective as a price, after the money.
func (p *params) terms() study.Terms {
	objective, other, meaning := "makespan_s", "mean_completion_s", "the time until the last job ends"
	if p.Search.Objective != makespanObjective {
		objective, other, meaning = other, objective, "a job's mean time from arrival to end"
	}
	return study.Terms{
		Objective: []string{objective}, Meaning: meaning, Units: map[string]string{"cost": study.Currency},
		Price: []string{"cost", other}, Tie: study.NearTie, Missed: "unserved", Chance: "the search's moves",
	}
}

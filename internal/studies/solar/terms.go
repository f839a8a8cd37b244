package solar

import (
	"time"

	"github.com/wattflow/wattflow/internal/study"
)

func (p *params) terms() study.Terms {
	defaults := []study.Default{{Key: "params.node.idle_w", Value: study.Sprintf("%g W", p.Node.IdleW)}}
	if p.Node.MaxW == nil {
		defaults = append(defaults, study.Default{Key: "params.node.max_w", Value: "the training period's peak of sun"})
	}
	return study.Terms{
		Objective: []string{"solar_utilisation"}, Meaning: "the solar energy that the green node used",
		Units: map[string]string{"share_of_bound": study.Share},
		Price: []string{"handovers"}, Tie: study.NearTie, Chance: "the forecaster's training", Defaults: defaults,
		Period: time.Duration(p.Dates.Days) * 24 * time.Hour,
	}
}

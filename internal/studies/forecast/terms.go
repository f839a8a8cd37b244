package forecast

import "github.com/wattflow/wattflow/internal/study"

// terms name no price, since a forecast costs the site nothing.
func terms() study.Terms {
	return study.Terms{Objective: []string{"wql"}, Meaning: "the quantile loss over all the backtest's windows", Chance: "the networks' training"}
}

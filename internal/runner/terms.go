package runner

import (
	"slices"
	"strings"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// termsCollector gathers the distinct objectives of a sweep, as its trials stream past.
type termsCollector struct {
	baseline int
	// byPolicy has the terms at the present point; nil until a trial of the policy could be planned.
	byPolicy []*study.Terms
	distinct []results.Terms
	at       []int
}

func (c *termsCollector) add(trial config.Trial) {
	if trial.Last != nil && c.byPolicy[trial.Policy] == nil {
		c.byPolicy[trial.Policy] = new(trial.Last.Terms())
	}
}

// endPoint counts objectives as one if they are the same metric in the same unit.
func (c *termsCollector) endPoint() {
	defer clear(c.byPolicy)
	if base := c.byPolicy[c.baseline]; base == nil || len(base.Objective) == 0 {
		c.at = append(c.at, 0)
		return
	}
	terms := c.settle()
	i := slices.IndexFunc(c.distinct, func(known results.Terms) bool {
		return known.Objective == terms.Objective && known.Units[terms.Objective] == terms.Units[terms.Objective]
	})
	if i < 0 {
		i, c.distinct = len(c.distinct), append(c.distinct, terms)
	} else if c.distinct[i].Meaning != terms.Meaning {
		c.distinct[i].Meaning = "the objective that each point sets"
	}
	c.at = append(c.at, i)
}

// settle takes the baseline's terms, and its second objective if the first is not the same for all.
func (c *termsCollector) settle() results.Terms {
	base := c.byPolicy[c.baseline]
	terms := results.Terms{
		Objective: base.Objective[0], Meaning: base.Meaning, Units: base.Units,
		Price: base.Price, Tie: base.Tie, Missed: base.Missed, Chance: base.Chance, Yardsticks: base.Yardsticks,
	}
	differs := func(other *study.Terms) bool { return other != nil && other.Meaning != base.Meaning }
	if len(base.Objective) > 1 && slices.ContainsFunc(c.byPolicy, differs) {
		terms.Objective, terms.Meaning, terms.Incomparable = base.Objective[1], "", base.Objective[0]
	}
	return terms
}

func (c *termsCollector) describe(m *results.Manifest) {
	if m.Terms = c.distinct; len(c.distinct) > 1 {
		m.TermsAt = c.at
	}
}

// assumedFigures lists the site's figures that a spec leaves to their defaults. Only the
// submitter can tell, since workers get the spec with its defaults filled in.
func assumedFigures(spec *config.Spec) (assumed []string) {
	trial := spec.Cursor(config.AnyTools).At(spec.Baseline)
	if trial.Err != nil {
		return nil
	}
	for _, figure := range trial.Last.Terms().Defaults {
		if !spec.States(figure.Key) {
			assumed = append(assumed, strings.TrimPrefix(figure.Key, "params.")+" = "+figure.Value)
		}
	}
	return assumed
}

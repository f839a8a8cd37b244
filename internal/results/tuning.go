package results

import (
	"encoding/json"
	"slices"

	"github.com/wattflow/wattflow/internal/study"
)

// TuningTable is the name of the table of a search's points.
const TuningTable = "tuning"

// Tuning describes the search that set one policy's keys.
type Tuning struct {
	Policy string `json:"policy"`
	Metric string `json:"metric"`
	Better string `json:"better"`
	Limit  *Limit `json:"limit,omitempty"`
	// Points counts those that were scored, the Failed among them.
	Budget int `json:"budget"`
	Points int `json:"points"`
	Failed int `json:"failed"`
	// Unfinished says that the search had more points to try.
	Unfinished bool       `json:"unfinished,omitempty"`
	Keys       []TunedKey `json:"keys"`

	// Chosen is the number of the best point, or 0 if none gave a result.
	Chosen int `json:"chosen"`
	// Objective is the metric at that point, and Untuned is the metric with the policy as the spec has it,
	// if that was tried and may be chosen.
	Objective *float64 `json:"objective,omitempty"`
	Untuned   *float64 `json:"untuned,omitempty"`
	// BreaksLimit says that no point met the limit, so that the nearest was chosen.
	BreaksLimit bool `json:"breaks_limit,omitempty"`
	// Values has each key's tuned value, and Entry the policy with them, as an item of a spec's policies.
	Values map[string]json.RawMessage `json:"values,omitempty"`
	Entry  string                     `json:"entry,omitempty"`

	// Seen describes the replicates of the search, and Unseen those of the trials table.
	Seen   string `json:"seen,omitempty"`
	Unseen string `json:"unseen,omitempty"`
	// InSample says that those are the same, and WhyInSample why.
	InSample    bool   `json:"in_sample"`
	WhyInSample string `json:"why_in_sample,omitempty"`
}

// Limit bounds the mean of a metric.
type Limit struct {
	Metric string   `json:"metric"`
	Min    *float64 `json:"min,omitempty"`
	Max    *float64 `json:"max,omitempty"`
}

// Excess returns by how much a figure passes each of the bounds; that is 0 or less for one that holds.
func (l *Limit) Excess(figure float64) (excess []float64) {
	if l.Min != nil {
		excess = append(excess, *l.Min-figure)
	}
	if l.Max != nil {
		excess = append(excess, figure-*l.Max)
	}
	return excess
}

// Holds reports whether a figure is within the bounds.
func (l *Limit) Holds(figure float64) bool { return slices.Max(l.Excess(figure)) <= 0 }

// TunedKey is a tuned key, and its column in the tuning table.
type TunedKey struct {
	Axis
	Log bool `json:"log,omitempty"`
}

// TuningColumn returns the column of a metric's mean in the tuning table, where objective is taken.
func TuningColumn(metric string) string {
	if metric == "objective" {
		return "study_objective"
	}
	return metric
}

// TuningSchema describes the tuning table of some keys and metrics.
func TuningSchema(keys, metrics []study.Column) study.Schema {
	means := slices.Clone(metrics)
	for m := range means {
		means[m].Name, means[m].Type, means[m].Bound = TuningColumn(means[m].Name), study.TypeFloat, ""
	}
	return study.Schema{Name: TuningTable, Doc: "a row per tuning point, with its values and each metric's mean", Columns: slices.Concat([]study.Column{
		column("point", study.TypeInt, "number of the point, from 1"),
		column("batch", study.TypeInt, "number of its batch, from 1"),
	}, keys, []study.Column{
		column("objective", study.TypeFloat, "mean of the tuned metric"),
		column("best_objective", study.TypeFloat, "best objective so far within the limit"),
		column("within_limit", study.TypeBool, "whether the point may be chosen"),
		column("chosen", study.TypeBool, "whether the point was chosen"),
		column("status", study.TypeText, "ok only if all the point's trials are"),
		column("error", study.TypeText, "first error of the point's trials"),
	}, means)}
}

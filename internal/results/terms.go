package results

import "github.com/wattflow/wattflow/internal/study"

// Terms say how the policies are compared at some points of the sweep. They are a
// study's study.Terms, as settled for the spec.
type Terms struct {
	Objective string            `json:"objective"`
	Meaning   string            `json:"meaning,omitempty"`
	Units     map[string]string `json:"units,omitempty"`
	Price     []string          `json:"price,omitempty"`
	Tie       float64           `json:"tie,omitempty"`
	Missed    string            `json:"missed,omitempty"`
	Chance    string            `json:"chance,omitempty"`
	// Yardsticks are further baselines.
	Yardsticks []study.Yardstick `json:"yardsticks,omitempty"`
	// Incomparable names a metric whose meaning differs between the policies.
	Incomparable string `json:"incomparable,omitempty"`
}

package studytest

import (
	"math"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
)

// Near reports whether two numbers agree to six digits, or to six decimals below 1.
// NaN is near nothing.
func Near(got, want float64) bool { return math.Abs(got-want) <= 1e-6*max(1, math.Abs(want)) }

// WantMetrics checks that some metrics of a trial are Near their values, or null where those are NaN.
func WantMetrics(tb testing.TB, trial Trial, want map[string]float64) {
	tb.Helper()
	for name, value := range want {
		got, ok := trial.Metrics[name]
		if same := Near(got, value) || math.IsNaN(got) && math.IsNaN(value); !ok || !same {
			tb.Errorf("%s: %s is %g, want %g", trial.Policy, name, got, value)
		}
	}
}

// WantNote checks that validation told the user something.
func WantNote(tb testing.TB, outcome Outcome, part string) {
	tb.Helper()
	if !strings.Contains(strings.Join(outcome.Notes, "\n"), part) {
		tb.Errorf("no note says %q: %q", part, outcome.Notes)
	}
}

// WantInfeasible checks that a referee's error is a rejection that names a rule.
func WantInfeasible(tb testing.TB, err error, rule string) {
	tb.Helper()
	if f := study.AsFailure(err); f == nil || f.Status != study.StatusInfeasible || !strings.Contains(f.Message, rule) {
		tb.Errorf("got %v, want a rejection with %q", err, rule)
	}
}

// WantInvalid checks that validation refuses a spec, with an error that holds part.
func WantInvalid(tb testing.TB, part string, s *study.Study, spec string, sets ...string) {
	tb.Helper()
	if _, err := Try(tb.Context(), s, spec, 1, sets...); err == nil || !strings.Contains(err.Error(), part) {
		tb.Errorf("got %v, want an error with %q, from %q and\n%s", err, part, sets, spec)
	}
}

// WantEnd checks that a trial has some status, with an error that holds part.
func WantEnd(tb testing.TB, trial Trial, status study.Status, part string) {
	tb.Helper()
	if trial.Status != status || !strings.Contains(trial.Error, part) {
		tb.Errorf("%s is %s (%s), want %s with %q", trial.Policy, trial.Status, trial.Error, status, part)
	}
}

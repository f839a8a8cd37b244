package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/study"
)

// maxOwnColumns keeps the tables usable where each trial names its numbers differently.
const maxOwnColumns = 100

// addOwnColumns gives a column to each name that any program reported in any trial. That takes
// a pass of its own over those trials, since a table's columns come before its rows.
func (e *exporter) addOwnColumns(ctx context.Context) error {
	if !slices.ContainsFunc(e.spec.Policies, config.Policy.IsProgram) {
		return nil
	}
	names, tooMany := map[string]bool{}, false
	for _, trial := range withVerdictsAtHand(e.view, e.programTrials) {
		verdict, err := e.verdict(ctx, trial)
		if err != nil && study.AsFailure(err) == nil && !errors.Is(err, errUnfinished) {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(verdict.Own)) {
			if len(names) < maxOwnColumns {
				names[name] = true
			}
			tooMany = tooMany || !names[name]
		}
	}
	if tooMany {
		e.manifest.Notes = append(e.manifest.Notes,
			fmt.Sprintf("the programs reported numbers under more than %d names, and only the first %[1]d have columns", maxOwnColumns))
	}
	e.own = slices.Sorted(maps.Keys(names))
	e.manifest.Metrics = slices.Clone(e.manifest.Metrics)
	for _, name := range e.own {
		e.manifest.Metrics = append(e.manifest.Metrics,
			study.Column{Name: study.OwnPrefix + name, Type: study.TypeFloat, Doc: "reported by the policy's program, and not checked"})
	}
	return nil
}

func (e *exporter) programTrials(yield func(int, config.Trial) bool) {
	for number := range e.spec.Trials() {
		if e.spec.Policies[number%len(e.spec.Policies)].IsProgram() && !yield(number, e.cursor.At(number)) {
			return
		}
	}
}

// figures returns a trial's metrics and then its own numbers, or nil if it has no verdict.
func (e *exporter) figures(verdict study.Verdict) []float64 {
	if verdict.Metrics == nil {
		return nil
	}
	figures := slices.Clip(verdict.Metrics)
	for _, name := range e.own {
		value, reported := verdict.Own[name]
		if !reported {
			value = math.NaN()
		}
		figures = append(figures, value)
	}
	return figures
}

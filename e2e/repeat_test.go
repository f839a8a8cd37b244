package e2e

import (
	"slices"
	"strings"
	"testing"
)

const monthsSpec = `name: months
study: solar
inputs:
  solar: {generate: {start: 2020-01-01, days: 366, step: 1h}}
  tasks: {generate: {per_day: 10}}
policies: [reactive, forward]
params:
  forecast: {model: empirical}
repeat:
  params.start: {from: 2020-02-01, to: 2020-12-01, step: 1mo}
  inputs.solar.generate.latitude: [10, 35, 55]
`

func TestElevenMonthsInThreeRegionsAreThirtyThreeReplicates(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("months.yaml", monthsSpec)
	s.run(0, "validate", "months.yaml").says("66 trials", "sweep points: 1, repeat points: 33, policies: 2, seeds: 1")
	out := s.run(0, "run", "months.yaml", "--json").outcome().Out
	equal(t, "n", column(s, out, "summary", "n")[0], "33")
	equal(t, "some difference is tested", slices.ContainsFunc(column(s, out, "summary", "p_holm"), func(p string) bool { return p != "" }), true)
	months := slices.Compact(column(s, out, "trials", "start"))
	equal(t, "months", strings.Join(months[9:], " "), "2020-11-01 2020-12-01")
	equal(t, "months of the schedule", slices.Equal(slices.Compact(column(s, out, "schedule", "params_start")), months), true)

	const idle = "sweep.params.forecast.hidden=[8, 16]"
	for _, command := range []string{"validate", "run"} {
		s.run(0, command, "months.yaml", "--set", "params.start=2020-06-01", "--set", idle).says("no stage reads params.forecast.hidden")
	}
}

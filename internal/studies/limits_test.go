package studies

import (
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Parsing a spec generates nothing, so whatever it refuses is refused at once.
func TestEveryGeneratorHasATotalLimit(t *testing.T) {
	const (
		solar     = "study: solar\npolicies: [reactive]\n"
		carbon    = "study: carbon\npolicies: [immediate]\n"
		grid      = "study: grid\npolicies: [mct]\n"
		placement = "study: placement\npolicies: [first-fit]\n"
		sunny     = solar + "inputs: {solar: builtin:greensboro, tasks: {generate: {per_day: 5000000}}}\n"
		long      = "{generate: {days: 36600, step: 1s}}"
	)
	for _, c := range []struct{ spec, want string }{
		{sunny + "params: {days: 4}", ""},
		{sunny + "params: {days: 300}", "are 1500000000, and at most 20000000"},
		{sunny + "sweep: {params.days: [1, 5, 2]}", "for 5 days"},
		{carbon + "inputs: {tasks: {generate: {per_day: 5000000}}}", "the 28 days before the period"},
		{solar + "inputs: {tasks: {generate: {}}, solar: " + long + "}", "the limit is 50000000"},
		{carbon + "inputs: {tasks: {generate: {}}, solar: " + long + "}", "the limit is 50000000"},
		{carbon + "inputs: {tasks: {generate: {}}, carbon: " + long + "}", "the limit is 50000000"},
		{carbon + "inputs: {tasks: {generate: {}}, price: " + long + "}", "the limit is 50000000"},
		{"study: forecast\npolicies: [empirical]\ninputs: {series: {generate: {count: 100000}}}", "the limit is 50000000"},
		{"study: dag\npolicies: [heft]\ninputs: {dags: {generate: {count: 100000, tasks: 1000000}}}", "at most 2000000 tasks"},
		{grid + "inputs: {etc: {generate: {jobs: 20000000, resources: 100000}}}", "more than 100000000 run times"},
		{grid + "inputs: {resources: builtin:paper-grid, jobs: {generate: {count: 20000001}}}", "jobs.generate.count"},
		{grid + "inputs: {resources: {generate: {count: 100001}}, jobs: {generate: {}}}", "resources.generate.count"},
		{placement + "inputs: {load: {generate: {vms: 100000, days: 3660, step: 1s}}}", "from 1 to 20000000"},
		{placement + "inputs: {load: {generate: {}}}\nparams: {hosts: [" + strings.Repeat("{count: 100000}, ", 11) + "]}", "1100000 hosts in all"},
	} {
		_, err := config.Parse("spec.yaml", []byte(c.spec), nil, &param.Disk{}, All)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot %v, want %q", c.spec, err, c.want)
		}
	}
}

package studies

import (
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/study"
)

func TestSweptAndRepeatedKeysThatDoNothingAreNamed(t *testing.T) {
	for _, c := range []struct{ study, sets, want string }{
		{"solar", "params.forecast.model=empirical sweep.params.forecast.hidden=[8,16]", "sweep: no stage reads params.forecast.hidden"},
		{"solar", "sweep.params.forecast.model=[empirical,deepar] sweep.params.forecast.hidden=[8,16]", ""},
		{"solar", "policies=[reactive] baseline=reactive sweep.params.quantile=[0.1,0.5]", "sweep: none of these policies reads params.quantile"},
		{"solar", "repeat.params.forecast.hidden=[8,16]", "repeat: params.forecast.hidden does not change the instance"},
		{"solar", "repeat.params.quantile=[0.1,0.5]", "repeat: params.quantile does not change the instance"},
		{"carbon", "repeat.params.quantile=[0.1,0.5]", "repeat: params.quantile does not change the instance"},
		{"solar", "repeat.params.start=[2025-03-01,2025-04-01]", ""},
		{"carbon", "sweep.params.max_age=[1h,2h]", "sweep: no stage reads params.max_age"},
		{"carbon", "repeat.params.start=[2025-03-01,2025-04-01]", ""},
		{"forecast", "sweep.params.windows=[2,3]", ""},
	} {
		sets := append([]string{"sweep={}"}, strings.Fields(c.sets)...)
		notes, err := example(t, c.study, sets...).ReadInputs(t.Context(), new(study.Memo), config.AnyTools)
		notes = slices.DeleteFunc(notes, func(note string) bool {
			return !strings.HasPrefix(note, "sweep: ") && !strings.HasPrefix(note, "repeat: ")
		})
		if err != nil || len(notes) != min(1, len(c.want)) || !strings.HasPrefix(strings.Join(notes, ""), c.want) {
			t.Errorf("%s with %s: the notes are %q (%v), want %q", c.study, c.sets, notes, err, c.want)
		}
	}
}

package datasets_test

import (
	"encoding/json"
	"testing"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

func TestInspectTellsKindsApart(t *testing.T) {
	for want, text := range map[string]string{"series": plainForm, "tasks": twoTasks("work", "1", "2"), "swf": swfLog, "table": "id,speed\na,1\nb,2\n"} {
		got, err := datasets.Inspect(t.Context(), fileOf(text), "", nil)
		if must(t, err); got.Kind != want || got.Rows < 2 {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestInspectShowsWhatWasUnderstood(t *testing.T) {
	file := fileOf(valued("roof", "0", "", "2,25"))
	got, err := datasets.Inspect(t.Context(), file, "solar", (*param.Value)(nil).With([]string{"unit"}, param.Text("kW")))
	must(t, err)
	wantText(t, got.Text(), "semicolon-separated text, UTF-8", "W, from kW", "3 of 1h", "1, in 1 gap", "2.25 kWh", "_·█", "read as UTC")
	encoded, err := json.Marshal(got)
	must(t, err)
	wantText(t, string(encoded), `"rows":3`, `"zone":"UTC"`, `"step_s":3600`, `"missing":1`)

	_, err = datasets.Inspect(t.Context(), file, "solar", (*param.Value)(nil).With([]string{"units"}, param.Text("kW")))
	wantError(t, err, `did you mean "unit"`)
}

package forecast

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/testenv"
)

// The server answers as Open-Meteo documents. Its first run is not there when first asked for.
func TestTheOpenMeteoScriptKeepsATableOfRuns(t *testing.T) {
	var calls, newest atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		run, err := time.Parse("2006-01-02T15:04", r.FormValue("run"))
		if calls.Add(1) == 1 || err != nil || r.FormValue("timeformat") != "unixtime" {
			http.Error(w, `{"error": true, "reason": "no such run"}`, http.StatusBadRequest)
			return
		}
		newest.Store(max(newest.Load(), run.Unix()))
		fmt.Fprintf(w, `{"hourly": {"time": [%d, %d, %d], "sun": [null, 10, 20]}}`, run.Unix(), run.Unix()+3600, run.Unix()+7200)
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "runs.csv")
	for range 2 {
		script := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), filepath.Join(testenv.Root(), "examples", "open_meteo.py"),
			"-33.9", "18.4", path, "--days", "3", "--variables", "sun", "--url", server.URL)
		script.Env = append(os.Environ(), "no_proxy=*")
		if out, err := script.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	target := lastOf(make([]float64, 24), time.Hour, 0)
	target.Start = time.Unix(newest.Load(), 0)
	targets, _, err := attach(t, WeatherSource{Stamp: "end"}, string(text), target)
	if err != nil {
		t.Fatal(err)
	}
	runs := targets[0].Weather.Runs
	if got := fmt.Sprint(newArchive(targets[0], runs, 1).ahead(0, 3)); got != "[[10 20 NaN]]" || len(runs) != 3 || calls.Load() != 4 {
		t.Errorf("after %d calls there are %d runs, and the last gives %s", calls.Load(), len(runs), got)
	}
}

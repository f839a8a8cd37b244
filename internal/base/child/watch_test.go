package child

import (
	"testing"
	"time"
)

func TestOnlyALongWaitIsASilence(t *testing.T) {
	var watch Watch
	answered := Await(watch.Context(t.Context()), "the solver", time.Hour)
	began := watch.current.Load().since
	for waited, want := range map[time.Duration]string{
		4 * time.Second:   "",
		12 * time.Second:  "the solver has given no answer for 10s; its time limit is 1h0m0s",
		150 * time.Second: "the solver has given no answer for 2m0s; its time limit is 1h0m0s",
	} {
		if got := watch.Silence(began.Add(waited)); got != want {
			t.Errorf("after %s: got %q", waited, got)
		}
	}
	answered()
	if got := watch.Silence(began.Add(time.Minute)); got != "" {
		t.Errorf("after the answer: got %q", got)
	}
}

package carbon

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/param"
	"github.com/wattflow/wattflow/internal/study"
)

func adviceAt(t *testing.T, text string, now time.Time, sets ...string) study.Advice {
	t.Helper()
	spec, err := config.Parse("spec.yaml", []byte(text), sets, &param.Disk{}, study.Registry{Study})
	must(t, err)
	planned := spec.Cursor(study.FindTools()).At(0)
	must(t, planned.Err)
	advice, err := planned.Last.Advise(&study.Desk{
		Context: t.Context(), Session: &study.Session{Memo: new(study.Memo)},
		Now: func(zone *time.Location) (time.Time, error) { return now.In(zone), nil },
	})
	must(t, err)
	return advice
}

func TestAdviceFitsWorkThatNeedsPauses(t *testing.T) {
	var list strings.Builder
	for i := range 3 {
		fmt.Fprintf(&list, "t%d,2025-06-02 10:00,2025-06-02 13:00,7200,tolerant,1,true\n", i)
	}
	advice := adviceAt(t, handSpec(t, list.String()), june)
	if len(advice.Unfit) > 0 {
		t.Errorf("these fit: %v", advice.Unfit)
	}
	near(t, "the cost", advice.Expected.Cost, 6*0.3)
}

func TestAdviceAccountsForEveryTaskOfAnOverloadedSite(t *testing.T) {
	eachWorld(t, *worlds/2, func(t *testing.T, w world, random *rand.Rand) {
		now := june.Add(time.Duration(random.IntN(240)) * time.Minute)
		var list strings.Builder
		for _, task := range w.tasks {
			fmt.Fprintf(&list, "%s,%s,%s,%g,%v,%d,%t\n", task.ID, task.Arrival.Format(time.RFC3339), task.Deadline.Format(time.RFC3339),
				3*task.WorkS, task.Kind, task.Nodes, task.Interruptible)
		}
		advice := adviceAt(t, handSpec(t, list.String()), now, "params.site.nodes=3", "params.battery={kwh: 3, initial: 0.5}")
		ends, unfit := map[string]time.Time{}, map[string]bool{}
		for _, r := range append(advice.Runs, advice.Later...) {
			if ends[r.Task] = r.End; r.Start.Before(now) {
				t.Errorf("%+v starts in the past", r)
			}
		}
		for _, u := range advice.Unfit {
			unfit[u.Task] = true
		}
		for _, task := range w.tasks {
			end, runs := ends[task.ID]
			open := task.Kind.String() != "sensitive" && task.WorkS > 0 && task.Deadline.After(now) && task.Arrival.Before(advice.End)
			if open && (!runs || end.After(task.Deadline) && !unfit[task.ID]) {
				t.Errorf("%+v ends at %v, and is not named", task, end)
			}
		}
	})
}

package carbon

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/study"
)

func planAt(t *testing.T, text string, now time.Time, sets ...string) dayahead.Plan {
	t.Helper()
	return planIn(t, &study.Session{Memo: new(study.Memo)}, parse(t, text, sets...), now)
}

func parse(t testing.TB, text string, sets ...string) *config.Spec {
	t.Helper()
	spec, err := config.Parse("spec.yaml", []byte(text), sets, &param.Disk{}, study.Registry{Study})
	must(t, err)
	return spec
}

func firstTrial(t *testing.T, text string, sets ...string) config.Trial {
	t.Helper()
	first := parse(t, text, sets...).Cursor(study.FindTools()).At(0)
	must(t, first.Err)
	return first
}

func tryPlan(t *testing.T, session *study.Session, spec *config.Spec, now time.Time) (dayahead.Plan, error) {
	t.Helper()
	request, err := spec.FirstRequest(0)
	must(t, err)
	return Plan(t.Context(), session, request, func(zone *time.Location) (time.Time, error) { return now.In(zone), nil })
}

func planIn(t *testing.T, session *study.Session, spec *config.Spec, now time.Time) dayahead.Plan {
	t.Helper()
	plan, err := tryPlan(t, session, spec, now)
	must(t, err)
	return plan
}

func TestThePlanTellsRunningTasksFromWaitingOnes(t *testing.T) {
	spec := handSpec(t, `backup,2025-06-01 08:00,2025-06-03 20:00,3600,tolerant,1,true
live,2025-06-01 22:00,,21600,sensitive,1,false
next,2025-06-02 09:00,,3600,sensitive,1,false
`)
	var notes strings.Builder
	session := &study.Session{Memo: new(study.Memo), Note: func(note string) { notes.WriteString(note) }}
	plan, actions := planIn(t, session, parse(t, spec), june), map[string]string{}
	for _, r := range plan.Runs {
		actions[r.Task] += r.Action
	}
	if want := map[string]string{"backup": "start", "live": "continue", "next": "start"}; !maps.Equal(actions, want) {
		t.Errorf("the actions are %v, want %v", actions, want)
	}
	if !strings.Contains(notes.String(), `taken as not begun: "backup"; remove the rows of finished tasks`) {
		t.Errorf("the notes are %q", &notes)
	}
}

// runsModels is a store that claims the models of a run, and nothing else.
type runsModels struct {
	keys map[study.Key]bool
}

func (runsModels) Get(study.Key) ([]byte, error)              { return nil, nil }
func (runsModels) Put(study.Key, []byte, float64, bool) error { return nil }
func (runsModels) Checkpoint(study.Key) ([]byte, error)       { return nil, nil }
func (runsModels) SaveCheckpoint(study.Key, []byte) error     { return nil }
func (s runsModels) Has(key study.Key) bool                   { return s.keys[key] }

func TestARunsModelServesForAWeek(t *testing.T) {
	spec := parse(t, fmt.Sprintf(`
study: carbon
inputs: {tasks: %s, solar: {generate: {start: 2025-05-20, days: 30, step: 1h}}, price: 0.2}
policies: planner
params: {start: 2025-06-02, objective: cost, forecast: {hidden: 4, batch_size: 4, batches: 2, samples: 5}}
`, write(t, taskHeader+onRecord)))
	store := runsModels{keys: map[study.Key]bool{}}
	spec.Cursor(study.FindTools()).At(0).Last.Walk(func(node *study.Node) bool {
		store.keys[node.Key] = node.Stage.Kind == study.Train
		return true
	})
	for days, want := range map[int]bool{6: true, 7: false} {
		session := &study.Session{Memo: new(study.Memo), Store: store, Threads: func() int { return 1 }}
		if use := planIn(t, session, spec, june.AddDate(0, 0, days)).Models[0]; use.Reused != want {
			t.Errorf("after %d days, the model is %+v", days, use)
		}
	}
}

func TestThePlanFitsWorkThatNeedsPauses(t *testing.T) {
	var list strings.Builder
	for i := range 3 {
		fmt.Fprintf(&list, "t%d,2025-06-02 10:00,2025-06-02 13:00,7200,tolerant,1,true\n", i)
	}
	plan := planAt(t, handSpec(t, list.String()), june)
	if len(plan.Unfit) > 0 {
		t.Errorf("these fit: %v", plan.Unfit)
	}
	near(t, "the cost", plan.Expected.Cost, 6*0.3)
}

func TestQueuedTasksTakeTurnsInTheCheapHours(t *testing.T) {
	const task = ",2025-06-01 23:00,2025-06-02 12:00,7200,2\n"
	plan := planAt(t, queueSpec(t, "id,arrival,deadline,work_s,nodes\na"+task+"b"+task), june.Add(7*time.Minute))
	if len(plan.Runs) != 2 {
		t.Errorf("two tasks get the runs %v", plan.Runs)
	}
	near(t, "the cost", plan.Expected.Cost, 8*0.1)
}

func TestThePlanAccountsForEveryTaskOfAnOverloadedSite(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, random *rand.Rand) {
		now := june.Add(time.Duration(random.IntN(240)) * time.Minute)
		var list strings.Builder
		for _, task := range w.Tasks {
			fmt.Fprintf(&list, "%s,%s,%s,%g,%v,%d,%t\n", task.ID, task.Arrival.Format(time.RFC3339), task.Deadline.Format(time.RFC3339),
				3*task.WorkS, task.Kind, task.Nodes, task.Interruptible)
		}
		plan := planAt(t, handSpec(t, list.String()), now, "params.site.nodes=3", "params.battery={kwh: 3, initial: 0.5}")
		ends, unfit := map[string]time.Time{}, map[string]bool{}
		for _, r := range append(plan.Runs, plan.Later...) {
			ends[r.Task] = r.End
			if r.Start.Before(now) {
				t.Errorf("%+v starts in the past", r)
			}
		}
		for _, u := range plan.Unfit {
			unfit[u.Task] = true
		}
		for _, task := range w.Tasks {
			end, runs := ends[task.ID]
			open := task.Kind.String() != "sensitive" && task.WorkS > 0 && task.Deadline.After(now) && task.Arrival.Before(plan.End)
			if open && (!runs || end.After(task.Deadline) && !unfit[task.ID]) {
				t.Errorf("%+v ends at %v, and is not named", task, end)
			}
		}
	})
}

func TestALateTaskGoesBeforeThoseThatCanWait(t *testing.T) {
	plan := planAt(t, handSpec(t, `late,2025-06-01 20:00,2025-06-02 00:30,3600,tolerant,2,true
soon,2025-06-02 00:00,2025-06-02 00:15,900,tolerant,1,true
easy,2025-06-02 00:00,2025-06-02 23:00,14400,tolerant,2,false
`), june)
	if len(plan.Unfit) != 1 || !strings.Contains(plan.Unfit[0].Reason, "it can end at 2025-06-02 01:15") {
		t.Errorf("these do not fit: %v", plan.Unfit)
	}
	for _, r := range plan.Runs {
		if r.Task == "late" && r.End.After(june.Add(75*time.Minute)) {
			t.Errorf("the late task is put off: %+v", r)
		}
	}
}

func TestThePlanReadsNoPriceBeyondTheLead(t *testing.T) {
	prices := "timestamp,price\n"
	for hour := -48; hour < 48; hour++ {
		price := 0.3
		if hour == 10 {
			price = 0.1
		}
		prices += fmt.Sprintf("%s,%g\n", june.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339), price)
	}
	spec := fmt.Sprintf("study: carbon\ninputs: {tasks: %s, price: %s}\npolicies: planner\nparams: {objective: cost, site: {max_w: 1000}}",
		write(t, taskHeader+"a,2025-06-02 00:00,2025-06-02 20:00,3600,tolerant,1,true\n"), write(t, prices))
	for lead, want := range map[string]float64{"0s": 0.3, "10h": 0.3, "11h": 0.1} {
		near(t, "the cost with a lead of "+lead, planAt(t, spec, june, "params.price_lead="+lead).Expected.Cost, want)
	}
}

func TestADaysCostCountsOnThePeakThatIsPaidFor(t *testing.T) {
	spec := strings.Replace(handSpec(t, onRecord), "price: [", "price: -0.1 # [", 1)
	got := planAt(t, spec, june, "inputs.base_load=1000", "inputs.solar=2000", "params.demand_charge=10", "params.peak_so_far_kw=5").Expected
	near(t, "the cost", got.Cost, -2.4)
	near(t, "the peak", got.Peak, 1)
}

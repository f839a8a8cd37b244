package policy_test

import (
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/batch/batchtest"
	"github.com/wattflow/wattflow/internal/energy/batch/policy"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
)

// wantSavingForAFifth holds the planner to a least saving, for a fifth of the wait that best-window adds.
func wantSavingForAFifth(t *testing.T, w *batchtest.World, least, simpleWait float64) {
	t.Helper()
	if saving, wait := against(t, w, policy.PlannerName); !(saving >= least) || wait > simpleWait/5 {
		t.Errorf("the planner saves %.2f%% for %.1f h, want %.2f%% for a fifth of %.1f h", saving, wait, least, simpleWait)
	}
}

func TestThePlannerOnTheKTHLog(t *testing.T) {
	w := benchCases[0].world(t, 0)
	simple, simpleWait := against(t, w, policy.BestWindowName)
	if simple < 4.4 || simple > 4.75 || simpleWait < 14 || simpleWait > 16.5 {
		t.Errorf("best-window saves %.2f%% for %.1f h, and a separate simulator has 4.57%% for 15.2 h", simple, simpleWait)
	}
	wantSavingForAFifth(t, w, simple, simpleWait)
}

// No job of this log has to queue, so all queueing comes from the deferrals.
func TestThePlannerCountsTheQueueThatItMakesOnTheNASALog(t *testing.T) {
	w := benchCases[slices.IndexFunc(benchCases, func(c benchCase) bool { return c.name == "NASA/Germany" })].world(t, 0)
	simple, simpleWait := against(t, w, policy.BestWindowName)
	wantSavingForAFifth(t, w, simple, simpleWait)
}

// On a grid this regular, the cleanest window is close to the best that any waiting can buy.
func TestThePlannerSavesWithFewOrders(t *testing.T) {
	w := generated(t, 3, 0.6, 20)
	simple, simpleWait := against(t, w, policy.BestWindowName)
	wantSavingForAFifth(t, w, 0.75*simple, simpleWait)
	if orders, _ := ordersOf(t, w, newPolicy(t, w, policy.PlannerName)); len(orders) > 2*len(w.Jobs) {
		t.Errorf("there are %d orders for %d jobs", len(orders), len(w.Jobs))
	}
}

// Most jobs arrive in the clean hours here, so that best-window adds little waiting.
func TestTheDefaultPriceFollowsWhatBestWindowWouldAdd(t *testing.T) {
	w := batchtest.NewWorld(32, sitetest.June, 30)
	w.Generate(t, 6, 0.3, 40)
	carbon := batchtest.DailyWave(w.Origin, w.Days, 400)
	for hour := range carbon.Values {
		carbon.Values[hour] = 100
		if hour%24 >= 20 || hour%24 < 6 {
			carbon.Values[hour] = 500
		}
	}
	w.Join(t, map[site.Quantity]datasets.Series{site.Intensity: carbon})
	_, simpleWait := against(t, w, policy.BestWindowName)
	saving, wait := against(t, w, policy.PlannerName)
	if !(saving > 0) || wait > simpleWait/4 {
		t.Errorf("the planner saves %.2f%% for %.1f h, and best-window adds %.1f h", saving, wait, simpleWait)
	}
}

func TestThePlannerDoesNoHarmOnAFullMachine(t *testing.T) {
	for seed := range int64(3) {
		w := generated(t, seed, 1.3, 20)
		_, baseWait := w.Score(w.Run(t, policy.Backfill{}).Outcome)
		if saving, wait := against(t, w, policy.PlannerName); !(saving >= -0.5) || wait > 0.15*baseWait {
			t.Errorf("seed %d: it saves %.2f%%, and adds %.1f h to a wait of %.1f h", seed, saving, wait, baseWait)
		}
	}
}

func TestAHigherPriceBuysLessWaiting(t *testing.T) {
	w := generated(t, 4, 0.4, 10)
	var objectives, waits []float64
	for _, price := range []float64{0.01, 0.5, 1e6} {
		p, err := policy.New(policy.PlannerName, policy.Settings{Cluster: w.Cluster, WaitingPrice: &price})
		sitetest.Must(t, err)
		schedule := w.Run(t, p)
		objective, wait := w.Score(schedule.Outcome)
		objectives, waits = append(objectives, objective), append(waits, -wait)
		if price == 1e6 && len(schedule.Deferrals) > 0 {
			t.Errorf("%d jobs are deferred at any price", len(schedule.Deferrals))
		}
	}
	if !slices.IsSorted(objectives) || !slices.IsSorted(waits) {
		t.Errorf("the objectives are %v, and the waits %v", objectives, waits)
	}
}

// The factors are powers of two, which leave rounding as it was.
func TestTheDefaultPriceIsFreeOfScale(t *testing.T) {
	w := generated(t, 5, 0.6, 5)
	_, want := ordersOf(t, w, newPolicy(t, w, policy.PlannerName))
	w.NodePower, w.Weights.Kg = 1024*w.NodePower, w.Weights.Kg/8
	joinWave(t, w, 400.0/16)
	if _, got := ordersOf(t, w, newPolicy(t, w, policy.PlannerName)); !reflect.DeepEqual(got, want) {
		t.Error("the schedule changed with the units")
	}
}

// decideAtMidnight shows a new planner some pending jobs, and returns its orders.
func decideAtMidnight(t *testing.T, w *batchtest.World, o batch.Observation, pending []batch.Pending) []batch.Order {
	t.Helper()
	o.Arrived, o.Queue = pending, batch.Snapshot(0, pending, nil)
	o.Present, o.Past, o.Outlook = w.Record.Steps[w.Record.Origin], w.Record.Past(), w.Outlook()
	orders, err := newPolicy(t, w, policy.PlannerName).Decide(t.Context(), o)
	sitetest.Must(t, err)
	return orders
}

// hourJobs are submitted an hour before midnight, and each takes a node for an hour.
func hourJobs(n int) (pending []batch.Pending, earlier []batch.Finished) {
	job := batch.Job{Size: batch.Size{Cores: 1}, Submit: -time.Hour, Limit: time.Hour, Flexible: true}
	for i := range n {
		job.ID = strconv.Itoa(i)
		pending = append(pending, batch.Pending{Job: job, Eligible: job.Submit})
	}
	return pending, []batch.Finished{{Job: job, Start: -time.Hour}}
}

func TestThePlannerDoesNotCrowdTheBestHour(t *testing.T) {
	w := oneJob(time.Hour)
	joinWave(t, w, 400)
	pending, earlier := hourJobs(40)
	most := func(peak site.KW) (most int) {
		starts := map[time.Duration]int{}
		for _, order := range decideAtMidnight(t, w, batch.Observation{Finished: earlier, Peak: peak}, pending) {
			starts[order.Earliest]++
			most = max(most, starts[order.Earliest])
		}
		return most
	}
	free := most(0)
	if free < 5 || free > 12 {
		t.Errorf("%d jobs are sent to one hour of 8 nodes", free)
	}
	w.DemandCharge, w.Weights.Money = 100, 1
	if charged := most(4); charged < 1 || charged > 4 {
		t.Errorf("%d jobs of 1 kW are sent to one hour, under a dear peak of 4 kW", charged)
	}
}

func TestThePlannerReleasesJobsOnceTheMachineIsFullAnyway(t *testing.T) {
	w := oneJob(time.Hour)
	joinWave(t, w, 400)
	pending, earlier := hourJobs(8 * 40)
	pending[0].Eligible = 12 * time.Hour
	want := []batch.Order{{Job: "0", Reason: "the machine is full anyway"}}
	if got := decideAtMidnight(t, w, batch.Observation{Finished: earlier}, pending); !slices.Equal(got, want) {
		t.Errorf("the orders are %v, want %v", got, want)
	}
}

func TestThePlannerUsesMeasuredPower(t *testing.T) {
	w := oneJob(time.Hour)
	joinWave(t, w, 400)
	pending, earlier := hourJobs(1)
	rated := decideAtMidnight(t, w, batch.Observation{Finished: earlier}, pending)
	earlier[0].Power = 0.25
	measured := decideAtMidnight(t, w, batch.Observation{Finished: earlier}, pending)
	sitetest.Near(t, "the gain", measured[0].Gain, rated[0].Gain/4)
}

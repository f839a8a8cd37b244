package carbon

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

const smallSpec = `
study: carbon
inputs:
  solar: {generate: {start: 2025-05-25, days: 12, step: 1h, capacity_w: 6000}}
  carbon: {generate: {start: 2025-05-25, days: 12, step: 30m}}
  price: {generate: {start: 2025-05-25, days: 12, step: 1h, swing: 0.8}}
  base_load: 300
  tasks: {generate: {per_day: 10, work_s: 5400, max_nodes: 3, slack: 14h, scheduled: 0.3, sensitive: 0.1, interruptible: 0.7}}
params:
  start: 2025-05-31
  days: 3
  objective: 100/t
  site: {nodes: 10}
  battery: {kwh: 5, initial: 0.5}
  forecast: {model: empirical}
`

func TestConform(t *testing.T) {
	studytest.Conform(t, Study, smallSpec+"policies: [immediate, best-window, planner]")
}

func TestPoliciesRankAndMonthsAddUp(t *testing.T) {
	trials := studytest.Run(t, Study, smallSpec+"policies: [immediate, best-window, planner]")
	for i, trial := range trials {
		m, months := trial.Metrics, trial.Tables["monthly"]
		if i > 0 && m["objective"] >= trials[i-1].Metrics["objective"] {
			t.Errorf("%s does not beat %s", trial.Policy, trials[i-1].Policy)
		}
		if !slices.Equal(months["month"].Texts, []string{"2025-05", "2025-06"}) {
			t.Fatalf("the months are %v", months["month"].Texts)
		}
		sum := func(column string) float64 { return months[column].Floats[0] + months[column].Floats[1] }
		near(t, "objective", m["objective"], m["cost"]+0.1*m["emissions_kg"])
		near(t, "cost", sum("cost"), m["cost"])
		near(t, "saved_kg", sum("shifting_saved_kg")+sum("battery_saved_kg"), trials[0].Metrics["emissions_kg"]-m["emissions_kg"])
		near(t, "saved_cost", sum("saved_cost"), trials[0].Metrics["cost"]-m["cost"])
		if i == 0 {
			bare := studytest.Run(t, Study, smallSpec+"policies: immediate", "params.battery.kwh=0")[0]
			near(t, "the plain battery's saving", sum("plain_battery_saved_kg"), bare.Metrics["emissions_kg"]-m["emissions_kg"])
		}
	}
	near(t, "best-window's battery_saving", trials[1].Metrics["battery_saving"], 0)
}

const taskHeader = "id,arrival,deadline,work_s,kind,nodes,interruptible\n"

// onRecord is a task of the day before, without which the first day's tasks would not be put off.
const onRecord = "old,2025-06-01 00:00,2025-06-01 00:00,0,tolerant,1,true\n"

// handSpec is a site of nodes of 1 kW, whose power costs 0.1 from 02:00 to 06:00, and else 0.3.
func handSpec(t *testing.T, tasks string) string {
	return fmt.Sprintf(`
study: carbon
inputs:
  tasks: %s
  price: [{from: "02:00", to: "06:00", price: 0.1}, {price: 0.3}]
policies: [immediate, best-window, planner]
params: {start: 2025-06-02, objective: cost, site: {nodes: 2, max_w: 1000}}
`, write(t, taskHeader+tasks))
}

func TestBillsWorkedByHand(t *testing.T) {
	const task = "a,2025-06-02 00:00,2025-06-02 12:00,7200,tolerant,1,false\n"
	for name, c := range map[string]struct {
		tasks string
		sets  []string
		costs [3]float64
	}{
		"a task moves to the cheap hours": {task, nil, [3]float64{0.6, 0.2, 0.2}},
		"a scheduled task starts early":   {"a,2025-06-02 12:00,2025-06-02 15:00,10800,scheduled,2,true\n", nil, [3]float64{1.8, 1, 1}},
		"work after the period is billed": {"a,2025-06-02 23:00,2025-06-03 01:00,7200,tolerant,1,true\n", nil, [3]float64{0.6, 0.6, 0.6}},
		// 4 kWh go in at 0.1, and 3.24 come out in place of 0.3.
		"a battery buys low": {"", []string{"inputs.base_load=1000", "params.battery={kwh: 10, kw: 1, efficiency: 0.81}"}, [3]float64{6.4, 6.4, 6.4 + 0.4 - 0.972}},
		// The site is paid for 24 kWh, and lets its own 48 go.
		"negative prices curtail": {"", []string{"inputs.base_load=1000", "inputs.solar=2000", "inputs.price=-0.1", "inputs.export_price=-0.1"}, [3]float64{-2.4, -2.4, -2.4}},
		"a surplus is exported":   {"", []string{"inputs.base_load=1000", "inputs.solar=2000", "inputs.export_price=0.05"}, [3]float64{-1.2, -1.2, -1.2}},
	} {
		t.Run(name, func(t *testing.T) {
			spec := handSpec(t, onRecord+c.tasks+"z,2025-06-02 00:00,2025-06-02 00:00,0,tolerant,1,true\n")
			if slices.Contains(c.sets, "inputs.price=-0.1") {
				spec = strings.Replace(spec, "price: [", "carbon: 1 # [", 1)
			}
			for i, trial := range studytest.Run(t, Study, spec, c.sets...) {
				near(t, trial.Policy+"'s cost", trial.Metrics["cost"], c.costs[i])
				near(t, "the bound", trial.Metrics["objective_bound"], c.costs[2])
			}
		})
	}
}

func TestThePlannerSpreadsLoadUnderADemandCharge(t *testing.T) {
	needSolver(t)
	spec := handSpec(t, onRecord+"a,2025-06-02 00:00,2025-06-03 00:00,21600,scheduled,2,true\n")
	trials := studytest.Run(t, Study, spec, "params.demand_charge=10")
	near(t, "immediate's cost", trials[0].Metrics["cost"], 4*0.3+8*0.1+2*10)
	near(t, "the planner's peak", trials[2].Metrics["peak_import_kw"], 0.5)
}

func TestLateTasksGetImmediatesEnd(t *testing.T) {
	spec := handSpec(t, onRecord+"a,2025-06-02 00:00,2025-06-02 01:00,3600,tolerant,2,true\nb,2025-06-02 00:00,2025-06-02 01:30,3600,tolerant,2,true\n")
	for _, trial := range studytest.Run(t, Study, spec) {
		near(t, "late_tasks", trial.Metrics["late_tasks"], 1)
		near(t, "cost", trial.Metrics["cost"], 1.2) // b may not wait for the cheap hours
		near(t, "the bound", trial.Metrics["objective_bound"], 1.2)
	}
}

func TestRoomIsKeptForArrivals(t *testing.T) {
	var list strings.Builder
	for date := 1; date <= 4; date++ { // urgent work fills the site in the cheap hours, when the other is due
		fmt.Fprintf(&list, "urgent%d,2025-06-%02[1]d 02:00,,14400,sensitive,2,true\nbatch%[1]d,2025-06-%02[1]d 12:00,2025-06-%02d 06:00,7200,tolerant,1,true\n", date, date+1)
	}
	for _, trial := range studytest.Run(t, Study, handSpec(t, list.String()), "params.days=3") {
		near(t, "late_tasks", trial.Metrics["late_tasks"], 0)
	}
}

func TestNothingIsPutOffUntilADayIsOnRecord(t *testing.T) {
	spec := handSpec(t, "a,2025-06-02 00:00,2025-06-02 12:00,7200,tolerant,2,true\nb,2025-06-02 02:00,,36000,sensitive,1,true\n")
	for _, trial := range studytest.Run(t, Study, spec) {
		near(t, trial.Policy+"'s late_tasks", trial.Metrics["late_tasks"], 0)
		near(t, trial.Policy+"'s mean_delay_s", trial.Metrics["mean_delay_s"], 0)
	}
}

func TestTheBaselineDoesNotRefillItsBatteryFromTheGrid(t *testing.T) {
	needSolver(t)
	cost := func(battery string) float64 {
		return studytest.Run(t, Study, fmt.Sprintf(`
study: carbon
inputs: {tasks: %s, solar: {generate: {start: 2025-05-25, days: 12, step: 1h, capacity_w: 2000}}, price: 0.2, base_load: 600}
policies: immediate
params: {start: 2025-06-02, days: 2, objective: cost, demand_charge: 10, battery: %s}
`, write(t, taskHeader+onRecord), battery))[0].Metrics["cost"]
	}
	if with, without := cost("{kwh: 20, initial: 1}"), cost("{kwh: 0}"); with > without+1e-9 {
		t.Errorf("a full battery raises the cost from %v to %v", without, with)
	}
}

func TestAStepThatPassesThePeriodsEndIsNoted(t *testing.T) {
	for step, want := range map[string]bool{"1h": false, "2h": true} {
		outcome, err := studytest.Try(t.Context(), Study, handSpec(t, onRecord), 1,
			"params.timezone=Europe/Berlin", "params.start=2025-10-26", "params.step="+step)
		must(t, err)
		if notes := fmt.Sprint(outcome.Notes); strings.Contains(notes, "the bill runs 1h past its end") != want {
			t.Errorf("in steps of %s, the notes are %s", step, notes)
		}
	}
}

func TestAFineStepIsNotedUnlessItWasChosen(t *testing.T) {
	for step, want := range map[time.Duration]bool{0: true, time.Minute: false} {
		series, notes := sitetest.RandomWorld(rng.New(1, t.Name())).Inputs, ""
		series[site.Solar].Step = time.Minute
		setup{Step: step}.site(&series, func(format string, _ ...any) { notes += format })
		if strings.Contains(notes, "makes planner slow") != want {
			t.Errorf("with a params.step of %v, the notes are %q", step, notes)
		}
	}
}

func TestClockChanges(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	spec := strings.Replace(handSpec(t, "z,2025-06-02 00:00,2025-06-02 00:00,0,tolerant,1,true\n"), `"02:00", to: "06:00", price: 0.1`, `"17:00", to: "18:00", price: 1.3`, 1)
	for date, hours := range map[string]float64{"2025-03-30": 23, "2025-10-26": 25} {
		for _, trial := range studytest.Run(t, Study, spec, "params.timezone=Europe/Berlin", "params.start="+date, "inputs.base_load=1000") {
			near(t, "import_kwh", trial.Metrics["import_kwh"], hours)
			near(t, "cost", trial.Metrics["cost"], 0.3*hours+1)
			power := trial.Tables["power"]
			if peak := time.UnixMicro(power["timestamp"].Ints[slices.Index(power["price"].Floats, 1.3)]).In(berlin); peak.Hour() != 17 {
				t.Errorf("the peak price begins at %v", peak)
			}
		}
	}
}

func TestStepsDoNotChangeEnergy(t *testing.T) {
	trials := studytest.Run(t, Study, smallSpec+"policies: immediate\nsweep: {params.step: [10m, 30m, 1h]}", "params.battery.kwh=0", "inputs.base_load=0",
		"inputs.tasks.generate.slack=0s", "params.objective=carbon")
	net := func(i int) float64 {
		power, sum := trials[i].Tables["power"], 0.0
		for _, watts := range power["load_w"].Floats {
			sum += watts * trials[i].Point["params.step"].(float64)
		}
		return sum
	}
	near(t, "energy in steps of 30m", net(1), net(0))
	near(t, "energy in steps of 1h", net(2), net(0))
	if math.IsNaN(net(0)) || net(0) == 0 {
		t.Error("there is no load")
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for set, want := range map[string]string{
		"params.site.nodes=2":     "needs 3 nodes, and params.site.nodes is 2",
		"params.start=2025-06-03": "when the last task is due; choose a period that ends sooner, such as params.start: 2025-06-02",
		"params.start=2024-06-03": "year option",
		"params.objective=money":  "expected carbon, cost, or a carbon price",
		"params.timezone=Mars":    "params.timezone",
		`inputs.export_price=[{from: "06:00", to: "22:00", price: 1}]`: "no row holds at 00:00",
		`inputs.export_price=[{from: 6pm, price: 1}]`:                  "a time of day such as 17:00",
	} {
		studytest.WantInvalid(t, want, Study, smallSpec+"policies: immediate", set)
	}
}

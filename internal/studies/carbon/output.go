package carbon

import (
	"iter"
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
)

type metrics struct {
	Emissions       float64 `col:"emissions_kg" doc:"CO2 of the imports" better:"lower"`
	Cost            float64 `col:"cost" doc:"imports, less exports, plus the demand charge" better:"lower"`
	Objective       float64 `col:"objective" doc:"what params.objective names, in kg or money, plus late_charge" better:"lower" bound:"objective_bound"`
	Bound           float64 `col:"objective_bound" doc:"objective that no schedule within the due times can pass, even with the true future"`
	Saving          float64 `col:"saving" doc:"immediate's objective less this one" better:"higher"`
	ShiftingSaving  float64 `col:"shifting_saving" doc:"part of the saving that the tasks' times give, with immediate's battery rule"`
	BatterySaving   float64 `col:"battery_saving" doc:"part of the saving that the control of the battery gives"`
	ShareOfBound    float64 `col:"share_of_bound" doc:"saving as a share of what the bound allows; null if that is nothing" better:"higher"`
	Import          float64 `col:"import_kwh" doc:"energy from the grid"`
	Export          float64 `col:"export_kwh" doc:"energy to the grid"`
	Curtailed       float64 `col:"curtailed_kwh" doc:"solar energy that was let go"`
	Peak            float64 `col:"peak_import_kw" doc:"highest mean import of a step" better:"lower"`
	SelfConsumption float64 `col:"self_consumption" doc:"share of the solar energy that the site used or stored; null with no sun" better:"higher"`
	Cycles          float64 `col:"battery_cycles" doc:"energy drawn from the battery, in capacities; 0 with no battery"`
	MeanDelay       float64 `col:"mean_delay_s" doc:"mean time by which a task ends after its arrival plus its work; an early one counts as 0" better:"lower"`
	Tasks           int     `col:"tasks" doc:"tasks that arrive in the period"`
	LateTasks       int     `col:"late_tasks" doc:"tasks that end after their own deadlines" better:"lower"`
	PastDue         int     `col:"past_due_tasks" doc:"those of them that also end later than under immediate, which params.max_late limits" better:"lower"`
	MeanLateness    float64 `col:"mean_lateness_s" doc:"mean time by which those end past due; 0 with none" better:"lower"`
	MaxLateness     float64 `col:"max_lateness_s" doc:"longest time by which a task ends past due" better:"lower"`
	LateCharge      float64 `col:"late_charge" doc:"what brings the work done past due up to the bill's highest price; it is in objective and saving" better:"lower"`
	P95Delay        float64 `col:"p95_delay_s" doc:"delay that 95% of the tasks do not pass" better:"lower"`
	MaxDelay        float64 `col:"max_delay_s" doc:"longest delay of a task" better:"lower"`
	Pauses          int     `col:"pauses" doc:"times that a task stops with work left" better:"lower"`
}

// comparison holds a schedule's account beside those that explain its saving. Each
// differs from the one before in one thing.
type comparison struct {
	bare      *site.Account // tasks on arrival, and no battery
	immediate *site.Account // and a battery that stores surplus
	shifted   *site.Account // and the policy's times for the tasks
	actual    *site.Account // and the policy's control of the battery
}

func compare(in *site.Instance, outcome *site.Outcome) comparison {
	var baseline []site.Run
	for i, t := range in.Tasks {
		for _, s := range t.Baseline {
			baseline = append(baseline, site.Run{Task: int32(i), Start: s.Start, End: s.End})
		}
	}
	onArrival := in.BusyNodes(baseline)
	return comparison{
		bare:      in.Meter(in.Truth, onArrival, make([]site.KW, len(in.Truth))),
		immediate: in.Meter(in.Truth, onArrival, in.SelfConsumingPowers(onArrival)),
		shifted:   in.Meter(in.Truth, outcome.BusyNodes, in.SelfConsumingPowers(outcome.BusyNodes)),
		actual:    outcome.Account,
	}
}

// These are shares of a bill. A saving below billRounding is the noise of its sums, and a possible
// saving below boundRounding that of the solver.
const billRounding, boundRounding = 1e-11, 1e-6

// saving returns what one account saves against another over some steps.
func saving(own, other *site.Account, from, to int) site.Bill {
	bill := own.Bill(from, to)
	saved := other.Bill(from, to).Minus(bill)
	if math.Abs(saved.Kg) < billRounding*math.Abs(bill.Kg) {
		saved.Kg = 0
	}
	if math.Abs(saved.Money) < billRounding*math.Abs(bill.Money) {
		saved.Money = 0
	}
	return saved
}

func measure(in *site.Instance, outcome *site.Outcome, c comparison, bound float64) metrics {
	whole, w, steps := outcome.Total(), in.Weights, len(in.Truth)
	m := metrics{
		Emissions: whole.Kg, Cost: whole.Money, Objective: w.Of(whole) + outcome.Late.Charge, Bound: bound, Peak: float64(outcome.Peak), Tasks: len(in.Tasks),
		Saving: w.Of(saving(c.actual, c.immediate, 0, steps)) - outcome.Late.Charge, LateCharge: outcome.Late.Charge, ShareOfBound: math.NaN(),
		ShiftingSaving: w.Of(saving(c.shifted, c.immediate, 0, steps)), BatterySaving: w.Of(saving(c.actual, c.shifted, 0, steps)),
	}
	if allowed := w.Of(c.immediate.Total()) - bound; allowed > boundRounding*(math.Abs(bound)+1) {
		m.ShareOfBound = m.Saving / allowed
	}
	sun := 0.0
	for k, step := range outcome.Flows {
		sun += in.Truth[k][site.Solar] * in.StepHours()
		m.Import += float64(step.Imported.Over(in.StepHours()))
		m.Export += float64(step.Exported.Over(in.StepHours()))
		m.Curtailed += float64(step.Curtailed.Over(in.StepHours()))
		if step.Battery < 0 {
			m.Cycles -= float64(step.Battery.Over(in.StepHours())) / in.Battery.OneWay / float64(in.Battery.Capacity)
		}
	}
	m.SelfConsumption = max(0, sun-m.Export-m.Curtailed) / sun
	m.measureWaiting(in, outcome)
	return m
}

type scheduleRow struct {
	Task  string    `col:"task_id" doc:"task's ID"`
	Start time.Time `col:"start" doc:"start of the stretch"`
	End   time.Time `col:"end" doc:"end of the stretch"`
	Nodes int       `col:"nodes" doc:"nodes that it holds"`
}

type powerRow struct {
	Time        time.Time `col:"timestamp" doc:"start of the step"`
	Load        float64   `col:"load_w" doc:"draw of the site"`
	Solar       float64   `col:"solar_w" doc:"power that the panels could give"`
	Curtailed   float64   `col:"curtailed_w" doc:"part of it that was let go"`
	Import      float64   `col:"import_w" doc:"power from the grid"`
	Export      float64   `col:"export_w" doc:"power to the grid"`
	Charge      float64   `col:"charge_w" doc:"power into the battery"`
	Discharge   float64   `col:"discharge_w" doc:"power out of the battery"`
	Stored      float64   `col:"battery_kwh" doc:"energy stored at the step's end"`
	Carbon      float64   `col:"carbon_g_per_kwh" doc:"carbon intensity of the grid"`
	Price       float64   `col:"price" doc:"price of imports, per kWh"`
	ExportPrice float64   `col:"export_price" doc:"price of exports, per kWh"`
	Busy        float64   `col:"busy_nodes" doc:"mean number of busy nodes"`
}

type monthRow struct {
	Month           string  `col:"month" doc:"month in the site's zone, as 2025-06; what is billed after the period counts in its last"`
	Emissions       float64 `col:"emissions_kg" doc:"CO2 of the imports"`
	Cost            float64 `col:"cost" doc:"cost, with the demand charge spread evenly over time"`
	Saving          float64 `col:"saving" doc:"objective saved against immediate"`
	SavedKg         float64 `col:"saved_kg" doc:"CO2 saved against immediate"`
	ShiftingKg      float64 `col:"shifting_saved_kg" doc:"part of saved_kg that the tasks' times give"`
	BatteryKg       float64 `col:"battery_saved_kg" doc:"part of saved_kg that the control of the battery gives"`
	PlainBatteryKg  float64 `col:"plain_battery_saved_kg" doc:"CO2 that immediate saves by having the battery; not in saved_kg"`
	SavedCost       float64 `col:"saved_cost" doc:"money saved against immediate"`
	ShiftingCost    float64 `col:"shifting_saved_cost" doc:"part of saved_cost that the tasks' times give"`
	BatteryCost     float64 `col:"battery_saved_cost" doc:"part of saved_cost that the control of the battery gives"`
	PlainBatteryPay float64 `col:"plain_battery_saved_cost" doc:"money that immediate saves by having the battery; not in saved_cost"`
}

var (
	scheduleTable = study.NewTable[scheduleRow]("schedule", "A row per unbroken stretch of a task.")
	powerTable    = study.NewTable[powerRow]("power", "Mean power in each step of the bill.")
	monthlyTable  = study.NewTable[monthRow]("monthly", "Each month's bill, and where its saving comes from.")
)

func scheduleRows(in *site.Instance, outcome *site.Outcome) iter.Seq[scheduleRow] {
	return func(yield func(scheduleRow) bool) {
		for _, r := range outcome.Runs {
			if !yield(scheduleRow{in.IDs[r.Task], in.Time(r.Start), in.Time(r.End), in.Tasks[r.Task].Nodes}) {
				return
			}
		}
		for i, t := range in.Tasks {
			if t.Work == 0 && !yield(scheduleRow{in.IDs[i], in.Time(t.Arrival), in.Time(t.Arrival), t.Nodes}) {
				return
			}
		}
	}
}

func powerRows(in *site.Instance, outcome *site.Outcome) []powerRow {
	rows := make([]powerRow, len(outcome.Flows))
	for k, step := range outcome.Flows {
		c := in.Truth[k]
		rows[k] = powerRow{
			in.StepTime(k), step.Load.Watts(), site.KW(c[site.Solar]).Watts(), step.Curtailed.Watts(), step.Imported.Watts(), step.Exported.Watts(),
			max(0, step.Battery).Watts(), max(0, -step.Battery).Watts(), float64(outcome.Stored[k]), c[site.Intensity], c[site.ImportPrice], c[site.ExportPrice], outcome.BusyNodes[k],
		}
	}
	return rows
}

func monthRows(in *site.Instance, c comparison) (rows []monthRow) {
	monthOf := func(k int) time.Time { return in.Time(min(in.StepStart(k), in.PeriodEnd-1)) }
	for from, to := 0, 0; from < len(in.Truth); from = to {
		for to < len(in.Truth) && monthOf(to).Month() == monthOf(from).Month() {
			to++
		}
		own, plain := c.actual.Bill(from, to), saving(c.immediate, c.bare, from, to)
		shifting, control := saving(c.shifted, c.immediate, from, to), saving(c.actual, c.shifted, from, to)
		saved := shifting.Plus(control)
		rows = append(rows, monthRow{
			monthOf(from).Format("2006-01"), own.Kg, own.Money, in.Weights.Of(saved),
			saved.Kg, shifting.Kg, control.Kg, plain.Kg, saved.Money, shifting.Money, control.Money, plain.Money,
		})
	}
	return rows
}

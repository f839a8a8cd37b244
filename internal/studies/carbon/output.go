package carbon

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/study"
)

type metrics struct {
	Emissions       float64 `col:"emissions_kg" doc:"CO2 of the imports" better:"lower"`
	Cost            float64 `col:"cost" doc:"imports, less exports, plus the demand charge" better:"lower"`
	Objective       float64 `col:"objective" doc:"what params.objective names: kg, or money" better:"lower" bound:"objective_bound"`
	Bound           float64 `col:"objective_bound" doc:"objective that no policy can pass: the linear program with the true future"`
	Saving          float64 `col:"saving" doc:"immediate's objective less this one" better:"higher"`
	ShiftingSaving  float64 `col:"shifting_saving" doc:"part of the saving that the tasks' times give, with immediate's battery rule"`
	BatterySaving   float64 `col:"battery_saving" doc:"rest of the saving, which the control of the battery gives"`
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
}

// comparison holds a schedule's account beside those that explain its saving. Each
// differs from the one before in one thing.
type comparison struct {
	bare      *account // tasks on arrival, and no battery
	immediate *account // and a battery that stores surplus
	shifted   *account // and the policy's times for the tasks
	actual    *account // and the policy's control of the battery
}

func compare(in *instance, f *findings) comparison {
	var slots []run
	for i, t := range in.tasks {
		for _, s := range t.slot {
			slots = append(slots, run{int32(i), s.Start, s.End})
		}
	}
	onArrival := busyNodes(in, slots)
	return comparison{
		in.settleAll(in.truth, onArrival, make([]float64, len(in.truth))), selfConsuming(in, onArrival), selfConsuming(in, f.busy), f.account,
	}
}

// selfConsuming settles some busy nodes with the battery of immediate.
func selfConsuming(in *instance, busy []float64) *account {
	rule, powers := selfConsumer{site: &in.site}, make([]float64, len(busy))
	m := &moment{stored: in.battery.initial}
	for k, c := range in.truth {
		load := in.load(c, busy[k])
		m.present = c
		kw, _ := rule.charge(m, load)
		powers[k] = in.battery.limit(kw, m.stored, load, in.hours())
		m.stored = in.battery.after(m.stored, powers[k], in.hours())
	}
	return in.settleAll(in.truth, busy, powers)
}

// less returns what one account saves against another over some steps, without the noise of rounding.
func (a *account) less(other *account, from, to int) bill {
	mine, theirs := a.bill(from, to), other.bill(from, to)
	saved := theirs.minus(mine)
	if math.Abs(saved.kg) < 1e-11*math.Abs(mine.kg) {
		saved.kg = 0
	}
	if math.Abs(saved.money) < 1e-11*math.Abs(mine.money) {
		saved.money = 0
	}
	return saved
}

func measure(in *instance, f *findings, c comparison, bound float64) metrics {
	whole, w, steps := f.whole(), in.weights, len(in.truth)
	m := metrics{
		Emissions: whole.kg, Cost: whole.money, Objective: w.of(whole), Bound: bound, Peak: f.peak, Tasks: len(in.tasks),
		Saving: w.of(c.actual.less(c.immediate, 0, steps)), ShareOfBound: math.NaN(),
		ShiftingSaving: w.of(c.shifted.less(c.immediate, 0, steps)), BatterySaving: w.of(c.actual.less(c.shifted, 0, steps)),
	}
	if allowed := w.of(c.immediate.whole()) - bound; allowed > 1e-6*(math.Abs(bound)+1) {
		m.ShareOfBound = m.Saving / allowed
	}
	sun := 0.0
	for k, step := range f.flows {
		sun += in.truth[k][solar] * in.hours()
		m.Import += step.imported * in.hours()
		m.Export += step.exported * in.hours()
		m.Curtailed += step.curtailed * in.hours()
		if step.battery < 0 {
			m.Cycles -= step.battery * in.hours() / in.battery.oneWay / in.battery.kwh
		}
	}
	m.SelfConsumption = max(0, sun-m.Export-m.Curtailed) / sun
	for i, t := range in.tasks {
		m.MeanDelay += max(0, f.ends[i]-t.arrival-t.work).Seconds()
		if f.ends[i] > t.deadline {
			m.LateTasks++
		}
	}
	m.MeanDelay /= float64(len(in.tasks))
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

func scheduleRows(in *instance, f *findings) []scheduleRow {
	rows := make([]scheduleRow, 0, len(f.runs))
	for _, r := range f.runs {
		rows = append(rows, scheduleRow{in.ids[r.Task], in.time(r.Start), in.time(r.End), in.tasks[r.Task].nodes})
	}
	for i, t := range in.tasks {
		if t.work == 0 {
			rows = append(rows, scheduleRow{in.ids[i], in.time(t.arrival), in.time(t.arrival), t.nodes})
		}
	}
	return rows
}

func powerRows(in *instance, f *findings) []powerRow {
	rows := make([]powerRow, len(f.flows))
	for k, step := range f.flows {
		c := in.truth[k]
		rows[k] = powerRow{
			in.time(in.edge(k)), 1000 * step.load, 1000 * c[solar], 1000 * step.curtailed, 1000 * step.imported, 1000 * step.exported,
			1000 * max(0, step.battery), 1000 * max(0, -step.battery), f.stored[k], c[intensity], c[importPrice], c[exportPrice], f.busy[k],
		}
	}
	return rows
}

func monthRows(in *instance, c comparison) (rows []monthRow) {
	monthOf := func(k int) time.Time { return in.time(min(in.edge(k), in.periodEnd-1)) }
	for from, to := 0, 0; from < len(in.truth); from = to {
		for to < len(in.truth) && monthOf(to).Month() == monthOf(from).Month() {
			to++
		}
		own, plain := c.actual.bill(from, to), c.immediate.less(c.bare, from, to)
		shifting, control := c.shifted.less(c.immediate, from, to), c.actual.less(c.shifted, from, to)
		saved := shifting.plus(control)
		rows = append(rows, monthRow{
			monthOf(from).Format("2006-01"), own.kg, own.money, in.weights.of(saved),
			saved.kg, shifting.kg, control.kg, plain.kg, saved.money, shifting.money, control.money, plain.money,
		})
	}
	return rows
}

package carbon

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/study"
)

// The messages of an outside policy. Times are seconds from the period's start.
type (
	startQuestion struct {
		PeriodStart  string                `json:"period_start"`
		Period       float64               `json:"period_s"`
		Step         float64               `json:"step_s"`
		Nodes        int                   `json:"nodes"`
		IdleW        float64               `json:"site_idle_w"`
		NodeW        float64               `json:"busy_node_w"`
		Battery      batteryMessage        `json:"battery"`
		DemandCharge float64               `json:"demand_charge"`
		PerKg        float64               `json:"objective_per_kg"`
		PerCost      float64               `json:"objective_per_cost"`
		Earlier      []taskMessage         `json:"earlier_tasks"`
		Past         map[string][]*float64 `json:"past"`
	}
	startAnswer struct {
		Outlook int `json:"outlook_steps"`
	}
	batteryMessage struct {
		KWh     float64 `json:"kwh"`
		MaxW    float64 `json:"max_w"`
		OneWay  float64 `json:"one_way_efficiency"`
		Initial float64 `json:"initial_kwh"`
	}
	taskMessage struct {
		ID            string   `json:"id,omitempty"`
		Arrival       float64  `json:"arrival_s"`
		Release       float64  `json:"earliest_start_s"`
		Deadline      float64  `json:"deadline_s"`
		Due           float64  `json:"due_s"`
		Work          float64  `json:"work_s"`
		Nodes         int      `json:"nodes"`
		Scheduled     bool     `json:"scheduled"`
		Interruptible bool     `json:"interruptible"`
		Slot          *float64 `json:"immediate_start_s,omitempty"`
	}
	stepMessage struct {
		SolarW      float64 `json:"solar_w"`
		BaseW       float64 `json:"base_load_w"`
		Carbon      float64 `json:"carbon_g_per_kwh"`
		Price       float64 `json:"price"`
		ExportPrice float64 `json:"export_price"`
	}
	stateMessage struct {
		Now     float64     `json:"now_s"`
		Step    int         `json:"step"`
		End     float64     `json:"bill_end_s"`
		Present stepMessage `json:"present"`
		Stored  float64     `json:"battery_kwh"`
		PeakW   float64     `json:"peak_import_w"`
	}
	tasksQuestion struct {
		stateMessage
		Tasks   []taskMessage `json:"tasks"`
		Outlook []stepMessage `json:"outlook,omitempty"`
	}
	tasksAnswer struct {
		Cancel bool `json:"cancel"`
		Runs   []struct {
			ID    string  `json:"id"`
			Start float64 `json:"start_s"`
			End   float64 `json:"end_s"`
		} `json:"runs"`
	}
	batteryQuestion struct {
		stateMessage
		LoadW float64 `json:"load_w"`
	}
	batteryAnswer struct {
		ChargeW *float64 `json:"charge_w"`
	}
)

// outside is a program as a policy.
type outside struct {
	env     *study.Env
	program *study.Program
	ids     []string
	told    map[string]int32
	outlook int
}

// startOutside tells a program of its setting.
func startOutside(env *study.Env, program *study.Program, in *instance) (policy, error) {
	b := in.battery
	question := startQuestion{
		in.period.Start.Format(time.RFC3339), in.periodEnd.Seconds(), in.step.Seconds(), in.nodes, 1000 * in.idleKW, 1000 * in.nodeKW,
		batteryMessage{b.kwh, 1000 * b.kw, b.oneWay, b.initial}, in.demandCharge, in.weights.kg, in.weights.money, []taskMessage{}, describePast(in),
	}
	for _, t := range in.earlier {
		question.Earlier = append(question.Earlier, describeTask("", t))
	}
	var answer startAnswer
	if err := env.Ask(program, "start", question, &answer); err != nil {
		return nil, err
	}
	if most := in.stepsTo(week); answer.Outlook < 0 || answer.Outlook > most {
		return nil, fmt.Errorf("outlook_steps is %d, and must be from 0 to a week, which is %d", answer.Outlook, most)
	}
	return &outside{env, program, in.ids, map[string]int32{}, answer.Outlook}, nil
}

func describeTask(id string, t task) taskMessage {
	message := taskMessage{
		id, t.arrival.Seconds(), t.release.Seconds(), t.deadline.Seconds(), t.due.Seconds(), t.work.Seconds(), t.nodes, t.scheduled, t.interruptible, nil,
	}
	if len(t.slot) > 0 {
		message.Slot = new(t.slot[0].Start.Seconds())
	}
	return message
}

func describeStep(c conditions) stepMessage {
	return stepMessage{1000 * c[solar], 1000 * c[baseLoad], c[intensity], c[importPrice], c[exportPrice]}
}

// describePast lists each series up to the period's start, with null for what is unknown.
func describePast(in *instance) map[string][]*float64 {
	past := map[string][]*float64{}
	for q, name := range [quantities]string{"solar_w", "base_load_w", "carbon_g_per_kwh", "price", "export_price"} {
		past[name] = make([]*float64, in.record.origin)
		for k, c := range in.record.past() {
			if !math.IsNaN(c[q]) {
				past[name][k] = new(c[q] * perUnit[q])
			}
		}
	}
	return past
}

func describeState(m *moment) stateMessage {
	return stateMessage{m.now.Seconds(), m.step, m.end.Seconds(), describeStep(m.present), m.stored, 1000 * m.peak}
}

func (p *outside) decide(m *moment) (orders, error) {
	question := tasksQuestion{stateMessage: describeState(m), Tasks: []taskMessage{}}
	for _, n := range m.news {
		p.told[p.ids[n.index]], question.Tasks = n.index, append(question.Tasks, describeTask(p.ids[n.index], n.task))
	}
	for _, c := range m.expect(p.outlook) {
		question.Outlook = append(question.Outlook, describeStep(c))
	}
	var answer tasksAnswer
	if err := p.env.Ask(p.program, "tasks", question, &answer); err != nil {
		return orders{}, err
	}
	o := orders{cancel: answer.Cancel}
	for _, r := range answer.Runs {
		index, known := p.told[r.ID]
		switch {
		case !known:
			return o, study.Infeasible("the program books task %q at %g s, and has been told of no such task", r.ID, question.Now)
		case r.Start < 0 || r.End < r.Start || r.End > 2*maxBill.Seconds() || fromSeconds(r.Start) < m.now:
			return o, study.Infeasible("at %g s the program books task %q from %g s to %g s, which is not a stretch of the future", question.Now, r.ID, r.Start, r.End)
		case fromSeconds(r.End) > fromSeconds(r.Start):
			o.runs = append(o.runs, run{index, fromSeconds(r.Start), fromSeconds(r.End)})
		}
	}
	return o, nil
}

func (p *outside) charge(m *moment, load float64) (float64, error) {
	var answer batteryAnswer
	if err := p.env.Ask(p.program, "battery", batteryQuestion{describeState(m), 1000 * load}, &answer); err != nil {
		return 0, err
	}
	if answer.ChargeW == nil {
		return 0, errors.New(`the answer to "battery" must be such as {"charge_w": 0}`)
	}
	return *answer.ChargeW / 1000, nil
}

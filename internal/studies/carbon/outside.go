package carbon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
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
	stateMessage struct {
		Now     float64              `json:"now_s"`
		Step    int                  `json:"step"`
		End     float64              `json:"bill_end_s"`
		Present sitespec.StepMessage `json:"present"`
		Stored  float64              `json:"battery_kwh"`
		PeakW   float64              `json:"peak_import_w"`
	}
	tasksQuestion struct {
		stateMessage
		Tasks   []taskMessage          `json:"tasks"`
		Outlook []sitespec.StepMessage `json:"outlook,omitempty"`
		Edits   study.Edits            `json:"edits,omitempty"`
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

// longestOutlook turns a mistyped outlook_steps into an error before it exhausts the memory.
const longestOutlook = 366 * site.Day

// outside is a program as a policy.
type outside struct {
	env     *study.Env
	program *study.Program
	ids     []string
	told    map[string]int32
	outlook int
	// kept is the outlook as the program has it, or nil if each question sends the whole.
	kept     *study.Window[sitespec.StepMessage]
	keptStep int
}

// startOutside tells a program of its setting.
func startOutside(env *study.Env, program *study.Program, in *site.Instance) (site.Policy, error) {
	b := in.Battery
	question := startQuestion{
		in.Period.Start.Format(time.RFC3339), in.PeriodEnd.Seconds(), in.Step.Seconds(), in.Nodes, in.IdlePower.Watts(), in.NodePower.Watts(),
		batteryMessage{float64(b.Capacity), b.MaxPower.Watts(), b.OneWay, float64(b.Initial)}, in.DemandCharge, in.Weights.Kg, in.Weights.Money, []taskMessage{}, sitespec.DescribePast(&in.Record),
	}
	for _, t := range in.Earlier {
		question.Earlier = append(question.Earlier, describeTask("", t))
	}
	var answer startAnswer
	if err := env.Ask(program, "start", question, &answer); err != nil {
		return nil, err
	}
	if most := max(in.StepsTo(longestOutlook), in.StepsTo(in.PeriodEnd)); answer.Outlook < 0 || answer.Outlook > most {
		return nil, fmt.Errorf("outlook_steps is %d, and must be from 0 to %d, which is a year or the period if that is longer", answer.Outlook, most)
	}
	p := &outside{env: env, program: program, ids: in.IDs, told: map[string]int32{}, outlook: answer.Outlook, keptStep: -1}
	edits, err := env.WantsEdits(program)
	if edits {
		p.kept = new(study.Window[sitespec.StepMessage])
	}
	return p, err
}

func describeTask(id string, t site.Task) taskMessage {
	message := taskMessage{
		id, t.Arrival.Seconds(), t.Release.Seconds(), t.Deadline.Seconds(), t.Due.Seconds(), t.Work.Seconds(), t.Nodes, t.Scheduled, t.Interruptible, nil,
	}
	if len(t.Baseline) > 0 {
		message.Slot = new(t.Baseline[0].Start.Seconds())
	}
	return message
}

func describeState(o site.Observation) stateMessage {
	return stateMessage{o.Now.Seconds(), o.Step, o.BillEnd.Seconds(), sitespec.DescribeStep(o.Present), float64(o.Stored), o.Peak.Watts()}
}

func (p *outside) describeOutlook(o site.Observation) []sitespec.StepMessage {
	steps := make([]sitespec.StepMessage, 0, p.outlook)
	for _, c := range o.Outlook.Expect(p.outlook) {
		steps = append(steps, sitespec.DescribeStep(c))
	}
	return steps
}

// Decide implements site.Policy.
func (p *outside) Decide(_ context.Context, o site.Observation) (site.Orders, error) {
	question := tasksQuestion{stateMessage: describeState(o), Tasks: []taskMessage{}}
	for _, n := range o.News {
		p.told[p.ids[n.Index]] = n.Index
		question.Tasks = append(question.Tasks, describeTask(p.ids[n.Index], n.Task))
	}
	switch {
	case p.kept == nil:
		question.Outlook = p.describeOutlook(o)
	case o.Step == p.keptStep: // the outlook changes only from one step to the next
		question.Edits = study.Edits{"outlook": study.NoEdits}
	default:
		question.Edits, p.keptStep = study.Edits{"outlook": p.kept.Slide(o.Step, p.describeOutlook(o))}, o.Step
	}
	var answer tasksAnswer
	if err := p.env.Ask(p.program, "tasks", question, &answer); err != nil {
		return site.Orders{}, err
	}
	orders := site.Orders{Cancel: answer.Cancel}
	for _, r := range answer.Runs {
		index, known := p.told[r.ID]
		switch {
		case !known:
			return orders, study.Infeasible("the program books task %q at %g s, and has been told of no such task", r.ID, question.Now)
		case r.Start < 0 || r.End < r.Start || r.End > 2*site.MaxBill.Seconds() || site.FromSeconds(r.Start) < o.Now:
			return orders, study.Infeasible("at %g s the program books task %q from %g s to %g s, which is not a stretch of the future", question.Now, r.ID, r.Start, r.End)
		case site.FromSeconds(r.End) > site.FromSeconds(r.Start):
			orders.Runs = append(orders.Runs, site.Run{Task: index, Start: site.FromSeconds(r.Start), End: site.FromSeconds(r.End)})
		}
	}
	return orders, nil
}

// Charge implements site.Policy.
func (p *outside) Charge(o site.Observation, load site.KW) (site.KW, error) {
	var answer batteryAnswer
	if err := p.env.Ask(p.program, "battery", batteryQuestion{describeState(o), load.Watts()}, &answer); err != nil {
		return 0, err
	}
	if answer.ChargeW == nil {
		return 0, errors.New(`the answer to "battery" must be such as {"charge_w": 0}`)
	}
	return site.FromWatts(*answer.ChargeW), nil
}

package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/batch/policy"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/study"
)

// The messages of an outside policy. Times are seconds from the period's start.
type (
	startQuestion struct {
		PeriodStart  string                `json:"period_start"`
		Step         float64               `json:"step_s"`
		Nodes        int                   `json:"nodes"`
		GPUs         int                   `json:"gpus"`
		IdleW        float64               `json:"site_idle_w"`
		MaxDelay     float64               `json:"max_delay_s"`
		WaitingPrice *float64              `json:"waiting_price"`
		PerKg        float64               `json:"objective_per_kg"`
		PerCost      float64               `json:"objective_per_cost"`
		Past         map[string][]*float64 `json:"past"`
	}
	startAnswer struct {
		Outlook int `json:"outlook_steps"`
	}
	jobMessage struct {
		ID     string   `json:"id"`
		User   string   `json:"user"`
		Nodes  float64  `json:"nodes"`
		GPUs   int      `json:"gpus"`
		Watts  float64  `json:"power_w"`
		Limit  *float64 `json:"limit_s"`
		Ready  float64  `json:"ready_s"`
		Latest float64  `json:"latest_s"`
		Start  *float64 `json:"start_s,omitempty"`
		End    *float64 `json:"end_s,omitempty"`
	}
	// jobsQuestion holds only what has changed since the last one.
	jobsQuestion struct {
		Now       float64                `json:"now_s"`
		Step      int                    `json:"step"`
		Submitted []jobMessage           `json:"submitted"`
		Started   []jobMessage           `json:"started"`
		Finished  []jobMessage           `json:"finished"`
		Present   *sitespec.StepMessage  `json:"present,omitempty"`
		Outlook   []sitespec.StepMessage `json:"outlook,omitempty"`
		Edits     study.Edits            `json:"edits,omitempty"`
	}
	jobsAnswer struct {
		Defer []struct {
			ID       string   `json:"id"`
			Earliest *float64 `json:"earliest_s"`
		} `json:"defer"`
	}
)

// longestOutlook turns a mistyped outlook_steps into an error before it exhausts the memory.
const longestOutlook = 366 * site.Day

// outside is a program as a policy.
type outside struct {
	env        *study.Env
	program    *study.Program
	cluster    *batch.Cluster
	simulation *batch.Simulation
	outlook    int
	kept       *keptLists // nil unless the program asked for edits

	step, started int   // as far as it has been told
	fault         error // of the program, as against an order that breaks the rules
}

func runOutside(env *study.Env, program *study.Program, s policy.Settings, scenario *batch.Scenario, outlook batch.Outlook) (batch.Schedule, error) {
	question := startQuestion{
		s.Origin.Format(time.RFC3339), s.Step.Seconds(), s.Nodes, s.GPUs, s.IdlePower.Watts(), s.MaxDelay.Seconds(), s.WaitingPrice,
		s.Weights.Kg, s.Weights.Money, sitespec.DescribePast(&scenario.Record),
	}
	var answer startAnswer
	if err := env.Ask(program, "start", question, &answer); err != nil {
		return batch.Schedule{}, err
	}
	if most := s.StepsTo(longestOutlook); answer.Outlook < 0 || answer.Outlook > most {
		return batch.Schedule{}, fmt.Errorf("outlook_steps is %d, and must be from 0 to a year, which is %d", answer.Outlook, most)
	}
	p := &outside{env: env, program: program, cluster: &scenario.Cluster, outlook: answer.Outlook, step: -1}
	edits, err := env.WantsEdits(program)
	if err != nil {
		return batch.Schedule{}, err
	}
	if edits {
		p.kept = new(keptLists)
	}
	if p.simulation, err = batch.NewSimulation(scenario, outlook, p); err != nil {
		return batch.Schedule{}, err
	}
	schedule, err := p.simulation.Run(env.Context(), func(done, total int) error {
		env.Progress(done, total)
		return nil
	})
	if err != nil {
		return schedule, cmp.Or(p.fault, env.Context().Err(), study.Infeasible("%v", err))
	}
	return schedule, nil
}

func (p *outside) describe(j batch.Job) jobMessage {
	c := p.cluster
	message := jobMessage{
		ID: j.ID, User: j.User, Nodes: c.NodesOf(j.Size), GPUs: j.GPUs, Watts: c.Power(j.Size).Watts(), Ready: j.Ready().Seconds(), Latest: c.LastEligible(&j).Seconds(),
	}
	if j.Limit > 0 {
		message.Limit = new(j.Limit.Seconds())
	}
	return message
}

func (p *outside) news(o batch.Observation) jobsQuestion {
	q := jobsQuestion{Now: o.Now.Seconds(), Step: p.cluster.StepAt(o.Now), Submitted: []jobMessage{}, Started: []jobMessage{}, Finished: []jobMessage{}}
	for _, j := range o.Arrived {
		q.Submitted = append(q.Submitted, p.describe(j.Job))
	}
	for _, j := range p.simulation.StartedAfter(p.started) {
		message := p.describe(j.Job)
		message.Start = new(j.Start.Seconds())
		q.Started = append(q.Started, message)
	}
	p.started += len(q.Started)
	for _, j := range o.Finished {
		message := p.describe(j.Job)
		message.Start, message.End, message.Watts = new(j.Start.Seconds()), new(j.End.Seconds()), cmp.Or(j.Power.Watts(), message.Watts)
		q.Finished = append(q.Finished, message)
	}
	// After the series end, the program keeps what it last knew.
	if q.Step != p.step && !slices.ContainsFunc(o.Present[:], math.IsNaN) {
		p.step, q.Present = q.Step, new(sitespec.DescribeStep(o.Present))
		for _, c := range o.Outlook.Expect(p.outlook) {
			q.Outlook = append(q.Outlook, sitespec.DescribeStep(c))
		}
	}
	if p.kept != nil {
		q.Edits, q.Outlook = p.kept.edits(q), nil
	}
	return q
}

// keptLists are the jobs that wait, in the order of their submission, those that run, in
// the order of their starts, and the outlook.
type keptLists struct {
	waiting, running study.Roster[string, jobMessage]
	outlook          study.Window[sitespec.StepMessage]
}

func (k *keptLists) edits(q jobsQuestion) study.Edits {
	for _, j := range q.Submitted {
		k.waiting.Join(j.ID, j)
	}
	for _, j := range q.Started {
		k.waiting.Leave(j.ID)
		k.running.Join(j.ID, j)
	}
	for _, j := range q.Finished {
		k.running.Leave(j.ID)
	}
	edits := study.Edits{"waiting": k.waiting.Edits(), "running": k.running.Edits(), "outlook": study.NoEdits}
	if q.Present != nil {
		edits["outlook"] = k.outlook.Slide(q.Step, q.Outlook)
	}
	return edits
}

// Decide implements batch.Policy.
func (p *outside) Decide(_ context.Context, o batch.Observation) ([]batch.Order, error) {
	var answer jobsAnswer
	if p.fault = p.env.Ask(p.program, "jobs", p.news(o), &answer); p.fault != nil {
		return nil, p.fault
	}
	var orders []batch.Order
	for _, d := range answer.Defer {
		if d.Earliest == nil {
			p.fault = fmt.Errorf("the deferral of job %q has no earliest_s", d.ID)
			return nil, p.fault
		}
		orders = append(orders, batch.Order{Job: d.ID, Earliest: site.FromSeconds(max(0, min(*d.Earliest, 2*site.MaxBill.Seconds())))})
	}
	return orders, nil
}

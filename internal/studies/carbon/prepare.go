package carbon

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// setup holds the parameters that make an instance.
type setup struct {
	Site                       siteParams
	Battery                    batteryParams
	DemandCharge, MaxLate      float64
	Objective                  sitespec.Objective
	Step, ForwardWindow, Slack time.Duration
}

func (p *params) setup() setup {
	return setup{p.Site, p.Battery, p.DemandCharge, p.MaxLate, p.Objective, p.Step, p.ForwardWindow, p.Slack}
}

type instanceArgs struct {
	Period  study.Ref[tasks.Period]
	Sources sitespec.Sources
	Fees    sitespec.Fees
	Tasks   study.Ref[datasets.Tasks]
	Setup   setup
}

var instanceStage = study.NewStage(study.Prepare, "carbon.instance", 1, func(env *study.Env, a instanceArgs) (*site.Instance, error) {
	series, source := a.Sources.Load(env), a.Tasks.Get(env)
	a.Fees.AddTo(series)
	in := site.NewInstance(a.Setup.site(series, env.Note), a.Period.Get(env), source, a.Setup.Slack)
	in.MaxLate = a.Setup.MaxLate
	list := in.Period.Arriving(source, a.Setup.Slack, env.Caveat)
	if source.FromLog {
		env.Note("this study takes a log's run times as known in advance, which flatters the saving; the cluster study (starter init cluster) is made for logs")
	}
	if source.Generator == nil {
		warnOfWaits(source.Between(in.Period.Start, in.Period.End, nil), env.Caveat)
	}
	if err := in.Admit(list, a.Setup.ForwardWindow, env.Note); err != nil {
		return nil, err
	}
	explainLittleShifting(in, env.Caveat)
	if err := in.Join(series); err != nil {
		return nil, err
	}
	if over := in.StepStart(len(in.Truth)) - in.PeriodEnd; in.PeriodEnd%in.Step != 0 && len(in.Truth) == in.StepsTo(in.PeriodEnd) {
		env.Note("steps of %s do not divide the period, so the bill runs %s past its end; a params.step that divides it avoids that",
			param.FormatDuration(in.Step), param.FormatDuration(over))
	}
	err := in.FillGaps(series, env.Note)
	exportsPayMore := func(c site.Conditions) bool { return c[site.Solar] > 0 && in.ExportValue(c) > max(0, in.ImportCost(c)) }
	if slices.ContainsFunc(in.Truth, exportsPayMore) {
		env.Note("at times exports earn more than imports cost; a site cannot do both at once, but the bound partly can, so it is looser there")
	}
	return in, err
})

// slowStep is the step below which the planner is slow enough to warn of.
const slowStep = 5 * time.Minute

// site returns the site that the parameters describe, and notes those that look like mistakes.
func (s setup) site(series *site.Inputs, note site.Noter) site.Site {
	nodes, step := s.Site, cmp.Or(s.Step, series.FinestStep())
	if s.Step == 0 && step < slowStep {
		note("the series are joined on steps of %s, which makes planner slow; params.step: 15m is far quicker", param.FormatDuration(step))
	}
	s.Objective.NoteMistakes(series, s.DemandCharge, note)
	return site.Site{
		Nodes: nodes.Nodes, IdlePower: site.FromWatts(nodes.PUE * nodes.IdleW * float64(nodes.Nodes)), NodePower: site.FromWatts(nodes.PUE * (nodes.MaxW - nodes.IdleW)),
		Battery: s.Battery.battery(), DemandCharge: s.DemandCharge, Weights: s.Objective.Weights(), Step: step,
	}
}

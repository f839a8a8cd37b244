package rightsize

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

const (
	mainServer     = "job"
	defaultTimeout = 30 * 24 * time.Hour
	// surfaceSide is the most sizes of one resource at which a policy's model is recorded.
	surfaceSide = 16
)

// phaseLoop repeats probe, fit, resize and run, as a cloud.Stepper. For a modelled
// phase it also plays the world, of which the policy gets only a view.
type phaseLoop struct {
	Instance instance
	Policy   string
	Knobs    knobs
	// AtOnce caps the probes that run together.
	AtOnce int
}

func newPhaseLoop(t trial) phaseLoop {
	l := phaseLoop{Instance: newInstance(t.Params), Policy: t.Policy.Builtin, Knobs: policies.Named(t.Policy.Builtin).reads(t), AtOnce: t.Params.Probes}
	if t.Params.live() {
		l.AtOnce = t.Params.OpenStack.MaxServers
	}
	return l
}

// progress is the loop's state between steps.
type progress struct {
	// Past holds each finished phase's schedule, encoded, so that a step does not pay for them.
	Past     []string
	Schedule schedule
	Doing    cloud.Verb
	Phase    int
	NowS     float64
	Size     amounts
	Server   string
	Asked    []amounts // the probes under way
	Probes   []probe   // of this phase
	Started  int       // probes, over all phases
}

// Step implements cloud.Stepper.
func (l *phaseLoop) Step(state []byte, seen []cloud.Observation) (cloud.Turn, error) {
	var p progress
	if state != nil {
		if err := codec.Decode(state, &p); err != nil {
			return cloud.Turn{}, err
		}
		if want := max(1, len(p.Asked)); len(seen) != want {
			return cloud.Turn{}, fmt.Errorf("%d actions gave %d observations", want, len(seen))
		}
		l.observe(&p, seen)
	}
	actions, err := l.next(&p)
	if len(actions) > 0 {
		p.Doing = actions[0].Verb
	}
	return cloud.Turn{State: codec.Append(nil, &p, nil), Actions: actions, Next: l.afterwards(&p)}, err
}

// spend bills the job's own server.
func (p *progress) spend(kind string, seconds float64, use amounts) {
	p.Schedule.Steps = append(p.Schedule.Steps, step{kind, p.Phase, p.Size, p.NowS, p.NowS + seconds, use, p.Server, ""})
	p.NowS += seconds
}

func (l *phaseLoop) observe(p *progress, seen []cloud.Observation) {
	in, first := &l.Instance, seen[0]
	switch p.Doing {
	case cloud.Create:
		p.Size, p.Server = amountsOf(first.Size), first.ServerID
		if in.real() {
			p.spend(stepSetup, first.EndS, amounts{})
		} else if in.SetupS > 0 {
			p.spend(stepSetup, in.SetupS, amounts{})
		}
	case cloud.Probe:
		l.observeProbes(p, seen)
	case cloud.Resize:
		// The smallest flavor that fits may be the one that the server has.
		if size := amountsOf(first.Size); size != p.Size {
			p.Size = size
			p.spend(stepResize, first.EndS, amounts{})
		}
	case cloud.Run:
		if in.real() {
			p.spend(stepRun, first.EndS, measured(first.Usage, p.Size))
			p.Schedule.Steps[len(p.Schedule.Steps)-1].Context = first.Context
		} else {
			p.spend(stepRun, in.Phases[p.Phase].seconds(p.Size), amounts{})
		}
		p.Past = append(p.Past, string(codec.Append(nil, &p.Schedule, nil)))
		p.Phase, p.Probes, p.Schedule = p.Phase+1, nil, schedule{}
	}
}

func (l *phaseLoop) observeProbes(p *progress, seen []cloud.Observation) {
	in := &l.Instance
	var steps []step
	pause := 0.0
	for i, o := range seen {
		size := amountsOf(o.Size)
		use := measured(o.Usage, size)
		if !in.real() {
			o.StartS = float64(i/l.AtOnce) * in.ProbeS
			o.EndS = o.StartS + in.ProbeS
			use = l.reading(p, size)
		}
		steps = append(steps, step{stepProbe, p.Phase, size, p.NowS + o.StartS, p.NowS + o.EndS, use, o.ServerID, ""})
		p.Probes = append(p.Probes, probe{p.Asked[i], size, use})
		pause = max(pause, o.EndS)
	}
	p.spend(stepPause, pause, amounts{})
	p.Schedule.Steps, p.Asked = append(p.Schedule.Steps, steps...), nil
}

// reading is what the next probe of a modelled phase sees.
func (l *phaseLoop) reading(p *progress, size amounts) amounts {
	random := rng.New(l.Knobs.Seed, fmt.Sprint("noise of probe ", len(p.Probes), " of phase ", p.Phase))
	use := l.Instance.Phases[p.Phase].utilisation(size)
	for r := range use {
		use[r] = min(max(use[r]*(1+l.Knobs.Noise*random.NormFloat64()), 0), 1)
	}
	return use
}

func measured(usage cloud.Usage, size amounts) amounts {
	if usage.WallS <= 0 {
		return amounts{}
	}
	return amounts{min(1, usage.CPUS/usage.WallS/size[cpu]), min(1, usage.PeakMemoryGB/size[memory])}
}

func (l *phaseLoop) next(p *progress) ([]cloud.Action, error) {
	in := &l.Instance
	switch {
	case p.Doing == "":
		return []cloud.Action{{Verb: cloud.Create, Server: mainServer, Size: in.Start.size(), Label: "the job's server"}}, nil
	case p.Phase == len(in.Phases):
		return nil, nil
	case p.Doing == cloud.Resize:
		return l.run(p), nil
	}
	d, err := policies.Named(l.Policy).decide(l.view(p))
	if err != nil {
		return nil, fmt.Errorf("choosing the size of %s: %w", in.name(p.Phase), err)
	}
	if len(d.probes) > 0 {
		return l.probe(p, d.probes), nil
	}
	p.Schedule.Surfaces = append(p.Schedule.Surfaces, surface(in.Goal, d))
	if d.size == p.Size {
		return l.run(p), nil
	}
	return []cloud.Action{{Verb: cloud.Resize, Server: mainServer, Size: d.size.size(), Label: "the job's server, for " + in.name(p.Phase)}}, nil
}

func (l *phaseLoop) view(p *progress) view {
	in := &l.Instance
	v := view{l.Knobs, in.Goal, p.Phase, p.Size, math.Inf(1), in.Probes, in.ProbeS, in.ResizeS, p.Probes}
	if work := in.Phases[p.Phase].WorkS; work != nil {
		v.workS = *work
	}
	return v
}

func (l *phaseLoop) probe(p *progress, sizes []amounts) (actions []cloud.Action) {
	var work *cloud.Work
	if phase := l.Instance.Phases[p.Phase]; phase.real() {
		work = &cloud.Work{Command: phase.Command, Limit: time.Duration(l.Instance.ProbeS * float64(time.Second))}
		if len(phase.ProbeCommand) > 0 {
			work.Command = phase.ProbeCommand
		}
	}
	p.Asked = sizes
	for i, size := range sizes {
		p.Started++
		label := fmt.Sprintf("probe %d of %s", len(p.Probes)+i+1, l.Instance.name(p.Phase))
		actions = append(actions, cloud.Action{Verb: cloud.Probe, Server: fmt.Sprint("probe-", p.Started), Size: size.size(), Work: work, Label: label})
	}
	return actions
}

func (l *phaseLoop) run(p *progress) []cloud.Action {
	action := cloud.Action{Verb: cloud.Run, Server: mainServer, Label: l.Instance.name(p.Phase)}
	if phase := l.Instance.Phases[p.Phase]; phase.real() {
		action.Work = &cloud.Work{Command: phase.Command, Limit: defaultTimeout}
		if phase.Timeout != nil {
			action.Work.Limit = *phase.Timeout
		}
	}
	return []cloud.Action{action}
}

// afterwards describes the step that follows the actions under way.
func (l *phaseLoop) afterwards(p *progress) string {
	in := &l.Instance
	switch {
	case p.Phase == len(in.Phases):
		return ""
	case p.Doing == cloud.Create:
		return "Choose the size of " + in.name(0)
	case p.Doing == cloud.Probe:
		return "Fit the probes of " + in.name(p.Phase)
	case p.Doing == cloud.Resize:
		return "Start " + in.name(p.Phase)
	case p.Phase+1 < len(in.Phases):
		return "Finish " + in.name(p.Phase) + ", and choose the size of " + in.name(p.Phase+1)
	}
	return "Finish " + in.name(p.Phase)
}

// surface records a policy's model on a grid of whole sizes.
func surface(g goal, d decision) (points []prediction) {
	if d.expect == nil {
		return nil
	}
	var sides [2][]float64
	for r := range sides {
		steps := min(g.Max[r]-g.Min[r], surfaceSide-1)
		for i := 0.0; i <= steps; i++ {
			sides[r] = append(sides[r], g.Min[r]+math.Round(i*(g.Max[r]-g.Min[r])/max(1, steps)))
		}
	}
	for _, vcpus := range sides[cpu] {
		for _, memoryGB := range sides[memory] {
			point := prediction{Size: amounts{vcpus, memoryGB}}
			for r := range point.Use {
				point.Use[r], point.SD[r] = d.expect(r, point.Size)
			}
			points = append(points, point)
		}
	}
	return points
}

func scheduleOf(state []byte) (schedule, error) {
	var p progress
	var all schedule
	err := codec.Decode(state, &p)
	for _, encoded := range p.Past {
		var phase schedule
		err = errors.Join(err, codec.Decode([]byte(encoded), &phase))
		all.Steps, all.Surfaces = append(all.Steps, phase.Steps...), append(all.Surfaces, phase.Surfaces...)
	}
	return all, err
}

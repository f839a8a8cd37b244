package dag

import (
	"cmp"
	"errors"
	"slices"

	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/internal/base/param"
)

type inputs struct {
	Dags dags.Source `param:"dags,required" doc:"the workflows, all ready at time 0"`
}

type params struct {
	Power        powerParams `param:"power" doc:"a preset's name, or figures that replace the preset's"`
	Idle         string      `param:"idle" default:"makespan" oneof:"makespan|span" doc:"when a used processor is on: until the makespan, or from its first start to its last end"`
	Slack        float64     `param:"slack" default:"0" min:"0" max:"10000" doc:"the deadline is traditional's makespan times 1 + slack"`
	Bandwidth    float64     `param:"bandwidth" default:"125e6" min:"0.001" unit:"B/s" doc:"speed of a link, for formats that give bytes"`
	HardDeadline bool        `param:"hard_deadline" default:"false" doc:"hold every policy to the deadline, programs too"`
	Processors   *int        `param:"processors" min:"1" unset:"as many as traditional uses" doc:"processors that heft may use"`
	EadusJ       *float64    `param:"eadus_threshold_j" unit:"J" unset:"tuned to the instance" doc:"most energy that a copy may add in eadus and ead-pro"`
	TebusW       *float64    `param:"tebus_threshold_w" unit:"W" unset:"tuned to the instance" doc:"most energy per second saved that a copy may add in tebus"`
	MergeNodes   int         `param:"merge_nodes" default:"2000" min:"0" doc:"nodes of branch and bound per batch of DAGs, after the greedy merging of meo and mes"`
	SearchRounds int         `param:"search_rounds" default:"3" min:"0" max:"1000000" doc:"rounds of annealing per batch of 1,000 tasks in search; small batches get more, and very large ones fewer"`
}

type powerParams struct {
	Preset string   `param:"preset,short" default:"server" oneof:"server|phone" doc:"source of the figures that are not given"`
	IdleW  *float64 `param:"idle_w" min:"0" max:"1e12" unit:"W" unset:"the preset's" doc:"power of a processor that is on and runs nothing"`
	LinkW  *float64 `param:"link_w" min:"0" max:"1e12" unit:"W" unset:"the preset's" doc:"power of one transfer"`
	Levels []level  `param:"levels" unset:"the preset's" doc:"frequency levels in any order, one of them at speed 1"`
}

type level struct {
	Speed float64 `param:"speed,required" min:"0.001" max:"1" doc:"share of full speed" json:"speed"`
	Watts float64 `param:"watts,required" min:"0" max:"1e12" unit:"W" doc:"whole power of a processor that runs at this speed" json:"watts"`
}

// Validate checks that the levels give one power for each speed up to full speed.
func (p powerParams) Validate() error {
	levels := p.resolve().Levels
	var problems []error
	if len(levels) == 0 || levels[len(levels)-1].Speed != 1 {
		problems = append(problems, param.Errorf("levels", "one level must have speed 1, at which run times are stated"))
	}
	for i := 1; i < len(levels); i++ {
		if levels[i].Speed == levels[i-1].Speed {
			problems = append(problems, param.Errorf("levels", "speed %g is given twice", levels[i].Speed))
		}
	}
	return errors.Join(problems...)
}

func (p powerParams) resolve() power {
	preset := presets[p.Preset]
	resolved := power{*cmp.Or(p.IdleW, &preset.IdleW), *cmp.Or(p.LinkW, &preset.LinkW), preset.Levels}
	if p.Levels != nil {
		resolved.Levels = slices.SortedFunc(slices.Values(p.Levels), func(a, b level) int { return cmp.Compare(a.Speed, b.Speed) })
	}
	return resolved
}

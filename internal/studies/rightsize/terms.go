package rightsize

import (
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

func (p *params) terms() study.Terms {
	terms := study.Terms{
		Objective: []string{"duration_s"}, Meaning: "the whole job's time, with its probes and resizes",
		Units: map[string]string{"vcpu_s": "vCPU·s", "run_vcpu_s": "vCPU·s"},
		Price: []string{"vcpu_s", "memory_gb_s"}, Tie: study.NearTie, Chance: "the probes and their noise",
	}
	if !p.live() {
		terms.Defaults = []study.Default{{Key: "params.resize_time", Value: param.FormatDuration(p.ResizeTime)}}
	}
	return terms
}

package rightsize

import "time"

// slice is the paper's unit of time.
const slice = 180 * time.Second

// presets take the sizes that the paper chose as the needs, and its times as the work.
var presets = map[string][]phase{
	"case-1": {modelled(3, 7, 42), modelled(4, 7, 66)},
	"case-2": {modelled(2, 7, 23), modelled(3, 5, 38), modelled(1, 8, 25), modelled(4, 6, 64)},
}

func modelled(vcpus, memoryGB, slices float64) phase {
	return phase{Need: &need{vcpus, memoryGB}, WorkS: new(slices * slice.Seconds())}
}

func newInstance(p *params) instance {
	in := instance{
		Phases: p.Phases, Start: p.StartSize.amounts(), Goal: goal{p.MinSize.amounts(), p.MaxSize.amounts(), p.Weights},
		Probes: p.Probes, ProbeS: p.ProbeTime.Seconds(), ResizeS: p.ResizeTime.Seconds(), Live: p.live(),
	}
	if len(in.Phases) == 0 {
		in.Phases, in.SetupS = presets["case-1"], 4*slice.Seconds()
	}
	if p.Preset != nil {
		in.Phases = presets[*p.Preset]
	}
	if p.Setup != nil {
		in.SetupS = p.Setup.Seconds()
	}
	return in
}

package rightsize

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/cloud"
)

type inputs struct {
	Context param.Files `param:"context" doc:"files that a real job's context folder starts with"`
}

type params struct {
	Preset *string        `param:"preset" oneof:"case-1|case-2" unset:"case-1, unless phases is given" doc:"one of the paper's two jobs"`
	Phases []phase        `param:"phases" doc:"the job's phases, in order"`
	Setup  *time.Duration `param:"setup" min:"0" unset:"12m in a preset, else 0" doc:"time that a modelled job first spends at the starting size"`
	Noise  float64        `param:"noise" default:"0.02" min:"0" max:"1" doc:"relative standard deviation of a probe's readings"`

	MinSize   size    `param:"min_size" default:"{vcpus: 1, memory_gb: 2}" doc:"smallest size that a policy may ask for"`
	MaxSize   size    `param:"max_size" default:"{vcpus: 6, memory_gb: 12}" doc:"largest size that a policy may ask for"`
	StartSize size    `param:"start_size" default:"{vcpus: 3, memory_gb: 6}" doc:"size at which the job starts"`
	Weights   weights `param:"weights" doc:"weights in the objective"`

	Probes     int            `param:"probes" default:"8" min:"1" max:"100" doc:"probes before each phase; adaptive takes at most half as many"`
	ProbeTime  time.Duration  `param:"probe_time" default:"60s" above:"0" doc:"length of a probe"`
	ResizeTime time.Duration  `param:"resize_time" default:"30s" min:"0" doc:"length of a simulated resize, and what adaptive expects of a real one"`
	Kriging    krigingParams  `param:"kriging" doc:"settings of the kriging policy"`
	Adaptive   adaptiveParams `param:"adaptive" doc:"settings of the adaptive policy"`

	Cloud     string     `param:"cloud" default:"simulated" oneof:"simulated|openstack" doc:"where the servers are"`
	OpenStack cloud.Site `param:"openstack" doc:"the real cloud"`
}

type size struct {
	VCPUs    int `param:"vcpus" min:"1" max:"1024" doc:"virtual CPUs"`
	MemoryGB int `param:"memory_gb" min:"1" max:"16384" unit:"GB" doc:"memory"`
}

func (s size) amounts() amounts { return amounts{float64(s.VCPUs), float64(s.MemoryGB)} }

type need struct {
	VCPUs    float64 `param:"vcpus,required" min:"0.001" max:"1e6" doc:"virtual CPUs that the phase can use"`
	MemoryGB float64 `param:"memory_gb,required" min:"0.001" max:"1e6" unit:"GB" doc:"memory that the phase can use"`
}

type phase struct {
	Name         string         `param:"name" doc:"name in the results; by default phase-N"`
	Need         *need          `param:"need" unset:"a real phase" doc:"what a modelled phase can use"`
	WorkS        *float64       `param:"work_s" above:"0" max:"1e9" unit:"s" unset:"a real phase counts as long" doc:"length when the need is met; for a real phase, an estimate"`
	Serial       float64        `param:"serial" default:"0" min:"0" max:"1" doc:"share of a modelled phase that cannot use a second vCPU (Amdahl's law)"`
	MemoryGrowth float64        `param:"memory_growth" default:"0" min:"0" max:"1" doc:"share of the memory beyond its need that a modelled phase fills to no gain"`
	Command      []string       `param:"command,single" doc:"program and arguments of a real phase, run with no shell in the context folder"`
	ProbeCommand []string       `param:"probe_command,single" doc:"what a probe runs; by default the command"`
	Timeout      *time.Duration `param:"timeout" above:"0" unset:"30 days" doc:"time after which a real phase fails"`
}

type weights struct {
	VCPUs    float64 `param:"vcpus" default:"1" min:"0" max:"1e6" doc:"weight of the CPU's terms"`
	Memory   float64 `param:"memory" default:"1" min:"0" max:"1e6" doc:"weight of the memory's terms"`
	Used     float64 `param:"used" default:"1" min:"0" max:"1e6" doc:"weight of what is really used, as a share of the largest size"`
	Unwasted float64 `param:"unwasted" default:"1" min:"0" max:"1e6" doc:"weight of the utilisation"`
}

type krigingParams struct {
	Trend  string `param:"trend" default:"constant" oneof:"constant|linear|quadratic" doc:"the model's trend; lowered if the probes do not determine it"`
	Starts int    `param:"starts" default:"8" min:"1" max:"1000" doc:"starting points of the SQP search"`
}

type adaptiveParams struct {
	Tolerance float64 `param:"tolerance" default:"0.003" min:"0" max:"1" doc:"expected regret below which probing stops"`
}

func (p phase) real() bool { return len(p.Command) > 0 }

func (p *phase) Validate() error {
	switch {
	case p.real() && (p.Need != nil || p.Serial > 0 || p.MemoryGrowth > 0):
		return param.Errorf("command", "a real phase has no need, serial or memory_growth: its use is measured")
	case p.real() && p.Command[0] == "":
		return param.Errorf("command", "the program's name is empty")
	case p.real():
		return nil
	case len(p.ProbeCommand) > 0 || p.Timeout != nil:
		return errors.New("probe_command and timeout belong to a real phase, which needs a command")
	case p.Need == nil || p.WorkS == nil:
		return errors.New("a phase needs either need and work_s, or a command")
	}
	return nil
}

func (w *weights) Validate() error {
	if (w.VCPUs+w.Memory)*(w.Used+w.Unwasted) == 0 {
		return errors.New("the objective is zero: give weight to vcpus or memory, and to used or unwasted")
	}
	return nil
}

func (p *params) Validate() error {
	return errors.Join(p.validateSizes(), p.validatePhases(), p.validateCloud())
}

func (p *params) validateSizes() error {
	var problems []error
	low, high, start := p.MinSize.amounts(), p.MaxSize.amounts(), p.StartSize.amounts()
	for r, key := range [...]string{"vcpus", "memory_gb"} {
		if low[r] > high[r] {
			problems = append(problems, param.Errorf("min_size."+key, "%g is above max_size, %g", low[r], high[r]))
		} else if start[r] < low[r] || start[r] > high[r] {
			problems = append(problems, param.Errorf("start_size."+key, "%g is not between min_size and max_size, %g and %g", start[r], low[r], high[r]))
		}
	}
	return errors.Join(problems...)
}

func (p *params) validatePhases() error {
	if p.Preset != nil && len(p.Phases) > 0 {
		return param.Errorf("preset", "give a preset or phases, not both")
	}
	var problems []error
	taken := map[string]bool{}
	for i, phase := range p.Phases {
		key, name := fmt.Sprint("phases.", i), phaseName(phase, i)
		if taken[name] {
			problems = append(problems, param.Errorf(key+".name", "an earlier phase is also named %q", name))
		}
		taken[name] = true
		if phase.real() != p.real() {
			problems = append(problems, param.Errorf(key, "a job's phases are all modelled or all real"))
		}
	}
	if p.real() && p.Setup != nil && *p.Setup > 0 {
		problems = append(problems, param.Errorf("setup", "a real job's set-up is measured; leave this out"))
	}
	return errors.Join(problems...)
}

func (p *params) validateCloud() error {
	switch site := p.OpenStack; {
	case p.real() && !p.live():
		return param.Errorf("cloud", "a phase with a command needs real servers: set cloud to openstack")
	case p.live() && site.Image == "":
		return param.Errorf("openstack.image", "name the image that the servers boot")
	case p.live() && site.Network == "":
		return param.Errorf("openstack.network", "name a network, or write none or auto")
	case p.real() && !strings.HasPrefix(site.Guest.Program, "/"):
		return param.Errorf("openstack.guest.program", "must be an absolute path in the image")
	}
	return nil
}

func (p *params) live() bool { return p.Cloud == "openstack" }
func (p *params) real() bool { return len(p.Phases) > 0 && p.Phases[0].real() }

func phaseName(p phase, index int) string {
	if p.Name == "" {
		return fmt.Sprint("phase-", index+1)
	}
	return p.Name
}

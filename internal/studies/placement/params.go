package placement

import (
	"time"

	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/base/param"
)

type inputs struct {
	Load vms.Source `param:"load,required" doc:"what each VM needs over time"`
}

// The predictors.
const (
	learned = "learned"
	oracle  = "oracle"
)

type params struct {
	Timing    timing       `param:",inline"`
	Predictor string       `param:"predictor" default:"learned" oneof:"learned|oracle|last" doc:"what policies are told of a round's needs: the models' prediction, the truth, or the round before"`
	Hosts     []hostGroup  `param:"hosts,single" default:"{count: 20}" doc:"a group of equal hosts, or a list of groups; hosts are numbered from 0 in this order"`
	Prices    prices       `param:",inline"`
	MinGrant  float64      `param:"min_grant" default:"0" min:"0" max:"1" doc:"share of its predicted need that a VM must get where there is room"`
	Lambda    float64      `param:"lambda" default:"0.3" min:"0" max:"1" doc:"lambda-rr: share of the running hosts' CPUs beyond which one more is turned on"`
	Search    searchParams `param:"search" doc:"the search policy, which also gives milp its start"`
	MILP      milpParams   `param:"milp" doc:"the milp policy"`
}

type timing struct {
	Round         time.Duration `param:"round" default:"1h" min:"1s" doc:"time between placements"`
	TrainFraction float64       `param:"train_fraction" default:"0.2" min:"0" below:"1" doc:"share of the time, from the start, that trains the models and is not scheduled"`
}

type prices struct {
	VM        float64 `param:"vm_price" default:"0.17" min:"0" max:"1e9" unit:"per VM-hour" doc:"what a VM pays at an SLA of 1"`
	Energy    float64 `param:"energy_price" default:"0.09" min:"0" max:"1e9" unit:"per kWh" doc:"price of energy"`
	Migration float64 `param:"migration_cost" default:"0" min:"0" max:"1e9" unit:"per migration" doc:"cost of a VM changing host between rounds"`
	Alpha     float64 `param:"alpha" default:"1" min:"0" max:"1000" doc:"how fast the SLA falls: it is 0 at 1 + 1/alpha times the agreed response time"`
}

// maxHosts keeps a long list of groups from filling the memory.
const maxHosts = 1_000_000

type hostGroup struct {
	Name       string          `param:"name" unset:"none" doc:"the group's name in the hosts table"`
	Count      int             `param:"count" default:"20" min:"1" max:"100000" doc:"number of hosts"`
	CPUs       int             `param:"cpus" default:"4" min:"1" max:"4096" doc:"CPUs of each host"`
	BaseW      float64         `param:"base_w" default:"252" min:"0" max:"1e7" unit:"W" doc:"power of a host that has any VM"`
	CPUW       float64         `param:"cpu_w" default:"16.4" min:"0" max:"1e7" unit:"W" doc:"further power per active CPU"`
	PowerCurve *vms.PowerCurve `param:"power_curve" unset:"none" doc:"measured power by load, which replaces base_w and cpu_w"`
	MemoryGB   *float64        `param:"memory_gb" above:"0" unit:"GB" unset:"no limit" doc:"memory of each host"`
}

type searchParams struct {
	Steps    int  `param:"steps" default:"10" min:"0" max:"1000000" doc:"how often, on average, each VM's moves are examined in a round"`
	Headroom bool `param:"headroom" default:"true" doc:"whether to allow for the predictor's error"`
}

type milpParams struct {
	Nodes    int     `param:"nodes" default:"500" min:"1" doc:"limit on the branch-and-bound nodes of a round"`
	Gap      float64 `param:"gap" default:"0.0001" min:"0" max:"1" doc:"proved relative gap at which a round stops early"`
	Segments int     `param:"segments" default:"16" min:"1" max:"256" doc:"straight pieces of each VM's SLA curve"`
}

// Validate checks the rules that span parameters.
func (p params) Validate() error {
	if len(p.Hosts) == 0 {
		return param.Errorf("hosts", "the list has no group of hosts")
	}
	hosts := 0
	for _, group := range p.Hosts {
		hosts += group.Count
	}
	if hosts > maxHosts {
		return param.Errorf("hosts", "the groups have %d hosts in all, and the limit is %d", hosts, maxHosts)
	}
	if p.Timing.TrainFraction == 0 && p.Predictor != oracle {
		return param.Errorf("train_fraction", "must be above 0, since the predictor %s needs a past; only oracle does not", p.Predictor)
	}
	return nil
}

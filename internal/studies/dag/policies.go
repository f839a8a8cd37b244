package dag

import "github.com/wattflow/wattflow/internal/study"

// builtin is a policy, with the parameters that it reads. Its stage is given
// no others, so that sweeping those reuses its schedules.
type builtin struct {
	solve func(*problem, knobs) *network
	reads reads
	// punctual says that the referee rejects a schedule that misses the deadline.
	punctual bool
}

type reads uint8

const (
	readsSetting reads = 1 << iota
	readsProcessors
	readsEadus
	readsTebus
	readsMerge
	readsSearch
	readsAll = 1<<iota - 1
)

var policies = study.Policies[builtin]{
	{Name: "traditional", Summary: "the reference: a processor per linear cluster of each DAG, at full speed", Use: builtin{traditional, 0, true}},
	{Name: "heft", Summary: "HEFT on a given number of processors", Use: builtin{heft, readsProcessors, false}},
	{Name: "ees", Summary: "traditional, with its slack spent on lower frequency levels", Use: builtin{ees, readsSetting, true}},
	{Name: "eadus", Summary: "copies a critical parent if the energy added is within a threshold", Use: builtin{eadus, readsSetting | readsEadus, false}},
	{Name: "tebus", Summary: "copies a critical parent if the energy added per second saved is within a threshold", Use: builtin{tebus, readsSetting | readsTebus, false}},
	{Name: "ead-pro", Summary: "eadus, then empties lightly loaded processors within each DAG", Use: builtin{eadPro, readsSetting | readsEadus, false}},
	{Name: "meo", Summary: "merges processors across DAGs, then the better of ead-pro's and ees's use of the slack", Use: builtin{meo, readsSetting | readsMerge, true}},
	{Name: "mes", Summary: "merges processors across DAGs, then the better of copying parents and stretching tasks", Use: builtin{mes, readsSetting | readsMerge, true}},
	{Name: "search", Summary: "ours: moves single tasks, and chooses the processor count and the speeds together", Use: builtin{search, readsAll, true}},
}

// outsider is what a program is given. Only params.hard_deadline holds it to the deadline.
var outsider = builtin{reads: readsSetting}

// knobs are the policies' own parameters.
type knobs struct {
	Processors     int // 0 for as many as traditional uses
	EadusJ, TebusW *float64
	MergeNodes     int
	Rounds         int
	Seed           int64
}

func (r reads) knobs(p *params, seed int64) knobs {
	var k knobs
	if r&readsProcessors != 0 && p.Processors != nil {
		k.Processors = *p.Processors
	}
	if r&readsEadus != 0 {
		k.EadusJ = p.EadusJ
	}
	if r&readsTebus != 0 {
		k.TebusW = p.TebusW
	}
	if r&readsMerge != 0 {
		k.MergeNodes = p.MergeNodes
	}
	if r&readsSearch != 0 {
		k.Rounds, k.Seed = p.SearchRounds, seed
	}
	return k
}

package cluster

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	generatedNodes = 64
	// ampleGPUs stands for a number that is not known, and so keeps no job waiting.
	ampleGPUs = 1 << 30
	// overfullShare of a log's work may lie above the machine's size, as rounded times cause.
	overfullShare = 0.005
)

// forGenerator returns the site with a size, which no log will give.
func (s siteParams) forGenerator() siteParams {
	s.Nodes = cmp.Or(s.Nodes, generatedNodes)
	return s
}

func (s siteParams) machine() datasets.Machine {
	return datasets.Machine{Nodes: s.Nodes, CoresPerNode: s.CoresPerNode, GPUs: s.GPUs}
}

// sizeOf returns what a job takes. Where nodes are not divided, a core stands for a node.
func (s siteParams) sizeOf(job *datasets.LoggedJob) batch.Size {
	whole := job.Nodes * max(1, s.CoresPerNode)
	cores := cmp.Or(whole, job.Cores, max(1, s.CoresPerNode))
	if s.CoresPerNode > 0 && job.Cores > 0 {
		cores = min(cores, job.Cores)
	}
	return batch.Size{Cores: cores, GPUs: job.GPUs}
}

// fittedTo returns the site with the sizes that the spec leaves to the log, and says where the two disagree.
func (s siteParams) fittedTo(log datasets.JobLog, say voice) siteParams {
	s.readHeader(log, say)
	s.checkCores(log, say)
	perNode := max(1, s.CoresPerNode)
	cores := usageOf(log.Jobs, func(job *datasets.LoggedJob) int { return s.sizeOf(job).Cores })
	busiest := (cores.peak() + perNode - 1) / perNode
	switch {
	case s.Nodes == 0 && cores.timed():
		s.Nodes = busiest
		say.caveat("params.site.nodes is not given, so the machine has the %d nodes that the log ever had busy at once", s.Nodes)
	case s.Nodes == 0:
		s.Nodes = busiest
		say.caveat("params.site.nodes is not given and the log has no start times, so the machine has only the %d nodes of its widest job", s.Nodes)
	case cores.shareAbove(s.Nodes*perNode) > overfullShare:
		say.caveat("the log has up to %d nodes busy at once, and params.site.nodes is %d, so simulated jobs wait longer than real ones did", busiest, s.Nodes)
	case cores.timed() && 2*busiest < s.Nodes:
		say.note("the log never has more than %d of the %d nodes busy; sacct lists all users' jobs only with -a", busiest, s.Nodes)
	}
	s.fitGPUs(log.Jobs, say)
	return s
}

// readHeader takes what an SWF log says of its machine. Its jobs count processors, and not nodes.
func (s *siteParams) readHeader(log datasets.JobLog, say voice) {
	divided := s.CoresPerNode == 0 && log.Nodes > 0 && log.Cores > log.Nodes
	switch {
	case divided && s.Nodes == log.Cores:
		say.note("the log has %d processors on %d nodes, and params.site.nodes is %[1]d, so each processor counts as a node, with a node's power", log.Cores, log.Nodes)
		return
	case divided:
		s.CoresPerNode = (log.Cores + log.Nodes - 1) / log.Nodes
		say.note("a node has %d cores, going by the log's MaxNodes and MaxProcs", s.CoresPerNode)
	}
	perNode := max(1, s.CoresPerNode)
	switch stated := cmp.Or((log.Cores+perNode-1)/perNode, log.Nodes); {
	case stated > 0 && s.Nodes == 0:
		s.Nodes = stated
		say.note("the machine has %d nodes, going by the log's header", stated)
	case stated > 0 && s.Nodes != stated:
		say.note("params.site.nodes is %d, and the log's header gives %d", s.Nodes, stated)
	}
}

func (s *siteParams) checkCores(log datasets.JobLog, say voice) {
	jobs := log.Jobs
	most, partial, overfull := map[string]int{}, 0, 0 // most is the cores on a node, by partition
	for i := range jobs {
		if job := &jobs[i]; job.Nodes > 0 {
			most[job.Partition] = max(most[job.Partition], job.Cores/job.Nodes)
		}
	}
	for i := range jobs {
		switch job := &jobs[i]; {
		case s.CoresPerNode == 0 && job.Cores > 0 && job.Cores < job.Nodes*most[job.Partition]:
			partial++
		case s.CoresPerNode > 0 && job.Nodes > 0 && job.Cores > job.Nodes*s.CoresPerNode:
			overfull++
		}
	}
	switch {
	case partial > 0:
		say.caveat("%d job(s) had only part of their nodes and are given whole ones, which overstates their energy and the waits; "+
			"set params.site.cores_per_node, for which the log suggests %d", partial, slices.Max(slices.Collect(maps.Values(most))))
	case overfull > 0:
		say.note("%d job(s) had more cores on a node than params.site.cores_per_node, and are given their whole nodes", overfull)
	case s.CoresPerNode == 0 && len(most) == 0 && log.Nodes == 0 && slices.ContainsFunc(jobs, func(job datasets.LoggedJob) bool { return job.Cores > 1 }):
		say.note("the log counts processors, and each is taken as a node; params.site.cores_per_node changes that")
	}
}

func (s *siteParams) fitGPUs(jobs []datasets.LoggedJob, say voice) {
	if !slices.ContainsFunc(jobs, func(job datasets.LoggedJob) bool { return job.GPUs > 0 }) {
		return
	}
	switch gpus := usageOf(jobs, func(job *datasets.LoggedJob) int { return job.GPUs }); {
	case s.GPUs == 0 && gpus.timed():
		s.GPUs = gpus.peak()
		say.note("params.site.gpus is not given, so the machine has the %d that the log ever had busy at once", s.GPUs)
	case s.GPUs == 0:
		s.GPUs = ampleGPUs
		say.note("params.site.gpus is not given, so no job waits for a GPU")
	case gpus.shareAbove(s.GPUs) > overfullShare:
		say.caveat("the log has up to %d GPUs busy at once, and params.site.gpus, which counts the whole machine's, is %d", gpus.peak(), s.GPUs)
	}
	if s.GPUW == 0 && slices.ContainsFunc(jobs, func(job datasets.LoggedJob) bool { return job.GPUs > 0 && job.EnergyJ == 0 }) {
		say.caveat("jobs use GPUs, and params.site.gpu_w is 0, so those add no power")
	}
}

// usage is how much of a resource a log had in use, from each of some times to the next.
type usage struct {
	levels []level
	widest int
}

type level struct {
	from   time.Duration
	amount int
}

func usageOf(jobs []datasets.LoggedJob, amountOf func(*datasets.LoggedJob) int) (u usage) {
	for i := range jobs {
		job := &jobs[i]
		amount := amountOf(job)
		u.widest = max(u.widest, amount)
		if amount > 0 && !job.Start.IsZero() {
			start := job.Start.Sub(jobs[0].Submit)
			u.levels = append(u.levels, level{start, amount}, level{start + site.FromSeconds(job.RunS), -amount})
		}
	}
	slices.SortFunc(u.levels, func(a, b level) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.amount, b.amount)) })
	for i := 1; i < len(u.levels); i++ {
		u.levels[i].amount += u.levels[i-1].amount
	}
	return u
}

func (u usage) timed() bool { return len(u.levels) > 0 }

func (u usage) peak() int {
	peak := u.widest
	for _, l := range u.levels {
		peak = max(peak, l.amount)
	}
	return peak
}

// shareAbove returns the share of the use that lies above a capacity.
func (u usage) shareAbove(capacity int) float64 {
	above, all := 0.0, math.SmallestNonzeroFloat64
	for i := 1; i < len(u.levels); i++ {
		amount, hours := u.levels[i-1].amount, (u.levels[i].from - u.levels[i-1].from).Hours()
		above += float64(max(0, amount-capacity)) * hours
		all += float64(amount) * hours
	}
	return above / all
}

package grid

import (
	"slices"
	"strconv"

	griddata "github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/study"
)

type instanceArgs struct {
	Jobs      study.Ref[[]griddata.Job]
	Resources study.Ref[[]griddata.Resource]
	Matrix    study.Ref[griddata.Matrix]
	Failures  bool
}

var instanceStage = study.NewStage(study.Prepare, "grid.instance", 1, func(env *study.Env, args instanceArgs) (*instance, error) {
	var in *instance
	if args.Matrix.Given() {
		in = fromMatrix(args.Matrix.Get(env))
	} else {
		in = fromTables(args.Jobs.Get(env), args.Resources.Get(env), args.Failures)
	}
	noteSurprises(env, in, args.Failures)
	return in, nil
})

func noteSurprises(env *study.Env, in *instance, failures bool) {
	if possible, _ := in.servable(); len(possible) < len(in.jobs) {
		env.Note("%d of %d jobs can be finished by no resource, and count as unserved", len(in.jobs)-len(possible), len(in.jobs))
	}
	if !failures {
		return
	}
	if !slices.ContainsFunc(in.resources, func(r resource) bool { return r.reliability < 1 }) {
		env.Note("params.failures has no effect: every resource has a reliability of 1")
	}
	if dead := slices.IndexFunc(in.resources, func(r resource) bool { return r.reliability == 0 }); dead >= 0 {
		env.Note("resources with a reliability of 0, such as %q, would fail every attempt, and are left out", in.resourceID(int32(dead)))
	}
}

// fromTables builds an instance. With failures, a resource on which every
// attempt would fail never joins, since its jobs would be retried for ever.
func fromTables(jobs []griddata.Job, resources []griddata.Resource, failures bool) *instance {
	in := &instance{
		jobs: make([]job, len(jobs)), resources: make([]resource, len(resources)), stays: make([]stay, len(resources)),
		jobID:      func(row int32) string { return idOr(jobs[row].ID, row) },
		resourceID: func(row int32) string { return idOr(resources[row].ID, row) },
	}
	for i, j := range jobs {
		in.jobs[i] = job{row: int32(i), work: j.WorkS, memoryGB: j.MemoryGB, minTrust: j.MinTrust, arrivalS: j.ArrivalS}
	}
	for i, r := range resources {
		in.resources[i] = resource{int32(i), r.Speed, r.MemoryGB, r.Trust, r.Reliability, r.PricePerS, r.Benefit, r.Watts}
		in.stays[i] = stay{r.JoinS, r.LeaveS}
		if failures && r.Reliability == 0 {
			in.stays[i] = stay{never, never}
		}
	}
	in.arrivals = stats.Order(len(jobs), func(row int32) float64 { return jobs[row].ArrivalS })
	return in
}

// fromMatrix builds an instance whose resources are all reliable, always present and priced at 1.
func fromMatrix(m griddata.Matrix) *instance {
	jobs, resources := make([]griddata.Job, len(m.Jobs)), make([]griddata.Resource, len(m.Resources))
	for i, id := range m.Jobs {
		jobs[i].ID = id
	}
	for i, id := range m.Resources {
		resources[i] = griddata.NewResource(id, 1)
	}
	in := fromTables(jobs, resources, false)
	in.matrix = true
	for i := range in.jobs {
		j := &in.jobs[i]
		j.runS = m.Row(i)
		eligible := 0.0
		for _, run := range j.runS {
			if run < never {
				j.work += run
				eligible++
			}
		}
		j.work /= max(eligible, 1)
	}
	return in
}

func idOr(id string, row int32) string {
	if id == "" {
		return strconv.Itoa(int(row) + 1)
	}
	return id
}

package grid

import (
	griddata "github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/internal/base/param"
)

// inputs is either resources and jobs, or etc.
type inputs struct {
	Resources *griddata.ResourceSource `param:"resources" unset:"etc is given" doc:"the resources: a table, builtin:paper-grid or a generator"`
	Jobs      *griddata.JobSource      `param:"jobs" unset:"etc is given" doc:"the jobs: a table, an SWF log or a generator"`
	ETC       *griddata.MatrixSource   `param:"etc" unset:"resources and jobs are given" doc:"a matrix of run times, jobs by resources, all arriving at 0"`
}

// Validate checks that the inputs make one instance.
func (in *inputs) Validate() error {
	switch {
	case in.ETC != nil && (in.Resources != nil || in.Jobs != nil):
		return param.Errorf("etc", "a matrix holds both the jobs and the resources; give either etc, or resources and jobs")
	case in.ETC == nil && in.Resources == nil:
		return param.Errorf("resources", "is missing; give resources (such as builtin:paper-grid) and jobs, or else etc")
	case in.ETC == nil && in.Jobs == nil:
		return param.Errorf("jobs", "is missing; give resources and jobs, or else etc")
	}
	return nil
}

// params is the study's parameters.
type params struct {
	Failures bool         `param:"failures" default:"false" doc:"whether an attempt fails with probability 1 − reliability"`
	Search   searchParams `param:",inline"`
	Batch    batchParams  `param:",inline"`
}

const makespanObjective = "makespan"

// searchParams is what only the search policy reads.
type searchParams struct {
	Objective string `param:"objective" default:"makespan" oneof:"makespan|mean_completion" doc:"what search lowers, and what ranks the policies"`
	Steps     *int   `param:"search_steps" unset:"100 million with etc, otherwise 10 million" min:"0" max:"1000000000000" doc:"most moves that search tries on one mapping, and its allowance at the start"`
}

// batchParams limits the work of the policies that map whatever is waiting.
type batchParams struct {
	RemapEffort int  `param:"remap_effort" default:"5000" min:"0" max:"1000000000000" doc:"job and resource pairs that a batch policy may look at, per queued job, to map waiting jobs again; 0 maps each job once"`
	Window      *int `param:"window" min:"1" unset:"all of a matrix or a first batch; otherwise 8192 / resources, from 64 to 1024" doc:"jobs that sufferage, or kinds of job that max-min, compares at a time"`
}

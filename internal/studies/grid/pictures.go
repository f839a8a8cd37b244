package grid

import "github.com/wattflow/wattflow/internal/study"

var pictures = []study.Picture{
	{
		Kind: study.Gantt, Title: "Jobs on resources", Table: "schedule", X: "start_s", End: "end_s", Y: "resource", Color: "outcome",
		Caption: "A box is one attempt at a job. The row that ends last sets the makespan.",
	},
	{
		Kind: study.Bars, Title: "Who did the work", Table: "resources", X: "resource", YLabel: "jobs finished", Together: true,
		Caption: "The jobs that each resource finished.",
		Layers:  []study.Layer{{Label: "jobs finished", Column: "done"}},
	},
}

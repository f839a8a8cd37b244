package rightsize

import "github.com/wattflow/wattflow/internal/study"

var pictures = []study.Picture{
	{
		Kind: study.Surface, Title: "The fitted surface, and its probes", Table: "surface",
		X: "vcpus", Y: "memory_gb", Color: "objective", Split: "phase",
		Caption: "The objective that a policy's model predicts for each size of VM, phase by phase; higher is better. " +
			"Kriging's model is the paper's. Policies that fit none are left out.",
		Layers: []study.Layer{
			{Label: "probe", Table: "probes", Mark: study.Dots},
			{Label: "size chosen", Column: "chosen", Mark: study.Rings},
		},
	},
	{
		Kind: study.Gantt, Title: "The job's course", Table: "schedule", X: "start_s", End: "end_s", Y: "step", Color: "vcpus",
		Caption: "A box is a stretch for which a server was billed. Probes that run at once lie over each other.",
	},
}

package dag

import "github.com/wattflow/wattflow/internal/study"

var pictures = []study.Picture{
	{
		Kind: study.Gantt, Title: "Schedules, by speed", Table: "schedule", X: "start_s", End: "end_s", Y: "processor", Color: "speed",
		Caption: "A box is one copy of a task, coloured by its share of full speed. Fewer rows, smaller gaps and lower speeds save energy.",
	},
	{
		Kind: study.Gantt, Title: "Schedules, by workflow", Table: "schedule", X: "start_s", End: "end_s", Y: "processor", Color: "dag",
		Caption: "A row of several colours is a processor that workflows share.",
	},
}

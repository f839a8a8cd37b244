package placement

import "github.com/wattflow/wattflow/internal/study"

var pictures = []study.Picture{
	{
		Kind: study.Lines, Title: "Hosts that are on", Table: "rounds", X: "timestamp", YLabel: "hosts on", Together: true,
		Caption: "A host that is on draws its base power, however little it does.",
		Layers:  []study.Layer{{Label: "hosts on", Column: "hosts_on"}},
	},
	{
		Kind: study.Heat, Title: "Hosts over time", Table: "hosts", X: "timestamp", Y: "host", Color: "given_cpu",
		Caption: "A cell is one host in one round, coloured by the CPUs that it granted. A host that is off is blank.",
	},
	{
		Kind: study.Lines, Title: "CPUs granted and needed", Table: "rounds", X: "timestamp", YLabel: "CPUs, over all VMs",
		Caption: "Granting less than a VM needs costs revenue, and granting more costs power.",
		Layers: []study.Layer{
			{Label: "granted", Column: "given_cpu", Mark: study.Area, Tone: study.Pale},
			{Label: "predicted", Column: "predicted_cpu", Mark: study.Dashed},
			{Label: "needed", Column: "need_cpu", Tone: study.Ink},
		},
	},
}

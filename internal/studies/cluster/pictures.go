package cluster

import (
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
)

var pictures = []study.Picture{
	{
		Kind: study.Lines, Title: "Waits, simulated and logged", Table: "daily", X: "day", YLabel: "mean wait (h)",
		Caption: "The mean wait of each day's submissions. The closer backfill is to the log, if that has start times, the more the other policies' waits can be trusted.",
		Layers:  []study.Layer{{Label: "simulated", Column: "mean_wait_h", Mark: study.Area}, {Label: "logged", Column: "logged_mean_wait_h", Tone: study.Ink}},
	},
	{
		Kind: study.Lines, Title: "Load, simulated and logged", Table: "daily", X: "day", YLabel: "share of the nodes",
		Caption: "How full the period's jobs keep the machine each day. Only the rest is room to shift work into.",
		Layers:  []study.Layer{{Label: "simulated", Column: "load", Mark: study.Area}, {Label: "logged", Column: "logged_load", Tone: study.Ink}},
	},
	{
		Kind: study.Lines, Title: "Busy nodes", Table: "power", X: "timestamp", YLabel: "busy nodes", Span: site.Week,
		Caption: "A policy saves by emptying the machine in the worst hours, and filling it in the best.",
		Layers:  []study.Layer{{Label: "simulated", Column: "busy_nodes", Mark: study.Area}, {Label: "logged", Column: "logged_busy_nodes", Tone: study.Ink}},
	},
	gridSeries("Carbon intensity", "g/kWh", "carbon_g_per_kwh"),
	gridSeries("Price", "price per kWh", "price"),
	{
		Kind: study.Bars, Title: "Who waits", Table: "users", X: "user", YLabel: "added wait (s)", Together: true, Groups: 12,
		Caption: "What each policy adds to the mean wait of each user's jobs, against backfill, the heaviest user first.",
		Layers:  []study.Layer{{Label: "added wait", Column: "added_wait_s"}},
	},
}

func gridSeries(title, label, column string) study.Picture {
	return study.Picture{
		Kind: study.Lines, Title: title, Table: "power", X: "timestamp", YLabel: label, Span: site.Week, Together: true,
		Caption: "It is the same for every policy.", Layers: []study.Layer{{Label: title, Column: column}},
	}
}

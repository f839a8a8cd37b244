package carbon

import (
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
)

var pictures = []study.Picture{
	savingsByMonth("CO2 saved, by month", "CO2 saved (kg)", "kg"),
	savingsByMonth("Money saved, by month", "money saved (the prices' currency)", "cost"),
	{
		Kind: study.Bars, Title: "The price of forecast error", Table: "monthly", X: "month", YLabel: "saving (the objective's unit)", Together: true,
		Caption: "Each policy's saving against immediate. Among variants of one policy that differ in params.forecast.model, " +
			"the gap to the oracle is what the forecast's errors cost.",
		Layers: []study.Layer{{Label: "saving", Column: "saving"}},
	},
	{
		Kind: study.Lines, Title: "Load, sun and imports", Table: "power", X: "timestamp", YLabel: "power (W)", Span: site.Week,
		Caption: "The site imports what the sun does not cover, unless it has a battery to charge or draw on.",
		Layers: []study.Layer{
			{Label: "sun", Column: "solar_w", Mark: study.Backdrop, Tone: study.Sun},
			{Label: "load", Column: "load_w", Mark: study.Area},
			{Label: "import", Column: "import_w", Tone: study.Ink},
		},
	},
	{
		Kind: study.Lines, Title: "The battery", Table: "power", X: "timestamp", YLabel: "stored (kWh)", Span: site.Week, Together: true,
		Caption: "What is stored at the end of each step.",
		Layers:  []study.Layer{{Label: "stored", Column: "battery_kwh"}},
	},
}

func savingsByMonth(title, label, suffix string) study.Picture {
	return study.Picture{
		Kind: study.Bars, Title: title, Table: "monthly", X: "month", YLabel: label,
		Caption: "The saving against immediate. Where a site has a battery, it is split into shifting and battery control, " +
			"and a grey part shows what the battery already saves under immediate, against having none.",
		Layers: []study.Layer{
			{Label: "shifting", Column: "shifting_saved_" + suffix},
			{Label: "battery control", Column: "battery_saved_" + suffix, Tone: study.Pale},
			{Label: "having a battery", Column: "plain_battery_saved_" + suffix, Tone: study.Grey},
		},
	}
}

package carbon

import (
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/study"
)

var pictures = []study.Picture{
	savingsByMonth("CO2 saved, by month", "CO2 saved (kg)", "kg"),
	savingsByMonth("Money saved, by month", "money saved", "cost"),
	{
		Kind: study.Bars, Title: "The price of forecast error", Table: "monthly", X: "month", YLabel: "objective saved", Together: true,
		Caption: "Each policy's saving against immediate. Among variants of one policy that differ in params.forecast.model, " +
			"the gap to the oracle is what the forecast's errors cost.",
		Layers: []study.Layer{{Label: "saving", Column: "saving"}},
	},
	{
		Kind: study.Lines, Title: "Load, sun and imports", Table: "power", X: "timestamp", YLabel: "power (W)", Span: site.Week,
		Caption: "Imports above the load charge the battery. Load that neither the sun nor imports cover comes from it.",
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
		Caption: "Shifting and battery control add up to the saving against immediate. " +
			"The grey part is what the battery already saves under immediate, against having none.",
		Layers: []study.Layer{
			{Label: "shifting", Column: "shifting_saved_" + suffix},
			{Label: "battery control", Column: "battery_saved_" + suffix, Tone: study.Pale},
			{Label: "having a battery", Column: "plain_battery_saved_" + suffix, Tone: study.Grey},
		},
	}
}

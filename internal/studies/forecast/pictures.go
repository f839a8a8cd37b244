package forecast

import (
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/study"
)

var pictures = []study.Picture{
	forecasting.Fan("the series' unit"),
	{
		Kind: study.Lines, Title: "Error by lead time", Table: "lead", X: "lead_s", YLabel: "pinball loss (the series' unit)", Together: true,
		Caption: "Lower is better. Where every origin is at the same time of day, the curves also show which hours are hard to foresee.",
		Layers:  []study.Layer{{Label: "pinball loss", Column: "pinball"}},
	},
	{
		Kind: study.Lines, Title: "The loss curve", Table: "training", X: "batch", YLabel: "loss (nats a step)",
		Caption: "The loss is the negative log-likelihood. A held-out loss that rises while the other falls means overfitting. " +
			"Networks that model different quantities cannot be compared by it.",
		Layers: []study.Layer{
			{Label: "training batch", Column: "loss"},
			{Label: "held-out days", Column: "validation_loss", Mark: study.Dots, Tone: study.Ink},
		},
	},
}

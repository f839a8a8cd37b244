package forecast

import (
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/study"
)

var pictures = []study.Picture{
	forecasting.Fan("the series' unit"),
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

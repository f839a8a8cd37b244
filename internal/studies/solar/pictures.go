package solar

import (
	"time"

	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/study"
)

var pictures = []study.Picture{
	{
		Kind: study.Lines, Title: "Sun against load", Table: "power", X: "timestamp", YLabel: "power (W)", Span: 7 * 24 * time.Hour,
		Caption: "Sun that the green node's draw does not cover went unused.",
		Layers: []study.Layer{
			{Label: "sun", Column: "solar_w", Mark: study.Backdrop, Tone: study.Sun},
			{Label: "green node", Column: "green_w", Mark: study.Area},
			{Label: "forecast", Column: "forecast_w", Mark: study.Dashed, Tone: study.Ink},
		},
	},
	{
		Kind: study.Lines, Title: "What the grid took", Table: "power", X: "timestamp", YLabel: "power (W)", Span: 7 * 24 * time.Hour,
		Caption: "Rejected tasks run on the grid as they arrive. Tasks that are handed over run just before their deadlines; " +
			"what runs after the period's end is not drawn.",
		Layers: []study.Layer{{Label: "grid nodes", Column: "grid_w"}}, Together: true,
	},
	forecasting.Fan("power (W)"),
}

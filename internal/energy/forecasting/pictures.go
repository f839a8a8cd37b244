package forecasting

import (
	"time"

	"github.com/wattflow/wattflow/internal/study"
)

// Fan is the picture of Table. The label names its vertical axis, with the unit.
func Fan(label string) study.Picture {
	return study.Picture{
		Kind: study.Lines, Title: "The forecast's fan", Table: "forecast", X: "timestamp", Split: "series",
		YLabel: label, Span: 7 * 24 * time.Hour,
		Caption: "Each step shows the latest forecast made for it. The actual should lie in the outer band four times in five.",
		Layers: []study.Layer{
			{Label: "10% to 90%", Column: "q10", Upper: "q90", Mark: study.Band},
			{Label: "30% to 70%", Column: "q30", Upper: "q70", Mark: study.Band},
			{Label: "median", Column: "q50"},
			{Label: "actual", Column: "actual", Tone: study.Ink},
		},
	}
}

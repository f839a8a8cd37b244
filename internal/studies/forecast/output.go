package forecast

import (
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/study"
)

type metrics struct {
	MASE               float64 `col:"mase" doc:"mean absolute error of the median, over the training period's day-to-day error" better:"lower"`
	SMAPE              float64 `col:"smape" doc:"symmetric mean relative error of the median, from 0 to 2" better:"lower"`
	WQL                float64 `col:"wql" doc:"weighted quantile loss: the mean over the levels 0.1 to 0.9 of twice the pinball loss, over the sum of the actual's size" better:"lower"`
	Coverage80         float64 `col:"coverage80" doc:"share of actual values from q10 to q90; 0.8 is right"`
	SMAPEDaylight      float64 `col:"smape_daylight" doc:"smape where the actual is above zero" better:"lower"`
	Coverage80Daylight float64 `col:"coverage80_daylight" doc:"coverage80 where the actual is above zero; 0.8 is right"`
	Pinball            float64 `col:"pinball" doc:"mean pinball loss over the levels 0.01 to 0.99, in the series' unit" better:"lower"`
	MAPE               float64 `col:"mape" doc:"mean absolute error of the median, in per cent of the actual, where that is not zero" better:"lower"`
}

type leadRow struct {
	LeadS      float64 `col:"lead_s" doc:"time from the origin to the start of the step"`
	Steps      int     `col:"steps" doc:"steps scored at this lead, of all windows and series"`
	MAE        float64 `col:"mae" doc:"mean absolute error of the median, in the series' unit"`
	MAPE       float64 `col:"mape" doc:"the metric, at this lead"`
	Pinball    float64 `col:"pinball" doc:"the metric, at this lead"`
	WQL        float64 `col:"wql" doc:"the metric, at this lead"`
	Coverage80 float64 `col:"coverage80" doc:"the metric, at this lead"`
}

var leadTable = study.NewTable[leadRow]("lead", "the error by lead time")

func leadRows(scores []forecast.LeadScores) []leadRow {
	rows := make([]leadRow, len(scores))
	for i, s := range scores {
		rows[i] = leadRow{s.Lead.Seconds(), s.Steps, s.MAE, s.MAPE, s.Pinball, s.WQL, s.Coverage80}
	}
	return rows
}

type trainingRow struct {
	Batch          int     `col:"batch" doc:"training step, from 1"`
	Loss           float64 `col:"loss" doc:"mean negative log-likelihood of a step in the batch"`
	ValidationLoss float64 `col:"validation_loss" doc:"the same on the held-out days; null where it was not measured"`
}

var trainingTable = study.NewTable[trainingRow]("training", "a network's loss after each batch")

func trainingRows(curve []forecast.Loss) []trainingRow {
	rows := make([]trainingRow, len(curve))
	for i, loss := range curve {
		rows[i] = trainingRow{i + 1, loss.Training, loss.Validation}
	}
	return rows
}

// Package dayahead makes the plan that `starter plan` prints. It runs the planner of package
// policy through the next 24 hours as they are forecast, from the queue as it stands.
package dayahead

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// Plan is what a site should do in the next day. Its times are in the site's zone.
type Plan struct {
	Timezone string    `json:"timezone"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	// Runs are the stretches that begin before End. Later are the others: a later plan may move them.
	Runs  []Run `json:"tasks"`
	Later []Run `json:"later"`
	// Battery covers Start to End, and is empty if there is none.
	Battery  []SetPoint  `json:"battery"`
	Unfit    []UnfitTask `json:"cannot_fit"`
	Expected Outturn     `json:"expected"`
	BadDay   Outturn     `json:"bad_day"`
	// These two are filled in by the caller, which makes the forecasts and hears the notes.
	Models []ModelUse `json:"models"`
	Notes  []string   `json:"notes"`
}

// Run is an unbroken stretch of a task.
type Run struct {
	Task string `json:"task_id"`
	// Action is "start" for a task's first stretch, and then "resume".
	// It is "continue" for a task that is already running.
	Action string    `json:"action"`
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	Nodes  int       `json:"nodes"`
}

// SetPoint is the battery's power over a stretch of time.
type SetPoint struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// KW is positive to charge, and negative to discharge.
	KW     float64 `json:"battery_kw"`
	Stored float64 `json:"battery_kwh"` // at the end
}

// UnfitTask is a task that the plan does not end by its deadline.
type UnfitTask struct {
	Task   string `json:"task_id"`
	Reason string `json:"reason"`
}

// Outturn is what following a plan comes to, from its Start to its End.
type Outturn struct {
	Cost      float64 `json:"cost"`
	Emissions float64 `json:"emissions_kg"`
	Import    float64 `json:"import_kwh"`
	Peak      float64 `json:"peak_import_kw"`
}

// ModelUse says which model forecast an input.
type ModelUse struct {
	Input string `json:"input"`
	Model string `json:"model"`
	// TrainedUntil ends the data that it learnt from; it is zero for a model that does not train.
	TrainedUntil time.Time `json:"trained_until,omitzero"`
	Reused       bool      `json:"reused"`
}

// Refusal is a reason for making no plan that the user can mend: in the spec, or in an input.
type Refusal struct{ Cause error }

func (r Refusal) Error() string { return r.Cause.Error() }
func (r Refusal) Unwrap() error { return r.Cause }

// listRuns splits the runs at the plan's end.
func (p *Problem) listRuns(runs []site.Run) (soon, later []Run) {
	in, begun := p.in, map[int32]bool{}
	soon, later = []Run{}, []Run{}
	for _, r := range runs {
		run := Run{Task: in.IDs[r.Task], Action: "start", Start: in.Time(r.Start), End: in.Time(r.End), Nodes: in.Tasks[r.Task].Nodes}
		switch {
		case int(r.Task) < p.running:
			run.Action = "continue"
		case begun[r.Task]:
			run.Action = "resume"
		}
		begun[r.Task] = true
		if r.Start < in.PeriodEnd {
			soon = append(soon, run)
		} else {
			later = append(later, run)
		}
	}
	return soon, later
}

// rounded keeps three decimals: a watt of a kW, and a gram of a kg.
func rounded[T ~float64](x T) float64 {
	thousandths := math.Round(float64(x) * 1000)
	if thousandths == 0 {
		return 0 // and never -0
	}
	return thousandths / 1000
}

// setPoints joins the steps of equal power.
func setPoints(in *site.Instance, outcome *site.Outcome) []SetPoint {
	points := []SetPoint{}
	for k := 0; k < in.StepsTo(in.PeriodEnd) && in.Battery.Capacity > 0; k++ {
		point := SetPoint{Start: in.StepTime(k), End: in.StepTime(k + 1), KW: rounded(outcome.Flows[k].Battery), Stored: rounded(outcome.Stored[k])}
		if last := len(points) - 1; last >= 0 && points[last].KW == point.KW {
			point.Start, points = points[last].Start, points[:last]
		}
		points = append(points, point)
	}
	return points
}

// outturn settles the day under some conditions, with the same runs and set-points. It
// leaves out the demand charge, which depends on the rest of the billing period.
func outturn(in *site.Instance, conditions []site.Conditions, busyNodes []float64, battery []site.KW) Outturn {
	account := in.Meter(conditions[:in.StepsTo(in.PeriodEnd)], busyNodes, battery)
	var imported site.KWh
	for _, step := range account.Flows {
		imported += step.Imported.Over(in.StepHours())
	}
	bill := account.Total()
	return Outturn{
		Cost: rounded(bill.Money - in.DemandCharge*float64(account.Peak)), Emissions: rounded(bill.Kg), Import: rounded(imported), Peak: rounded(account.Peak),
	}
}

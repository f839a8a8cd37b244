// Package site models a site with compute nodes, solar panels, a battery and a tariff, and
// simulates a [Policy] on it. It knows nothing of studies or of Temporal.
//
// Tasks run in continuous time, and energy is settled by step. A time is a duration from the
// period's start, in whole microseconds, so that sums and comparisons are exact.
//
// The packages below it build on this model:
//
//	nowcast   corrects a forecast by what was observed after it was made
//	optimize  places work and battery power at least cost, and gives the lower bound
//	policy    the built-in policies, the planner among them
//	dayahead  the plan for the next 24 hours, which `starter plan` prints
package site

import "time"

// Site is what a policy knows from the start.
type Site struct {
	Nodes        int
	IdlePower    KW // of all the nodes when none is busy
	NodePower    KW // what a busy node adds
	Battery      Battery
	DemandCharge float64 // money per kW of the bill's highest import
	Weights      Weights
	Step         time.Duration
	PeriodEnd    time.Duration
	MaxLate      float64 // the share of the tasks, and of the work, that may be past due
}

// Weights say what a kg of CO2 and a unit of money add to the objective.
type Weights struct{ Kg, Money float64 }

// Of returns the objective of a bill.
func (w Weights) Of(b Bill) float64 { return w.Kg*b.Kg + w.Money*b.Money }

// StepHours returns the length of a step in hours.
func (s *Site) StepHours() float64 { return s.Step.Hours() }

// StepStart returns when step k begins.
func (s *Site) StepStart(k int) time.Duration { return time.Duration(k) * s.Step }

// StepAt returns the step that holds a time.
func (s *Site) StepAt(t time.Duration) int { return int(t / s.Step) }

// StepsTo returns how many steps it takes to reach a time.
func (s *Site) StepsTo(t time.Duration) int { return int((t + s.Step - 1) / s.Step) }

// InSteps returns a duration as a number of steps.
func (s *Site) InSteps(d time.Duration) float64 { return float64(d) / float64(s.Step) }

// Overlap returns how much of a span lies in step k.
func (s *Site) Overlap(span Span, k int) time.Duration {
	return span.Within(s.StepStart(k), s.StepStart(k+1))
}

// Load returns the site's draw with some nodes busy on average.
func (s *Site) Load(c Conditions, busyNodes float64) KW {
	return KW(c[BaseLoad]) + s.IdlePower + s.NodePower*KW(busyNodes)
}

// ImportCost returns what an imported kWh adds to the objective.
func (s *Site) ImportCost(c Conditions) float64 {
	return s.Weights.Kg*c[Intensity]/gramsPerKg + s.Weights.Money*c[ImportPrice]
}

// ExportValue returns what a surplus kWh takes off the objective. At a negative price it is curtailed.
func (s *Site) ExportValue(c Conditions) float64 { return s.Weights.Money * max(0, c[ExportPrice]) }

// PeakCost returns what a kW of the highest import adds to the objective.
func (s *Site) PeakCost() float64 { return s.Weights.Money * s.DemandCharge }

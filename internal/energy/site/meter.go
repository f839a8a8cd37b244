package site

// Flows are the mean powers of a step. They balance:
//
//	solar − Curtailed + Imported = Load + Battery + Exported
type Flows struct {
	Load, Battery                 KW
	Imported, Exported, Curtailed KW
}

// Settle is the meter's rule for one step, given the highest import before it. The sun serves
// the load and the battery first. A surplus is exported, unless that costs money. When imports
// lower the objective, the site curtails its panels to import, though never to a new peak
// under a demand charge. It never imports and exports in one step.
func (s *Site) Settle(c Conditions, load, battery, peak KW) Flows {
	solar, demand := KW(c[Solar]), max(0, load+battery)
	f := Flows{Load: load, Battery: battery, Imported: max(0, demand-solar)}
	surplus := max(0, solar-demand)
	mostImport := demand
	if s.PeakCost() > 0 {
		mostImport = min(demand, max(f.Imported, peak))
	}
	switch {
	case s.ImportCost(c)*float64(mostImport-f.Imported) < -s.ExportValue(c)*float64(surplus):
		f.Imported = mostImport
		f.Curtailed = min(solar, solar-(demand-mostImport))
	case c[ExportPrice] < 0:
		f.Curtailed = surplus
	default:
		f.Exported = surplus
	}
	return f
}

// Bill is what some steps emitted and cost.
type Bill struct{ Kg, Money float64 }

// Plus returns the sum of two bills.
func (b Bill) Plus(other Bill) Bill { return Bill{b.Kg + other.Kg, b.Money + other.Money} }

// Minus returns the difference of two bills.
func (b Bill) Minus(other Bill) Bill { return Bill{b.Kg - other.Kg, b.Money - other.Money} }

// Account is the meter's readings, by step.
type Account struct {
	Flows []Flows
	Peak  KW // the highest import

	site       *Site
	conditions []Conditions
}

// Meter settles each step of some conditions, given its busy nodes and its battery power.
func (in *Instance) Meter(conditions []Conditions, busyNodes []float64, battery []KW) *Account {
	a := &Account{Flows: make([]Flows, len(conditions)), site: &in.Site, conditions: conditions}
	for k, c := range conditions {
		a.Flows[k] = in.Settle(c, in.Load(c, busyNodes[k]), battery[k], max(in.PaidPeak, a.Peak))
		a.Peak = max(a.Peak, a.Flows[k].Imported)
	}
	return a
}

// Bill sums the steps from one up to another. Each bears an equal part of the demand charge.
func (a *Account) Bill(from, to int) Bill {
	hours := a.site.StepHours()
	b := Bill{Money: a.site.DemandCharge * float64(a.Peak) * float64(to-from) / float64(len(a.Flows))}
	for k := from; k < to; k++ {
		c, f := a.conditions[k], a.Flows[k]
		b.Kg += GramsPerKWh(c[Intensity]).Kg(f.Imported.Over(hours))
		b.Money += (Price(c[ImportPrice]).PerHour(f.Imported) - Price(c[ExportPrice]).PerHour(f.Exported)) * hours
	}
	return b
}

// Total returns the bill of all the steps.
func (a *Account) Total() Bill { return a.Bill(0, len(a.Flows)) }

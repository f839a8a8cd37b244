package carbon

// flows are the mean powers of a step.
type flows struct {
	load, battery                 float64
	imported, exported, curtailed float64
}

// meter settles steps in order, by the same rule for every policy.
type meter struct {
	*site
	peak float64 // the highest import so far
}

// settle meets the load and the battery from the sun first. A surplus is exported,
// unless that costs money. When imports lower the objective, the site curtails its
// panels to import, though never to a new peak under a demand charge. It never
// imports and exports in one step.
func (m *meter) settle(c conditions, load, batteryKW float64) flows {
	demand := max(0, load+batteryKW)
	f := flows{load: load, battery: batteryKW, imported: max(0, demand-c[solar])}
	surplus, most := max(0, c[solar]-demand), demand
	if m.peakPrice() > 0 {
		most = min(demand, max(f.imported, m.peak))
	}
	switch {
	case m.buy(c)*(most-f.imported) < -m.sell(c)*surplus:
		f.imported, f.curtailed = most, min(c[solar], c[solar]-(demand-most))
	case c[exportPrice] < 0:
		f.curtailed = surplus
	default:
		f.exported = surplus
	}
	m.peak = max(m.peak, f.imported)
	return f
}

// bill is what some steps emitted and cost.
type bill struct{ kg, money float64 }

func (b bill) plus(other bill) bill  { return bill{b.kg + other.kg, b.money + other.money} }
func (b bill) minus(other bill) bill { return bill{b.kg - other.kg, b.money - other.money} }

func (w weights) of(b bill) float64 { return w.kg*b.kg + w.money*b.money }

// account is the flows of each step of a bill.
type account struct {
	*site
	truth []conditions
	flows []flows
	peak  float64
}

// settleAll runs the meter over the busy nodes and the battery's power of each step.
func (in *instance) settleAll(truth []conditions, busy, batteryKW []float64) *account {
	m, a := meter{&in.site, in.paidPeak}, &account{site: &in.site, truth: truth, flows: make([]flows, len(truth))}
	for k, c := range truth {
		a.flows[k] = m.settle(c, in.load(c, busy[k]), batteryKW[k])
		a.peak = max(a.peak, a.flows[k].imported)
	}
	return a
}

// bill sums some steps, each of which bears an equal part of the demand charge.
func (a *account) bill(from, to int) bill {
	b := bill{money: a.demandCharge * a.peak * float64(to-from) / float64(len(a.flows))}
	for k := from; k < to; k++ {
		c, f := a.truth[k], a.flows[k]
		b.kg += f.imported * a.hours() * c[intensity] / 1000
		b.money += (f.imported*c[importPrice] - f.exported*c[exportPrice]) * a.hours()
	}
	return b
}

func (a *account) whole() bill { return a.bill(0, len(a.flows)) }

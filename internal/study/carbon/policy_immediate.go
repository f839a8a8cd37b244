package carbon

// immediate runs each task in its slot: the first gap from its arrival on.
type immediate struct{ selfConsumer }

func newImmediate(s setting) policy { return &immediate{selfConsumer{site: s.site}} }

func (*immediate) decide(m *moment) (orders, error) {
	var o orders
	for _, n := range m.news {
		for _, s := range n.slot {
			o.runs = append(o.runs, run{n.index, s.Start, s.End})
		}
	}
	return o, nil
}

// selfConsumer is a battery that stores surplus and covers load.
type selfConsumer struct {
	*site
	sawSurplus bool
}

// charge draws on the initial charge only once there has been a surplus: with no sun
// to refill it, that would only lose energy. It is put back evenly over the last day.
func (b *selfConsumer) charge(m *moment, load float64) (float64, error) {
	surplus, floor := m.present[solar]-load, b.battery.initial
	if b.sawSurplus = b.sawSurplus || surplus > 0; b.sawSurplus {
		hoursLeft := float64(b.stepsTo(m.end)-m.step-1) * b.hours()
		floor = max(0, floor-hoursLeft*min(b.battery.initial/24, b.battery.kw*b.battery.oneWay))
	}
	return max(surplus, b.battery.powerFor(floor-m.stored, b.hours())), nil
}

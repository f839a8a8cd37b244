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
type selfConsumer struct{ *site }

// charge never draws on the initial charge: putting that back from the grid would
// cost the baseline money, and so credit the other policies with a false saving.
func (b *selfConsumer) charge(m *moment, load float64) (float64, error) {
	return max(m.present[solar]-load, b.battery.powerFor(b.battery.initial-m.stored, b.hours())), nil
}

package solar

// lazy admits every task, and leaves the rest to the handover.
type lazy struct{}

func newLazy(setting, knobs) policy { return lazy{} }

func (lazy) forecast(bulletin)         {}
func (lazy) observe(int, float64)      {}
func (lazy) admit(offer) (bool, error) { return true, nil }

package solar

// predictive expects the actual power in the present step, and then one quantile
// of the forecast. Offered tasks early, it is the policy forward.
type predictive struct {
	node     node
	quantile float64
	outlook  outlook
	tree     *demandTree
}

func newPredictive(s setting, k knobs) policy {
	p := &predictive{node: s.node, quantile: k.Quantile, outlook: outlook{steps: s.steps}}
	p.tree = s.queue.newDemandTree(&p.outlook)
	return p
}

func (p *predictive) forecast(b bulletin) {
	p.outlook.setFar(b.issued, p.node.speeds(b.watts(p.quantile)), b.cycle())
}

func (p *predictive) observe(step int, solarW float64) {
	p.outlook.setNear(step, []float64{p.node.speed(solarW)})
}

func (p *predictive) admit(o offer) (bool, error) { return p.tree.fits(o), nil }

package solar

// reactive expects the present power to last.
type reactive struct {
	node    node
	outlook outlook
	tree    *demandTree
	speed   float64
}

func newReactive(s setting, _ knobs) policy {
	p := &reactive{node: s.node, outlook: outlook{steps: s.steps}, speed: -1}
	p.tree = s.queue.newDemandTree(&p.outlook)
	return p
}

func (p *reactive) forecast(bulletin) {}

func (p *reactive) observe(step int, solarW float64) {
	if speed := p.node.speed(solarW); speed != p.speed {
		p.speed = speed
		p.outlook.setFar(step, []float64{speed}, 1)
	}
}

func (p *reactive) admit(o offer) (bool, error) { return p.tree.fits(o), nil }

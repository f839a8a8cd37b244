package carbon

import (
	"cmp"
	"math"
	"slices"
)

// wear, a share of a typical price on each kWh moved, keeps the battery still when nothing is gained.
const wear = 1e-3

// band is some stored energy, and what each kWh of it is worth or costs.
type band struct{ kwh, price float64 }

// move is a way to end a step with more stored, worth taking up to some level.
type move struct {
	band
	level float64
}

// batteryPlanner holds the buffers of its plans.
type batteryPlanner struct {
	worth, sources []band
	moves          []move
	ends           []int     // of each step's moves, which are listed from the last step back
	drops          []float64 // the most by which each step can lower what is stored
}

// salvage returns what a kWh is worth that is still stored when a plan ends before the bill.
func (b *board) salvage() float64 {
	least := b.cells[0].buy
	for i := range b.cells {
		least = min(least, b.cells[i].buy)
	}
	if b.hopeful { // using it must beat keeping it, even after wear
		least -= 2 * wear * b.scale / b.battery.oneWay
	}
	return max(0, least) * b.battery.oneWay
}

// plan sets the battery's best power in the first steps of a board, for the load that is
// on it. The battery ends no emptier than it began the period.
//
// It is dynamic programming, and exact: the worth of stored energy is concave and
// piecewise linear, so going back a step merges that step's prices into a sorted list.
func (p *batteryPlanner) plan(b *board, steps int, stored float64) {
	bat := b.battery
	if bat.kwh == 0 || bat.kw == 0 {
		return
	}
	salvage := 0.0
	if steps == len(b.cells) {
		salvage = b.salvage()
	}
	p.worth = append(p.worth[:0], band{bat.initial, prohibitive * prohibitive * b.scale}, band{bat.kwh - bat.initial, salvage})
	p.moves, p.ends, p.drops = p.moves[:0], append(p.ends[:0], 0), p.drops[:0]
	for i := steps - 1; i >= 0; i-- {
		if i == 0 {
			p.pricePresent(b, stored)
		}
		p.stepBack(b, &b.cells[i])
	}
	for i := range steps {
		back := steps - 1 - i
		next := stored - p.drops[back]
		for _, m := range p.moves[p.ends[back]:p.ends[back+1]] {
			next += max(0, min(m.kwh, m.level-next))
		}
		next = max(0, min(next, bat.kwh))
		b.cells[i].battery, stored = bat.powerFor(next-stored, b.hours()), next
	}
}

// stepBack turns the worth of stored energy at a step's end into that at its start.
func (p *batteryPlanner) stepBack(b *board, c *cell) {
	bat, hours, load := b.battery, b.hours(), c.fixed+b.nodeKW*c.busy
	first, lowest := len(p.moves), -min(bat.kw, load)
	var buffer tiers
	from := lowest
	for _, t := range b.tiersOf(c, &buffer) {
		upTo := min(t.upTo-load, bat.kw)
		if to := min(upTo, 0); to > from {
			p.moves, from = append(p.moves, move{band: band{(to - from) * hours / bat.oneWay, t.price*bat.oneWay - wear*b.scale}}), to
		}
		if upTo > from {
			p.moves, from = append(p.moves, move{band: band{(upTo - from) * hours * bat.oneWay, t.price/bat.oneWay + wear*b.scale}}), upTo
		}
	}
	moves := p.moves[first:]
	for i := len(moves) - 1; i >= 0; i-- {
		if i+1 < len(moves) {
			moves[i].price = min(moves[i].price, moves[i+1].price) // losses pay at a negative price
		}
		for _, w := range p.worth {
			if w.price <= moves[i].price {
				break
			}
			moves[i].level += w.kwh
		}
	}
	for _, m := range moves {
		at := 0
		for at < len(p.worth) && p.worth[at].price > m.price {
			at++
		}
		if at < len(p.worth) && p.worth[at].price == m.price {
			p.worth[at].kwh += m.kwh
		} else {
			p.worth = slices.Insert(p.worth, at, m.band)
		}
	}
	skip, keep, kept := bat.kw*hours*bat.oneWay, bat.kwh, p.worth[:0]
	for _, w := range p.worth {
		cut := min(skip, w.kwh)
		if skip, w.kwh = skip-cut, min(keep, w.kwh-cut); w.kwh > 0 {
			keep, kept = keep-w.kwh, append(kept, w)
		}
	}
	p.worth, p.ends, p.drops = kept, append(p.ends, len(p.moves)), append(p.drops, -lowest*hours/bat.oneWay)
}

// pricePresent ranks the ways to meet a load in the first step: the sun, the grid, charging less
// and discharging more. A task that took the battery's plan as fixed would see the grid's price
// for sun that the battery could do without.
func (p *batteryPlanner) pricePresent(b *board, stored float64) {
	bat, hours := b.battery, b.hours()
	powerTo := func(level float64) float64 { return max(-bat.kw, min(bat.powerFor(level-stored, hours), bat.kw)) }
	p.sources = p.sources[:0] // of power, and not of energy
	add := func(kw, price float64) {
		if kw > 0 {
			p.sources = append(p.sources, band{kw, price})
		}
	}
	level, met := 0.0, 0.0
	for _, w := range p.worth {
		from, to := powerTo(level), powerTo(level+w.kwh)
		add(to-max(from, 0), w.price*bat.oneWay)
		add(min(to, 0)-from, w.price/bat.oneWay)
		level += w.kwh
	}
	var buffer tiers
	for _, t := range b.tiersOf(&b.cells[0], &buffer) {
		if !math.IsInf(met, 1) {
			add(t.upTo-met, t.price)
			met = t.upTo
		}
	}
	slices.SortStableFunc(p.sources, func(a, b band) int { return cmp.Compare(a.price, b.price) })
	b.present, met = b.present[:0], -max(0, powerTo(level))
	for _, s := range p.sources {
		met += s.kwh
		b.present = append(b.present, tier{met, s.price})
	}
}

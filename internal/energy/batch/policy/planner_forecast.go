package policy

import (
	"math"
	"reflect"
	"time"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/nowcast"
)

// longestGap between two calls is made up slot by slot. After a longer one the corrector starts again.
const longestGap = site.Week

var correctorLayout = codec.Shape(reflect.TypeFor[nowcast.Carbon]())

// storedCorrector is a nowcast.Carbon, which is dropped if its layout has changed: the
// observation's past gives it again.
type storedCorrector struct {
	Layout string
	Data   []byte
	Slot   int // the last that it has seen
}

func (p *planner) storeCorrector() {
	p.state.Corrector.Layout, p.state.Corrector.Data = correctorLayout, nil
	if p.corrector != nil {
		p.state.Corrector.Data = codec.Append(nil, p.corrector, nil)
	}
}

func (s storedCorrector) restore() *nowcast.Carbon {
	corrector := new(nowcast.Carbon)
	if s.Layout != correctorLayout || codec.Decode(s.Data, corrector) != nil {
		return nil
	}
	return corrector
}

// forecast returns the corrected conditions of the horizon's slots, or nil if they are unknown.
// Call it at most once in a slot.
func (p *planner) forecast(o *batch.Observation, slot int) []site.Conditions {
	per := p.grid.stepsPerSlot()
	gone := p.StepAt(o.Now) - slot*per
	steps, known := expect(&p.Site, o, p.grid.Slots*per-gone)
	if !known {
		return nil
	}
	ahead := make([]site.Conditions, p.grid.Slots)
	for k := range ahead {
		ahead[k] = meanConditions(steps[max(0, k*per-gone) : (k+1)*per-gone])
	}
	for _, q := range []site.Quantity{site.Solar, site.BaseLoad} {
		carryError(ahead, q, o.Present[q]-steps[0][q], p.grid.Slot)
	}
	if p.Weights.Kg > 0 {
		present := max(0, ahead[0][site.Intensity]+o.Present[site.Intensity]-steps[0][site.Intensity])
		p.catchUp(o, slot)
		p.corrector.Correct(ahead, present)
		p.state.Corrector.Slot = slot
		ahead[0][site.Intensity] = present
	}
	return ahead
}

// catchUp brings the corrector to the slot before the present one.
func (p *planner) catchUp(o *batch.Observation, slot int) {
	next := p.state.Corrector.Slot + 1
	if p.corrector == nil || next > slot || p.grid.start(slot-next) > longestGap {
		local := p.Origin.Add(p.grid.start(slot))
		next = slot - p.grid.slotAt(time.Duration(local.Hour()*60+local.Minute())*time.Minute)
		var past []site.Conditions
		for k := next - p.grid.slotAt(site.LookBack); k < next; k++ {
			past = append(past, p.pastSlot(o, k))
		}
		p.corrector = nowcast.NewCarbon(&site.Site{Step: p.grid.Slot}, past, local.Weekday(), p.PriceLead)
	}
	for ; next < slot; next++ {
		c := p.pastSlot(o, next)
		truth := c[site.Intensity]
		c[site.Intensity] = math.NaN() // its forecast is lost
		p.corrector.Correct([]site.Conditions{c}, truth)
	}
}

func (p *planner) pastSlot(o *batch.Observation, slot int) (c site.Conditions) {
	per := p.grid.stepsPerSlot()
	if first := len(o.Past) - p.StepAt(o.Now) + slot*per; first >= 0 {
		return meanConditions(o.Past[first : first+per])
	}
	for q := range c {
		c[q] = math.NaN()
	}
	return c
}

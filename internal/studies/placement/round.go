package placement

import (
	"math"
	"time"
)

// round is all that a policy is told. It holds predictions, and no true need.
type round struct {
	number int // from 0 at the end of training
	start  time.Time
	hours  float64
	prices prices
	fleet  *fleet
	guests []guest
	misses []miss
}

// guest is a VM that runs in the round.
type guest struct {
	prediction
	name     string
	floor    float64 // the grant that it is owed where there is room
	memory   float64
	previous int // its host in the round before, or -1
}

// fullGrant returns the grant at which the SLA is expected to reach 1, or the floor if that is more.
func (v *guest) fullGrant() float64 { return max(v.floor, v.Response.grantAt(1, v.Need)) }

// revenue returns what a VM is expected to pay for a grant, if its need is as predicted.
func (r *round) revenue(v *guest, given float64) float64 {
	return r.prices.VM * r.hours * v.Response.sla(v.Need, given, r.prices.Alpha)
}

// bill returns the price of drawing some watts for the round.
func (r *round) bill(watts float64) float64 { return watts * 0.001 * r.hours * r.prices.Energy }

// cheapestCPU returns the least that a further CPU costs on any host.
func (r *round) cheapestCPU() float64 {
	least := math.Inf(1)
	for _, g := range r.fleet.groups {
		least = min(least, r.bill(g.leastSlope()))
	}
	return least
}

// moveCost returns what it costs to have a VM on a host.
func (r *round) moveCost(vm, host int) float64 {
	if previous := r.guests[vm].previous; previous < 0 || previous == host {
		return 0
	}
	return r.prices.Migration
}

func (r *round) byFallingNeed() []int {
	return descending(len(r.guests), func(vm int) float64 { return r.guests[vm].Need })
}

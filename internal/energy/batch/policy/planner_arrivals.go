package policy

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
)

// workloadMemory is the time in which a job's weight falls to 1/e. It spans some weekends, and
// still follows a change in the load.
const workloadMemory = 3 * site.Week

// delayShare of a job's wait counts in its footprint. With none, the clean hours would look
// empty of the jobs that are yet to be deferred into them. With all, their queueing would count twice.
const delayShare = 0.4

// workload is what has been learnt of the jobs as a whole, as sums with exponential forgetting.
type workload struct {
	Started  bool
	Aged     time.Duration // when the sums last forgot
	Days     [2]float64    // watched: workdays, and weekends
	Work     [2]float64    // submitted on them
	CoreWork float64       // the hours for which all jobs would fill the cores
	// Footprint is, for each pool and each hour of the day, the load that the jobs submitted in
	// that hour made in each later slot.
	Footprint [pools][24][]float64

	Jobs, Energy    float64 // how many, and their kWh
	Wait            float64 // their hours from being ready to starting
	Measured, Rated float64 // the kWh of those with a meter, and the same by the site's ratings
}

func dayType(t time.Time) int {
	if day := t.Weekday(); day == time.Saturday || day == time.Sunday {
		return 1
	}
	return 0
}

// age lets time pass, in whole hours.
func (w *workload) age(origin time.Time, now time.Duration) {
	w.Aged = max(w.Aged, now-4*workloadMemory)
	hours := 0.0
	decay := math.Exp(-float64(time.Hour) / float64(workloadMemory))
	for ; w.Aged+time.Hour <= now; w.Aged += time.Hour {
		w.Days[0], w.Days[1] = decay*w.Days[0], decay*w.Days[1]
		w.Days[dayType(origin.Add(w.Aged))] += 1.0 / 24
		hours++
	}
	if hours == 0 {
		return
	}
	decay = math.Pow(decay, hours)
	for _, sum := range []*float64{&w.Work[0], &w.Work[1], &w.CoreWork, &w.Jobs, &w.Energy, &w.Wait, &w.Measured, &w.Rated} {
		*sum *= decay
	}
	for pool := range w.Footprint {
		for _, row := range &w.Footprint[pool] {
			for k := range row {
				row[k] *= decay
			}
		}
	}
}

func (p *planner) learnWorkload(f *batch.Finished, now time.Duration) {
	w, run := &p.state.Workload, max(0, f.End-f.Start)
	weight := math.Exp(float64(min(0, f.End-now)) / float64(workloadMemory))
	rated := weight * float64(p.Power(f.Size).Over(run.Hours()))
	w.Jobs += weight
	w.Energy += rated
	if f.Power > 0 {
		w.Measured += weight * float64(f.Power.Over(run.Hours()))
		w.Rated += rated
	}
	ready := min(f.Ready(), f.Start)
	w.Wait += weight * (f.Start - ready).Hours()
	local, shares := p.Origin.Add(ready), p.shares(f.Size)
	w.Work[dayType(local)] += weight * dominant(shares) * run.Hours()
	w.CoreWork += weight * shares[corePool] * run.Hours()
	from := p.grid.inSlots(ready-p.grid.start(p.grid.slotAt(ready))) + delayShare*p.grid.inSlots(min(f.Start-ready, p.MaxDelay))
	to := from + p.grid.inSlots(run)
	for pool, share := range shares {
		if share == 0 {
			continue
		}
		row := &w.Footprint[pool][local.Hour()]
		if *row == nil {
			*row = make([]float64, p.grid.Slots)
		}
		for k := int(from); k < len(*row) && float64(k) < to; k++ {
			(*row)[k] += weight * share * (min(to, float64(k+1)) - max(from, float64(k)))
		}
	}
}

// utilisation is the share of the cores that jobs have taken lately.
func (w *workload) utilisation() float64 { return w.CoreWork / (24 * max(1, w.Days[0]+w.Days[1])) }

// powerRatio is that of measured power to the site's ratings, or 1 if none was measured.
func (w *workload) powerRatio() float64 {
	if w.Rated > 0 {
		return w.Measured / w.Rated
	}
	return 1
}

// addExpectedArrivals adds the load of the jobs that are still to be submitted.
func (p *planner) addExpectedArrivals(plan *plan) {
	w := &p.state.Workload
	days, work := w.Days[0]+w.Days[1], w.Work[0]+w.Work[1]
	if work == 0 {
		return
	}
	days = max(1, days)
	for k := range p.grid.Slots {
		// A slot of several hours takes the jobs of each.
		for gone := time.Duration(0); gone < p.grid.Slot; gone += time.Hour {
			local := p.Origin.Add(p.grid.start(plan.Slot+k) + gone)
			// The type of day's rate against the mean is shrunk towards 1 by one mean day.
			kind := dayType(local)
			level := (w.Work[kind]*days/work + 1) / (w.Days[kind] + 1)
			scale := level * min(time.Hour, p.grid.Slot-gone).Hours() / days
			for pool := range plan.Demand {
				demand, row := plan.Demand[pool][k:], w.Footprint[pool][local.Hour()]
				for lag := range min(len(row), len(demand)) {
					demand[lag] += scale * row[lag]
				}
			}
		}
	}
}

package grid

import (
	"cmp"
	"context"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// bounds holds lower bounds on the makespan. Where resources leave, a schedule
// may leave undone the jobs that fit no lasting resource, and so end sooner.
type bounds struct {
	possible int     // jobs that some schedule could finish
	allS     float64 // for a schedule that finishes them all
	dueS     float64 // for any schedule
}

func (b bounds) given(served int) float64 {
	if served == b.possible {
		return b.allS
	}
	return b.dueS
}

func findBounds(ctx context.Context, in *instance) (bounds, error) {
	possible, due := in.servable()
	b := bounds{possible: len(possible), allS: lowerBound(ctx, in, possible)}
	b.dueS = b.allS
	if len(due) < len(possible) {
		b.dueS = lowerBound(ctx, in, due)
		b.allS = max(b.allS, b.dueS)
	}
	return b, ctx.Err()
}

// lowerBound bounds the makespan of some jobs, given in the order of arrival, by
// the linear relaxation in which jobs may be split, and by the slowest single job.
// Failures only add work, so it leaves them out.
func lowerBound(ctx context.Context, in *instance, jobs []*job) float64 {
	if len(jobs) == 0 {
		return 0
	}
	if !in.matrix {
		return slowestJob(ctx, in, jobs, splitBound(ctx, in, jobs))
	}
	slowest := slowestJob(ctx, in, jobs, 0)
	runS := make([][]float64, len(jobs))
	for i, j := range jobs {
		runS[i] = j.runS
	}
	relaxed, _ := searchDual(ctx, runS, slowest)
	return max(slowest, relaxed*(1-rounding(len(jobs)+len(in.resources))))
}

// rounding is the most by which two orders of adding n terms can differ, relatively.
// A bound gives up that much, so that not even the last bit of a makespan is below it.
func rounding(n int) float64 { return float64(n+4) * 0x1p-52 }

// slowestJob raises a bound to the soonest that each job could end.
func slowestJob(ctx context.Context, in *instance, jobs []*job, bound float64) float64 {
	fastestFirst := stats.Order(len(in.resources), func(row int32) float64 { return -in.resources[row].speed })
	for i, j := range slices.Backward(jobs) {
		if i%instantsPerLook == 0 && ctx.Err() != nil {
			break
		}
		soonest := never
		for _, row := range fastestFirst {
			if !j.fits(&in.resources[row]) {
				continue
			}
			soonest = min(soonest, in.soonestEndS(j, row))
			if soonest <= bound {
				break
			}
		}
		bound = max(bound, soonest)
	}
	return bound
}

// supply is the work that some resources can have done by any time: piecewise linear, from 0.
type supply []supplyPiece

type supplyPiece struct{ fromS, work, speed float64 }

func supplyOf(in *instance, counts func(*resource) bool) supply {
	changes := supply{{}}
	for row, s := range in.stays {
		if r := &in.resources[row]; s.joinS < never && counts(r) {
			changes = append(changes, supplyPiece{fromS: s.joinS, speed: r.speed})
			if s.leaveS < never {
				changes = append(changes, supplyPiece{fromS: s.leaveS, speed: -r.speed})
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b supplyPiece) int { return cmp.Compare(a.fromS, b.fromS) })
	// Taking a speed away again leaves an error, which must err towards more supply.
	slack := 0.0
	for i := 1; i < len(changes); i++ {
		before, c := changes[i-1], &changes[i]
		slack += before.speed * 0x1p-52
		if c.speed < 0 {
			c.speed, slack = c.speed+slack, 0
		}
		c.work, c.speed = before.work+before.speed*(c.fromS-before.fromS), max(0, before.speed+c.speed)
	}
	return changes
}

// finishS bounds the end of the jobs that count: at any arrival, all the work that
// has yet to arrive must be done with what is supplied from then on. If the resources
// leave too soon for that, any time is a bound, and it returns that of the last leave.
func (s supply) finishS(in *instance, jobs []*job, counts func(*job) bool) float64 {
	var later, needed float64
	piece := len(s) - 1
	for _, j := range slices.Backward(jobs) {
		if !counts(j) {
			continue
		}
		for s[piece].fromS > j.arrivalS {
			piece--
		}
		later += j.work
		needed = max(needed, s[piece].work+s[piece].speed*(j.arrivalS-s[piece].fromS)+later)
	}
	safe := 1 - rounding(len(jobs)+len(s))
	needed *= safe
	for piece = 0; piece+1 < len(s) && s[piece+1].work < needed; {
		piece++
	}
	p := s[piece]
	if p.speed == 0 || piece == len(s)-1 && !slices.ContainsFunc(in.stays, stay.lasts) {
		return p.fromS
	}
	return (p.fromS + (needed-p.work)/p.speed) * safe
}

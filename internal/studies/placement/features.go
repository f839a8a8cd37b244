package placement

import (
	"iter"
	"math"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/datasets/vms"
)

// moment is one running VM in one round.
type moment struct {
	round, vm int
	// past holds the VM's needs in the earlier rounds in which it ran, and pastMean their mean.
	past     []float64
	pastMean float64
}

// moments yields the running VMs of the rounds before end, in order.
func (t timeline) moments(end int) iter.Seq[moment] {
	return func(yield func(moment) bool) {
		latest := make([]moment, len(t.Names))
		for round := range end {
			for _, vm := range t.running(round) {
				m := &latest[vm]
				m.round, m.vm = round, vm
				if !yield(*m) {
					return
				}
				m.past = append(m.past, t.need(round, vm))
				m.pastMean += (t.need(round, vm) - m.pastMean) / float64(len(m.past))
			}
		}
	}
}

// back returns the need some rounds ago, or the earliest. There must be a past.
func (m moment) back(rounds int) float64 { return m.past[max(0, len(m.past)-rounds)] }

// feature is an input of the CPU model. NaN is unknown.
type feature struct {
	name  string
	value func(moment) float64
}

// requestColumns returns those that the load has. They are known when a round begins.
func (t timeline) requestColumns() []vms.Quantity {
	var present []vms.Quantity
	for _, q := range []vms.Quantity{vms.Requests, vms.Bytes, vms.Seconds} {
		if t.Values[q] != nil {
			present = append(present, q)
		}
	}
	return present
}

// features returns the request columns or, with none, summaries of earlier needs.
func (t timeline) features() []feature {
	var all []feature
	for _, q := range t.requestColumns() {
		all = append(all, feature{q.String(), func(m moment) float64 { return t.Values[q][m.round][m.vm] }})
	}
	if all != nil {
		return all
	}
	add := func(name string, value func(moment) float64) {
		all = append(all, feature{name, func(m moment) float64 {
			if len(m.past) == 0 {
				return math.NaN()
			}
			return value(m)
		}})
	}
	add("cpu_1_back", func(m moment) float64 { return m.back(1) })
	add("cpu_2_back", func(m moment) float64 { return m.back(2) })
	add("cpu_3_back", func(m moment) float64 { return m.back(3) })
	add("cpu_mean_of_12", func(m moment) float64 { return stat.Mean(m.past[max(0, len(m.past)-12):], nil) })
	add("cpu_mean_so_far", func(m moment) float64 { return m.pastMean })
	if perDay := int(24 * time.Hour / t.Length); perDay > 3 && t.first >= 2*perDay {
		add("cpu_a_day_back", func(m moment) float64 { return m.back(perDay) })
	}
	return all
}

func appendValues(row []float64, features []feature, m moment) []float64 {
	for _, f := range features {
		row = append(row, f.value(m))
	}
	return row
}

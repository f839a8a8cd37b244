package main

import (
	"fmt"
	"slices"
)

func forecastSection(t trials) section {
	zero := t.of("deepar", "mase").minus(t.of("deepar", "mase"))
	rows := [][]string{{"Policy", "`smape_daylight`", "`wql`", "`coverage80_daylight`"}}
	for _, policy := range []string{"deepar-paper", "deepar", "empirical", "seasonal-naive"} {
		rows = append(rows, []string{code(policy), ratio.interval(t.of(policy, "smape_daylight")),
			unit{1, 3, ""}.interval(t.of(policy, "wql")), percent.interval(t.of(policy, "coverage80_daylight"))})
	}
	return section{"forecast", "Solar forecasts", []claim{
		{text: "DeepAR's MASE", paper: "0.55, 0.32", unit: ratio, target: atMost(0.55), weaker: below(1),
			ours: t.of("deepar-paper", "mase"), bound: zero, own: t.of("deepar", "mase")},
		{text: "DeepAR's sMAPE", paper: "1.28, 1.21", unit: ratio, target: atMost(1.28),
			ours: t.of("deepar-paper", "smape"), bound: zero, own: t.of("deepar", "smape")},
	}, []string{table("Metrics that the paper does not report, beside two forecasts that need no training:", rows)}}
}

const (
	windowKey   = "params.forward_window"
	utilisation = "solar_utilisation"
	hour        = 3600.0
	// nearly is the share of a whole that rounds to it, in whole percents.
	nearly = 0.995
)

// A workload is the trials of one profile and size of tasks.
type workload struct {
	name string
	trials
}

func (w workload) window(hours float64) trials { return w.where(windowKey, hours*hour) }

// mostUtilisation is the bound as a utilisation: with no idle power, energy follows work.
func mostUtilisation(t trials) values {
	return t.of("adaptive", utilisation).over(t.of("adaptive", "share_of_bound"))
}

func solarSection(t trials) section {
	pick := func(name, profile string, workS float64) workload {
		return workload{name, t.where("inputs.tasks.generate.profile", profile).where("inputs.tasks.generate.work_s", workS)}
	}
	// As in the paper, ML tasks ask for more than the sun gives, and edge tasks for less.
	ml, edge := pick("ML", "ml", 30), pick("Edge", "edge", 15)
	all := []workload{ml, edge, pick("Light ML", "ml", 15), pick("Heavy edge", "edge", 30)}
	mlGain, edgeGain := ml.forecastGain("24.0%, 26.4%", 0.24), edge.forecastGain("3.6%, 5.3%", 0.036)
	early := ml.window(8)
	claims := []claim{mlGain, edgeGain,
		{text: "ML tasks gain more than edge tasks", paper: "20.4, 21.1 points", unit: points, target: someEffect,
			ours: mlGain.ours.minus(edgeGain.ours), own: mlGain.own.minus(edgeGain.own)}}
	claims = slices.Concat(claims, ml.quantileClaims(), edge.quantileClaims(), []claim{
		{text: "ML, 8 h: quantile 0.9 hands over more tasks than 0.5", unit: count, target: above(0),
			ours: early.of("optimistic", "handovers").minus(early.of("forward", "handovers")),
			own:  early.of("adaptive", "handovers").minus(early.of("forward", "handovers"))},
	}, ml.windowClaims(), edge.windowClaims(), []claim{
		{text: "ML, 8 h: all the sun is used", paper: "100%", unit: percent, target: atLeast(nearly), weaker: atLeast(0.9),
			ours: early.of("forward", utilisation), bound: mostUtilisation(early), own: early.of("adaptive", utilisation)},
	})
	return section{"solar", "Solar scheduling", claims, []string{windowTable(all)}}
}

func (w workload) forecastGain(paper string, least float64) claim {
	t := w.window(0)
	base := t.of("reactive", utilisation)
	return claim{text: w.name + ": `predictive` uses more sun than `reactive`", paper: paper, unit: percent,
		target: atLeast(least), weaker: someEffect, ours: t.of("predictive", utilisation).gain(base),
		bound: mostUtilisation(t).gain(base), own: t.of("adaptive", utilisation).gain(base)}
}

func (w workload) quantileClaims() []claim {
	t := w.window(0)
	more := func(text, policy, than string) claim {
		base := t.of(than, utilisation)
		return claim{text: w.name + ": " + text, unit: percent, target: someEffect, ours: t.of(policy, utilisation).gain(base),
			bound: mostUtilisation(t).gain(base), own: t.of("adaptive", utilisation).gain(base)}
	}
	return []claim{
		more("quantile 0.5 uses more sun than 0.1", "forward", "conservative"),
		more("quantile 0.9 uses more sun than 0.5", "optimistic", "forward"),
	}
}

func (w workload) windowClaims() []claim {
	t := w.window(8)
	base := t.of("predictive", utilisation)
	return []claim{
		{text: w.name + ": an 8 h window uses more sun than none", unit: percent, target: someEffect,
			ours: t.of("forward", utilisation).gain(base), bound: mostUtilisation(t).gain(base), own: t.of("adaptive", utilisation).gain(base)},
		{text: w.name + ": the best window", paper: "8 h", unit: unit{1 / hour, 1, " h"},
			target: between(7*hour, 9*hour), weaker: between(4*hour, 12*hour),
			ours: w.bestWindow("forward"), own: w.bestWindow("adaptive")},
	}
}

// bestWindow is the shortest window that uses nearly as much sun as any.
func (w workload) bestWindow(policy string) values {
	windows := w.levels(windowKey)
	var used []values
	for _, window := range windows {
		used = append(used, w.where(windowKey, window).of(policy, utilisation))
	}
	return bySeed(func(x []float64) float64 {
		enough := nearly * slices.Max(x)
		if i := slices.IndexFunc(x, func(u float64) bool { return u >= enough }); i >= 0 {
			return windows[i]
		}
		return enough // NaN, since some trial had no utilisation
	}, used...)
}

func windowTable(workloads []workload) string {
	windows := workloads[0].levels(windowKey)
	rows := [][]string{{"Window"}}
	for _, window := range windows {
		rows[0] = append(rows[0], fmt.Sprintf("%g h", window/hour))
	}
	for _, w := range workloads {
		used, most := []string{w.name + ", `forward`"}, []string{w.name + ", bound"}
		for _, window := range windows {
			t := w.where(windowKey, window)
			used, most = append(used, percent.mean(t.of("forward", utilisation))), append(most, percent.mean(mostUtilisation(t)))
		}
		rows = append(rows, used, most)
	}
	return table("Solar utilisation by forward window:", rows)
}

package main

import (
	"fmt"
	"slices"
)

const priceKey = "params.energy_price"

// A profits is a row of the paper's table, in euros.
type profits struct{ price, firstFit, lambdaRR, bestFit, milp float64 }

var paperProfits = []profits{{0.09, 177.29, 241.05, 321.00, 326.94}, {0.45, 69.87, 132.61, 255.98, 270.54}}

// placementSection takes the trials of the heuristics, and those with milp, if any.
func placementSection(heuristics, solved trials) section {
	var claims []claim
	for _, paper := range paperProfits {
		claims = append(claims, paper.claims(heuristics.where(priceKey, paper.price), solved.where(priceKey, paper.price))...)
	}
	cheap, dear := heuristics.where(priceKey, 0.09), heuristics.where(priceKey, 0.45)
	falls := func(what, metric string) claim {
		return claim{text: "From 0.09 to 0.45 €/kWh, `best-fit`'s " + what + " falls", unit: percent, target: someEffect,
			ours: dear.of("best-fit", metric).saving(cheap.of("best-fit", metric)),
			own:  dear.of("search", metric).saving(cheap.of("search", metric))}
	}
	energy, sla := falls("energy", "energy_kwh"), falls("SLA", "mean_sla")
	energy.paper, sla.paper = "203.4 to 139.8 kWh", "0.866 to 0.818"
	energy.target, energy.weaker = atLeast(1-139.8/203.4), someEffect
	sla.target, sla.weaker = atLeast(1-0.818/0.866), someEffect
	tables := []string{priceTable(heuristics)}
	if gaps := solved.where("policy", "milp").column("mip_gap"); len(gaps) > 0 {
		tables = append(tables, fmt.Sprintf("`milp` proved a mean gap of at most %.2f%% in each trial.\n", 100*slices.Max(gaps)))
	}
	return section{"placement", "VM placement", append(claims, energy, sla), tables}
}

// claims tests each step in the paper's order of the policies.
func (p profits) claims(heuristics, solved trials) []claim {
	prefix := fmt.Sprintf("%g €/kWh: ", p.price)
	earns := func(t trials, policy, than string, more, less float64) claim {
		base := t.of(than, "profit")
		return claim{text: prefix + code(policy) + " earns more than " + code(than),
			paper: fmt.Sprintf("%.0f against %.0f €", more, less), unit: percent, target: atLeast(more/less - 1), weaker: someEffect,
			ours: t.of(policy, "profit").gain(base), bound: t.of(than, "profit_bound").gain(base), own: t.of("search", "profit").gain(base)}
	}
	best := solved.of("milp", "profit")
	return []claim{
		earns(heuristics, "lambda-rr", "first-fit", p.lambdaRR, p.firstFit),
		earns(heuristics, "best-fit", "first-fit", p.bestFit, p.firstFit),
		earns(heuristics, "best-fit", "lambda-rr", p.bestFit, p.lambdaRR),
		earns(solved, "milp", "best-fit", p.milp, p.bestFit),
		{text: prefix + "`best-fit` earns nearly as much as `milp`", paper: percent.number(p.bestFit/p.milp) + "%", unit: percent,
			target: atLeast(p.bestFit / p.milp), weaker: atLeast(0.9), ours: solved.of("best-fit", "profit").over(best),
			bound: solved.of("milp", "profit_bound").over(best), own: solved.of("search", "profit").over(best)},
	}
}

func priceTable(all trials) string {
	policies := []string{"first-fit", "lambda-rr", "best-fit", "search"}
	rows := [][]string{{"€/kWh"}}
	for _, policy := range policies {
		rows[0] = append(rows[0], code(policy))
	}
	rows[0] = append(rows[0], "Bound")
	for _, price := range all.levels(priceKey) {
		t, row := all.where(priceKey, price), []string{fmt.Sprint(price)}
		for _, policy := range policies {
			row = append(row, count.interval(t.of(policy, "profit")))
		}
		rows = append(rows, append(row, count.mean(t.of("search", "profit_bound"))))
	}
	return table("Profit in €, by the price of power:", rows)
}

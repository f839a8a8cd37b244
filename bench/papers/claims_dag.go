package main

func dagSection(all trials) section {
	const countKey, energy = "inputs.dags.generate.count", "energy_j"
	var claims []claim
	for _, idle := range []string{"makespan", "span"} {
		counted, prefix := all.where("params.idle", idle), code(idle)+": "
		few, t := counted.where(countKey, 5.0), counted.where(countKey, 40.0)
		saves := func(text, policy, than string) claim {
			base := t.of(than, energy)
			return claim{text: prefix + text, unit: percent, target: someEffect, ours: t.of(policy, energy).saving(base),
				bound: t.of("search", "energy_bound_j").saving(base), own: t.of("search", energy).saving(base)}
		}
		growth := func(policy string) values { return t.of(policy, "saving").minus(few.of(policy, "saving")) }
		for _, method := range []struct {
			policy string
			rivals []string
		}{{"meo", []string{"ees", "ead-pro"}}, {"mes", []string{"eadus", "tebus"}}} {
			name := code(method.policy)
			headline := saves(name+" saves energy", method.policy, "traditional")
			headline.paper, headline.target, headline.weaker = "20% or more", atLeast(0.2), someEffect
			nodes := claim{text: prefix + name + " saves nodes", unit: percent, target: atLeast(0.6), weaker: someEffect,
				ours: t.of(method.policy, "processor_saving"), own: t.of("search", "processor_saving")}
			if method.policy == "mes" {
				nodes.paper = "60% or more"
			}
			claims = append(claims, headline, nodes,
				claim{text: prefix + name + " saves more with 40 DAGs than with 5", unit: points, target: someEffect,
					ours: growth(method.policy), own: growth("search")})
			for _, rival := range method.rivals {
				claims = append(claims, saves(name+" takes less energy than "+code(rival), method.policy, rival))
			}
		}
	}
	return section{name: "dag", title: "Many DAGs", claims: claims}
}

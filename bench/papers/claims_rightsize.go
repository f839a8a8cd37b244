package main

import "fmt"

func rightsizeSection(all trials) section {
	var claims []claim
	// The paper's figures are in slices of 180 s.
	for i, paper := range []struct{ dynamic, static float64 }{{112, 126}, {154, 161}} {
		t, prefix := all.where("params.preset", fmt.Sprintf("case-%d", i+1)), fmt.Sprintf("Case %d: ", i+1)
		saves := func(text, metric string, dynamic, static float64) claim {
			base, share := t.of("static", metric), 1-dynamic/static
			c := claim{text: prefix + text, paper: fmt.Sprintf("%g against %g", dynamic, static), unit: percent,
				target: atLeast(share), weaker: someEffect,
				ours: t.of("kriging", metric).saving(base), own: t.of("adaptive", metric).saving(base)}
			if metric == "run_s" || metric == "duration_s" {
				c.bound = t.of("static", "run_bound_s").saving(base)
			}
			return c
		}
		claims = append(claims,
			saves("`kriging` saves time", "run_s", paper.dynamic, paper.static),
			saves("also with probes and resizes counted", "duration_s", paper.dynamic, paper.static))
		if i == 1 {
			claims = append(claims,
				saves("it saves vCPU time", "run_vcpu_s", 453, 483),
				saves("it saves memory time", "run_memory_gb_s", 959, 966))
		}
		claims = append(claims, claim{text: prefix + "phases that run at the paper's size", paper: "all", unit: percent,
			target: atLeast(nearly), weaker: above(0.5),
			ours: t.of("kriging", "best_size_share"), own: t.of("adaptive", "best_size_share")})
	}
	return section{name: "rightsize", title: "Kriging", claims: claims}
}

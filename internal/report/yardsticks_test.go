package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// A job of 1 kWh costs 10 on arrival and 2 at best. What its logged start cost differs by case.
func TestTheVerdictLeadsWithTheSmallerSaving(t *testing.T) {
	const tariff = `[{from: "10:00", to: "11:00", price: 2.5}, {from: "11:00", to: "12:00", price: 9}, {from: "12:00", to: "13:00", price: 2},
    {from: "13:00", to: "14:00", price: 1}, {from: "14:00", to: "15:00", price: 20}, {price: 10}]`
	for _, c := range []struct{ start, policies, want, not string }{
		{"10:00", "backfill, as-logged, best-window", "20.0% below as-logged's 2.50", "80.0%"},
		{"10:00", "backfill, best-window", "as-logged already does 7.500 currency units better than backfill", "80.0%"},
		{"11:00", "backfill, best-window", "80.0% below backfill's 10 currency units (one seed, so untested), and 77.8% below as-logged's 9", "overstates"},
		{"13:00", "backfill, as-logged, best-window", "100.0% above as-logged's 1", "80.0%"},
		{"14:00", "as-logged, best-window", "80.0% below backfill's 10", "90.0%"},
	} {
		log := studytest.File(t, "jobs.csv", "submit,start,run_s,limit_s\n2025-06-01 00:00,2025-06-01 "+c.start+",3600,3600\n")
		folder := run(t, fmt.Sprintf("study: cluster\ninputs:\n  jobs: %s\n  price: %s\npolicies: [%s]\n"+
			"params: {objective: cost, max_delay: 12h, site: {nodes: 1, max_w: 1000}}", log, tariff, c.policies))
		conclusion, err := report.Conclude(folder)
		check(t, err)
		if *conclusion.Best != "best-window" || !strings.Contains(conclusion.Verdict, c.want) || strings.Contains(conclusion.Verdict, c.not) {
			t.Errorf("with a logged start at %s and %s, the verdict is %q", c.start, c.policies, conclusion.Verdict)
		}
		if c.not == "80.0%" {
			for _, text := range []string{closing(t, folder), table(t, folder, "markdown"), page(t, folder)} {
				if !strings.Contains(text, "vs as-logged") || strings.Contains(text, "80.0%") || strings.Contains(text, "% of backfill") {
					t.Errorf("with a logged start at %s and %s, a table or a chart gives the saving against backfill", c.start, c.policies)
				}
			}
		}
		if c.start == "10:00" {
			expect(t, closing(t, folder), "+300.0%", "-20.0%")
			expect(t, table(t, folder, "csv", "diff_share"), "-0.8")
		}
	}
}

func TestEachUserInTheChartIsNamed(t *testing.T) {
	log := "submit,run_s,user\n"
	for i := range 40 {
		log += fmt.Sprintf("2025-06-01 00:00,%d,user%02d\n", 3600-i, i)
	}
	text := page(t, run(t, fmt.Sprintf("study: cluster\ninputs:\n  jobs: %s\n  price: [{from: '03:00', to: '09:00', price: 1}, {price: 2}]\n"+
		"policies: [backfill, best-window]\nparams: {objective: cost, site: {nodes: 40}}", studytest.File(t, "jobs.csv", log))))
	expect(t, text, "first 12 of 40 groups", "user00", "user01", "user11", "price per kWh")
}

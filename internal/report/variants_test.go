package report_test

import (
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/report"
)

const mineAndOthers = "seeds: 3\npolicies: [plain, " + half + ", {name: mine, use: plain}]\n"

func TestAPolicysSettingsAreRankedAsIfEachWereListed(t *testing.T) {
	for _, shared := range []string{"", "params.load: [0, 50], "} {
		swept := run(t, mineAndOthers+"sweep: {policies.mine.params.scale: [0.9, 0.4], "+shared+"policies.mine.params.wait: [0h, 2h]}")
		var listed []string
		for _, setting := range [][2]string{{"0.9", "0s"}, {"0.9", "2h"}, {"0.4", "0s"}, {"0.4", "2h"}} {
			listed = append(listed, "{name: 'mine (scale = "+setting[0]+", wait = "+setting[1]+")', use: plain, params: {scale: "+setting[0]+", wait: "+setting[1]+"}}")
		}
		want := table(t, run(t, "seeds: 3\npolicies: [plain, "+half+", "+strings.Join(listed, ", ")+"]\nsweep: {"+shared+"}"), "markdown")
		got := table(t, swept, "markdown")
		for _, addition := range []string{
			"The best of mine's 4 settings is picked on these same trials, so it may do less well on others. ", " over all the policies' settings",
		} {
			expect(t, got, addition)
			got = strings.Replace(got, addition, "", 1)
		}
		if got != want {
			t.Errorf("the sweep gives\n%s\nand the list\n%s", got, want)
		}
		conclusion, err := report.Conclude(swept)
		if check(t, err); *conclusion.Best != "mine" {
			t.Errorf("the best is %s", *conclusion.Best)
		}
		expect(t, page(t, swept), "Along policies.mine.params.scale", "it holds plain, mine (scale = 0.9, wait = 0s), half and mine (scale = 0.4, wait = 0s).", ">0.4, 0s<")
		expect(t, table(t, swept, "csv"), "mine_scale,", "mine_wait_s,policy,")
	}
}

func TestAnUntouchedWinnerWinsOnce(t *testing.T) {
	text := closing(t, run(t, mineAndOthers+"sweep: {policies.mine.params.load: {from: 1, to: 50, step: 1}}"))
	expect(t, text, "half has the lowest energy_j, 60 J: 50.0% below plain's 120 J (better on 3 of 3 seeds", "mine (load = 10)", "the 10 best settings")
	if strings.Contains(text, "points") || strings.Contains(text, "load = 11") || strings.Contains(text, "picked") {
		t.Errorf("got\n%s", text)
	}
}

func TestTheBaselinesSettingsEachHaveAMark(t *testing.T) {
	folder := run(t, "seeds: 3\n"+pair+"sweep: {policies.plain.params.scale: [1, 0.25]}")
	expect(t, closing(t, folder), "at 1 of 2 points")
	expect(t, page(t, folder), "it holds plain (scale = 1), half and plain (scale = 0.25).", "Gains are over plain (scale = 1).")
}

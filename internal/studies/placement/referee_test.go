package placement

import (
	"math"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestRefereeCatchesEachBrokenRule(t *testing.T) {
	r := paperRound(2, 0.09, 3, 2, 2)
	r.fleet.groups[0].memory = 8
	for vm := range r.guests {
		r.guests[vm].memory = 3
	}
	one := func(hosts []int, grants ...float64) []placement { return []placement{{hosts, grants}} }
	good := one([]int{0, 1, 1}, 3, 2, 2)
	for _, c := range []struct {
		rounds []placement
		want   string
	}{
		{good, ""},
		{nil, "has 0 rounds"},
		{append(good, good...), "has 2 rounds"},
		{one(nil), "exactly one host"},
		{one([]int{0, 1, 1, 0}, 3, 2, 2), "exactly one host"},
		{one([]int{0, 1, 1}, 3, 2), "exactly one host"},
		{one([]int{0, 1, 2}, 3, 2, 2), `"vm2" is on host 2`},
		{one([]int{-1, 1, 1}, 3, 2, 2), `"vm0" is on host -1`},
		{one([]int{0, 1, 1}, 3, math.NaN(), 2), `"vm1" is granted NaN`},
		{one([]int{0, 1, 1}, math.Inf(1), 2, 2), `"vm0" is granted +Inf`},
		{one([]int{0, 1, 1}, 3, 5, -1), `"vm2" is granted -1`},
		{one([]int{0, 1, 1}, 3, 2, 2.00001), "host 1 grants 4.00001 CPUs"},
		{one([]int{0, 0, 0}, 2, 1, 1), "take 9 GB of memory"},
		{one([]int{0, 1, 1}, 1.4, 2, 2), "below the 1.5 of min_grant, while host 0 has 4 beyond"},
		{one([]int{0, 1, 1}, 3, 3.5, 0.5), "below the 1 of min_grant, while host 0 has 2.5 beyond"},
		{one([]int{0, 1, 1}, 4, 4, 0), `"vm2" is granted 0 CPUs, below the 1 of min_grant`},
	} {
		err := refereeOf(r, 0.5).judge(schedule{Rounds: c.rounds}, &ledger{bounds: []float64{0}}, t.Context().Err)
		if c.want != "" {
			studytest.WantInfeasible(t, err, c.want)
		} else if err != nil {
			t.Errorf("the sound schedule gave %v", err)
		}
	}
}

func TestRefereeWaivesMinGrantOnlyForWantOfRoom(t *testing.T) {
	for _, c := range []struct {
		minGrant float64
		grants   []float64
		sound    bool
	}{
		{1, []float64{3, 1}, true},
		{1, []float64{2, 2}, true},
		{1, []float64{3, 0.5}, false},
		{0.5, []float64{2.5, 1.5}, true},
		{0.5, []float64{3, 1}, false},
	} {
		s := schedule{Rounds: []placement{{[]int{0, 0}, c.grants}}}
		err := refereeOf(paperRound(1, 0.09, 3, 3), c.minGrant).judge(s, &ledger{bounds: []float64{0}}, t.Context().Err)
		if (err == nil) != c.sound {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestRefereeCountsByTheModel(t *testing.T) {
	r := paperRound(4, 0.5, 2, 2, 0, 1, 0.5)
	r.prices.Migration = 0.01
	l := &ledger{bounds: []float64{0}, hostOf: map[int]int{0: 0, 1: 3}}
	p := placement{[]int{0, 0, 1, 1, 2}, []float64{1.6, 0.4000005, 0, 0, 1.1}}
	if err := refereeOf(r, 0).judge(schedule{Rounds: []placement{p}}, l, t.Context().Err); err != nil {
		t.Fatal(err)
	}
	const slaSum, kwh = 0.75 + 0 + 1 + 0 + 1, (3*252 + (2+0+2)*16.4) / 1000
	near(t, "mean_sla", l.MeanSLA, slaSum/5, 1e-12)
	near(t, "energy_kwh", l.EnergyKWh, kwh, 1e-12)
	near(t, "profit", l.Profit, 0.17*slaSum-0.5*kwh-0.01, 1e-12)
	if l.HostHours != 3 || l.CPUHours != 4 || l.Migrations != 1 {
		t.Errorf("got %+v", l.metrics)
	}
}

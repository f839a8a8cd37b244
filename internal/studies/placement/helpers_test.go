package placement

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

const heuristics = "[first-fit, lambda-rr, best-fit, search]"

var monday = time.Date(2025, time.June, 2, 0, 0, 0, 0, time.UTC)

// spec returns a spec from the YAML of its parts, and any further lines.
func spec(load, policies, params string, more ...string) string {
	return fmt.Sprintf("name: test\nstudy: placement\ninputs: {load: %s}\npolicies: %s\nparams: {%s}\n%s\n", load, policies, params, strings.Join(more, "\n"))
}

func run(tb testing.TB, load, policies, params string, more ...string) studytest.Trials {
	tb.Helper()
	return studytest.Run(tb, Study, spec(load, policies, params, more...))
}

// hourlyTable writes a load with a row per hour and VM, and returns its quoted
// path. cells gives a row's cells after the VM's name, or "" for no row.
func hourlyTable(t *testing.T, columns string, hours, count int, cells func(hour, vm int) string) string {
	text := "timestamp,vm," + columns + "\n"
	for hour := range hours {
		for vm := range count {
			if row := cells(hour, vm); row != "" {
				text += fmt.Sprintf("%s,Web.%d,%s\n", monday.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339), vm, row)
			}
		}
	}
	return studytest.File(t, "load.csv", text)
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// randomRound returns a round with true predictions, whose needs and floors are multiples of 0.01.
func randomRound(random *rand.Rand, count, hostsPerGroup int) (r *round, minGrant float64) {
	r = &round{start: monday, hours: 1, fleet: new(fleet), prices: prices{
		VM: 0.17, Energy: studytest.Pick(random, 0, 0.09, 0.45, 0.45, 1.2), Migration: studytest.Pick(random, 0, 0, 0.01), Alpha: studytest.Pick(random, 1, 1, 0.4, 3),
	}}
	for range 1 + random.IntN(2) {
		g := &group{count: 1 + random.IntN(hostsPerGroup), cpus: studytest.Pick(random, 1.0, 2, 3), memory: studytest.Pick(random, math.Inf(1), 6), baseW: studytest.Pick(random, 252.0, 90), cpuW: 16.4}
		if random.IntN(3) == 0 {
			g.curve = []vms.Point{{Load: 0, Watts: 80}, {Load: g.cpus / 4, Watts: 140}, {Load: g.cpus / 2, Watts: 150}, {Load: g.cpus, Watts: 260}}
		}
		r.fleet.add(g)
	}
	minGrant = studytest.Pick(random, 0, 0, 0.5, 1)
	for vm := range count {
		need := 0.02 * float64(studytest.Pick(random, random.IntN(70), random.IntN(70), random.IntN(70), random.IntN(200)))
		r.guests = append(r.guests, guest{
			prediction{Need: need, Response: trueResponse}, fmt.Sprint("vm", vm),
			min(minGrant*need, r.fleet.largest), float64(1 + random.IntN(2)), random.IntN(len(r.fleet.hosts)+1) - 1,
		})
	}
	return r, minGrant
}

// refereeOf returns a referee for whom a round's predictions are the truth.
func refereeOf(r *round, minGrant float64) referee {
	load := &vms.Rounds{Start: r.start, Length: time.Hour}
	var needs, memory []float64
	var predicted []prediction
	for _, v := range r.guests {
		load.Names, needs, memory, predicted = append(load.Names, v.name), append(needs, v.Need), append(memory, v.memory), append(predicted, v.prediction)
	}
	load.Values[vms.CPU], load.Values[vms.Memory] = [][]float64{needs}, [][]float64{memory}
	return referee{instance{timeline{Rounds: load}, r.fleet}, forecast{Rounds: [][]prediction{predicted}}, r.prices, minGrant}
}

func (r *round) memoryFits() bool {
	var memory []float64
	for _, v := range r.guests {
		memory = append(memory, v.memory)
	}
	_, stuck := r.fleet.packByMemory(memory)
	return stuck < 0
}

// play has a policy place a round, and returns the referee's profit.
func play(t *testing.T, name string, s knobs, r *round, minGrant float64) (float64, decision) {
	t.Helper()
	decide, err := policies.Named(name).start(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	d, err := decide(r)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	l := &ledger{bounds: []float64{0}, hostOf: map[int]int{}}
	for vm, v := range r.guests {
		if v.previous >= 0 {
			l.hostOf[vm] = v.previous
		}
	}
	if err := refereeOf(r, minGrant).judge(schedule{Rounds: []placement{d.placement}}, l, t.Context().Err); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return l.Profit, d
}

func boundOf(r *round, hostsBefore int) float64 {
	p := pool{fleet: r.fleet, fee: r.prices.VM, perWatt: r.prices.Energy / 1000, alpha: r.prices.Alpha, hosts: hostsBefore}
	for _, v := range r.guests {
		p.needs = append(p.needs, v.Need)
	}
	return p.bound()
}

func paperRound(hosts int, energyPrice float64, needs ...float64) *round {
	r := &round{start: monday, hours: 1, fleet: new(fleet), prices: prices{VM: 0.17, Energy: energyPrice, Alpha: 1}}
	r.fleet.add(&group{count: hosts, cpus: 4, memory: math.Inf(1), baseW: 252, cpuW: 16.4})
	for vm, need := range needs {
		r.guests = append(r.guests, guest{prediction: prediction{Need: need, Response: trueResponse}, name: fmt.Sprint("vm", vm), previous: -1})
	}
	return r
}

const smallLoad = "{generate: {vms: 8, days: 1, step: 30m, memory_gb: 2}}"

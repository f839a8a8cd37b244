package solar

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// auditor changes an outlook at random, and compares the demand tree's answers with
// those of a walk over the whole queue and every step.
type auditor struct {
	setting
	t          *testing.T
	random     *rand.Rand
	outlook    outlook
	demandTree *demandTree
	far        func(step int) float64
	near       map[int]float64
	answers    map[bool]int
}

func (a *auditor) forecast(b bulletin) {
	a.outlook.setFar(b.issued, a.node.speeds(b.watts(0.5)), b.cycle())
	a.far = func(k int) float64 { return a.node.speed(b.Ahead(k - b.issued).Quantile(0.5)) }
}

func (a *auditor) observe(step int, _ float64) {
	speeds := make([]float64, a.random.IntN(4))
	a.near = map[int]float64{}
	for i := range speeds {
		speeds[i] = a.node.speed(randomWatts(a.random))
		a.near[step+i] = speeds[i]
	}
	a.outlook.setNear(step, speeds)
}

func (a *auditor) capacity(from, to float64) (work float64) {
	for k := range a.steps.Count {
		if start, end := a.steps.Span(k); end > from && start < to {
			speed, ok := a.near[k]
			if !ok {
				speed = a.far(k)
			}
			work += speed * (min(to, end) - max(from, start))
		}
	}
	return work
}

func (a *auditor) admit(o offer) (bool, error) {
	var all []queued
	for _, task := range a.queue.all() {
		if task.due-task.left < o.now-2*doneSlack {
			a.t.Fatalf("%+v is still queued at %g s", task, o.now)
		}
		all = append(all, task)
	}
	all = append(all, queued{o.work, o.due})
	slices.SortStableFunc(all, func(a, b queued) int { return cmp.Compare(a.due, b.due) })
	work, fits, fitsBehind := 0.0, true, true
	for _, task := range all {
		if work += task.left; work > a.capacity(o.now, task.due)+fitSlack {
			fits, fitsBehind = false, fitsBehind && task.due < o.due
		}
	}
	if got, behind := a.demandTree.fits(o), a.demandTree.fitsBehind(o); got != fits || behind != fitsBehind || !studytest.Near(a.queue.work()+o.work, work) {
		a.t.Fatalf("for %+v the tree says %v and %v, but the walk %v and %v", o, got, behind, fits, fitsBehind)
	}
	a.answers[fits]++
	return fitsBehind || a.random.IntN(20) == 0, nil
}

func TestDemandTreeAgreesWithAWalkOverTheQueue(t *testing.T) {
	r, answers := rng.New(1, "ledger"), map[bool]int{}
	for range 200 {
		w := randomWorld(r, 400)
		_, err := simulate(t.Context(), w.site, w.load, w.forecasts, w.window, func(s setting) policy {
			a := &auditor{setting: s, t: t, random: r, outlook: outlook{steps: s.steps}, answers: answers}
			a.demandTree = s.queue.newDemandTree(&a.outlook)
			return a
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if min(answers[true], answers[false]) < 5000 {
		t.Errorf("the cases are one-sided: %v", answers)
	}
}

func TestSlotSetFindsTheNextMember(t *testing.T) {
	r := rng.New(1, "slots")
	for _, size := range []int{1, 63, 64, 65, 4095, 4096, 4097, 270_000} {
		set, members := newSlotSet(size), []int{size - 1}
		for range 30 {
			members = append(members, r.IntN(size))
		}
		members = slices.Compact(slices.Sorted(slices.Values(members)))
		for _, m := range members {
			set.add(m)
		}
		for ; len(members) > 0; members = members[1:] {
			var got []int
			for m := set.next(0); m >= 0; m = set.next(m + 1) {
				got = append(got, m)
			}
			if !slices.Equal(got, members) {
				t.Fatalf("size %d: got %v, want %v", size, got, members)
			}
			set.remove(members[0])
		}
		if !set.empty() {
			t.Errorf("size %d: the set is not empty", size)
		}
	}
}

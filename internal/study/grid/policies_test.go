package grid

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	griddata "github.com/wattflow/wattflow/datasets/grid"
)

func TestClassicPoliciesGiveThePublishedMakespans(t *testing.T) {
	for _, b := range braunMatrices(t) {
		for _, name := range []string{"mct", "min-min", "max-min", "sufferage"} {
			if got := judged(t, b.in, luck{}, run(t, b.in, luck{}, name, defaults)).MakespanS; !near(got, b.makespans[name], 0.001) {
				t.Errorf("%s on %s: makespan %.3f, want %.3f", name, b.name, got, b.makespans[name])
			}
		}
	}
}

// BenchmarkBraun does all twelve, with the default steps.
func TestSearchComesNearTheBestKnownMakespan(t *testing.T) {
	b, k := braunMatrices(t)[0], defaults
	k.Search.Steps = new(5_000_000)
	if got := judged(t, b.in, luck{}, run(t, b.in, luck{}, "search", k)).MakespanS; got > 1.01*b.makespans["best-known"] {
		t.Errorf("makespan %.0f, and the best known is %.0f", got, b.makespans["best-known"])
	}
}

func TestEveryScheduleIsSound(t *testing.T) {
	for seed := range uint64(300) {
		in, k := randomInstance(seed, 30, true), defaults
		k.Search = Search{[]string{makespanObjective, "mean_completion"}[seed%3%2], new(2000)}
		if window := 3; seed%5 == 0 {
			k.Batch = Batch{int(seed % 2), &window}
		}
		if !in.matrix && seed%7 == 0 {
			in.jobs[0].work, in.resources[0].pricePerS, in.resources[0].trust = 0, 0, 0
		}
		l := newLuck(seed%3 > 0, int64(seed))
		for _, p := range policies {
			schedule := run(t, in, l, p.Name, k)
			m, finished := judged(t, in, l, schedule), map[int32]int{}
			for _, a := range schedule {
				finished[a.Job] += count(a.Outcome == done)
				if s := in.stays[a.Resource]; a.StartS < s.joinS || a.EndS > s.leaveS || in.jobs[a.Job].runOn(&in.resources[a.Resource]) == never {
					t.Fatalf("seed %d, %s: %+v is on an absent or ineligible resource", seed, p.Name, a)
				}
			}
			undone := 0
			for row := range in.jobs {
				if undone += 1 - finished[int32(row)]; finished[int32(row)] > 1 {
					t.Fatalf("seed %d, %s: job %d is done twice", seed, p.Name, row)
				}
			}
			if undone != m.Unserved || !(m.MakespanS >= m.MakespanBoundS) {
				t.Fatalf("seed %d, %s: %d jobs are undone, and the metrics are %+v", seed, p.Name, undone, m)
			}
		}
	}
}

// plainMatrix is the paper's loop, which looks at every pair at every instant.
type plainMatrix struct {
	sum       bool
	queue     []*job
	resources [8]*resource
	idle      [8]bool
}

func (p *plainMatrix) decide(n *news, starts []start) ([]start, error) {
	for _, e := range n.ended {
		p.idle[e.resource] = true
	}
	for _, row := range n.left {
		p.idle[row] = false
	}
	for _, r := range n.joined {
		p.resources[r.row], p.idle[r.row] = r, true
	}
	p.queue = slices.DeleteFunc(append(p.queue, n.queued...), func(j *job) bool {
		best, bestScore := -1, 0.0
		for row, r := range p.resources {
			if !p.idle[row] || !j.fits(r) {
				continue
			}
			score, sum := scores(j, r)
			if p.sum {
				score = sum
			}
			if score > bestScore*(1+1e-12) {
				best, bestScore = row, score
			}
		}
		if best >= 0 {
			p.idle[best], starts = false, append(starts, start{j.row, int32(best)})
		}
		return best >= 0
	})
	return starts, nil
}

func TestMatrixMatchesThePlainLoop(t *testing.T) {
	for seed := range uint64(200) {
		in, l := randomInstance(seed, 300, true), newLuck(true, int64(seed))
		for _, name := range []string{"matrix", "matrix-sum"} {
			if !slices.Equal(run(t, in, l, name, defaults), runPolicy(t, in, l, &plainMatrix{sum: name == "matrix-sum"})) {
				t.Fatalf("seed %d: %s differs from the plain loop", seed, name)
			}
		}
	}
}

// textbook commits the most urgent job, after working out every completion anew.
func textbook(urgency func(best, second float64) float64) mapper {
	return func(b *board, jobs []*job, _ int) {
		for jobs = slices.Clone(jobs); len(jobs) > 0; {
			winner, to, most := 0, 0, -never
			for i, j := range jobs {
				var ends []float64
				for _, l := range b.lanes {
					ends = append(ends, l.readyS+j.runOn(&l.resource))
				}
				sorted := append(slices.Sorted(slices.Values(ends)), never)
				if u := urgency(sorted[0], sorted[1]); u > most {
					winner, to, most = i, slices.Index(ends, sorted[0]), u
				}
			}
			b.assign(jobs[winner], to)
			jobs = slices.Delete(jobs, winner, winner+1)
		}
	}
}

func TestBatchRulesMatchTheTextbook(t *testing.T) {
	rules := map[string]mapper{
		"min-min":   textbook(func(best, _ float64) float64 { return -best }),
		"max-min":   textbook(func(best, _ float64) float64 { return best }),
		"sufferage": textbook(func(best, second float64) float64 { return second - best }),
	}
	for seed := range uint64(200) {
		in := randomInstance(seed, 30, seed%2 == 1)
		for name, rule := range rules {
			if !slices.Equal(run(t, in, luck{}, name, defaults), runPolicy(t, in, luck{}, batched(t.Context(), defaults, rule))) {
				t.Fatalf("seed %d: %s differs from the textbook", seed, name)
			}
		}
	}
}

func jobsAt(arrivalsAndWorks ...float64) (jobs []griddata.Job) {
	for pair := range slices.Chunk(arrivalsAndWorks, 2) {
		jobs = append(jobs, griddata.Job{ArrivalS: pair[0], WorkS: pair[1]})
	}
	return jobs
}

func TestBatchRulesMapWhatIsWaitingAgain(t *testing.T) {
	in := fromTables(jobsAt(0, 2, 0, 5, 0, 6, 1, 1), []griddata.Resource{griddata.NewResource("", 1)}, false)
	for _, c := range []struct {
		policy string
		effort int
		order  []int32
	}{{"min-min", 10000, []int32{0, 3, 1, 2}}, {"min-min", 0, []int32{0, 1, 2, 3}}, {"max-min", 10000, []int32{2, 1, 0, 3}}, {"mct", 0, []int32{0, 1, 2, 3}}} {
		var order []int32
		for _, a := range run(t, in, luck{}, c.policy, knobs{Batch: Batch{RemapEffort: c.effort}}) {
			order = append(order, a.Job)
		}
		if !slices.Equal(order, c.order) {
			t.Errorf("%+v: the order is %v", c, order)
		}
	}
}

func TestRoundRobinDealsInTurnAndSkipsTheIneligible(t *testing.T) {
	resources := []griddata.Resource{griddata.NewResource("", 1), griddata.NewResource("", 9), griddata.NewResource("", 1)}
	resources[1].MemoryGB = 1
	jobs := jobsAt(0, 9, 0, 9, 0, 9, 0, 9, 0, 9, 0, 9)
	jobs[4].MemoryGB = 2
	got := make([]int32, len(jobs))
	for _, a := range run(t, fromTables(jobs, resources, false), luck{}, "round-robin", defaults) {
		got[a.Job] = a.Resource
	}
	if want := []int32{0, 1, 2, 0, 2, 0}; !slices.Equal(got, want) {
		t.Errorf("resources %v, want %v", got, want)
	}
}

// optimum tries every assignment of a batch, with the shortest job first on each resource.
func optimum(in *instance) (makespan, meanCompletion float64) {
	makespan, meanCompletion = never, never
	jobs, _ := in.servable()
	runs := make([][]float64, len(in.resources))
	var place func(next int)
	place = func(next int) {
		if next == len(jobs) {
			var last, total float64
			for _, lane := range runs {
				end := 0.0
				for _, run := range slices.Sorted(slices.Values(lane)) {
					end += run
					last, total = max(last, end), total+end
				}
			}
			makespan, meanCompletion = min(makespan, last), min(meanCompletion, total/float64(len(jobs)))
			return
		}
		for r := range runs {
			if run := jobs[next].runOn(&in.resources[r]); run < never {
				runs[r] = append(runs[r], run)
				place(next + 1)
				runs[r] = runs[r][:len(runs[r])-1]
			}
		}
	}
	place(0)
	return makespan, meanCompletion
}

func TestSearchBeatsMinMinAndMostlyFindsSmallOptima(t *testing.T) {
	const instances = 200
	var missed, greedyMissed int
	for seed := range uint64(instances) {
		in, byMean := randomInstance(seed, 7, false), defaults
		byMean.Search.Objective = "mean_completion"
		bestMakespan, bestMean := optimum(in)
		greedy := judged(t, in, luck{}, run(t, in, luck{}, "min-min", defaults))
		makespan := judged(t, in, luck{}, run(t, in, luck{}, "search", defaults)).MakespanS
		mean := judged(t, in, luck{}, run(t, in, luck{}, "search", byMean)).MeanCompletionS
		if makespan > greedy.MakespanS || mean > greedy.MeanCompletionS || greedy.MakespanBoundS > bestMakespan {
			t.Fatalf("seed %d: search gives %g and %g, the optimum is %g, and min-min gives %+v", seed, makespan, mean, bestMakespan, greedy)
		}
		missed += count(makespan > bestMakespan) + count(mean > bestMean)
		greedyMissed += count(greedy.MakespanS > bestMakespan) + count(greedy.MeanCompletionS > bestMean)
	}
	if missed*4 > greedyMissed {
		t.Errorf("search missed %d optima, and min-min %d", missed, greedyMissed)
	}
}

func TestTheFutureChangesNoEarlierDecision(t *testing.T) {
	const splitS = 9
	for seed := range uint64(40) {
		jobs, resources := randomTables(rand.New(rand.NewPCG(seed, 1)), 25, true)
		l, k := newLuck(true, int64(seed)), defaults
		k.Search.Steps = new(2000)
		in := fromTables(jobs, resources, true)
		for i := range jobs {
			if jobs[i].ArrivalS >= splitS {
				jobs[i] = griddata.Job{ArrivalS: jobs[i].ArrivalS + 1, WorkS: 100}
			}
		}
		for i := range resources {
			if r := &resources[i]; r.JoinS >= splitS {
				r.Speed = 64
			} else if r.LeaveS >= splitS {
				r.LeaveS = splitS + 1
			}
		}
		other := fromTables(append(jobs, griddata.Job{ArrivalS: splitS, WorkS: 3}), resources, true)
		for _, p := range policies {
			early := func(in *instance) (starts []attempt) {
				for _, a := range run(t, in, l, p.Name, k) {
					if a.StartS < splitS {
						starts = append(starts, attempt{Job: a.Job, Resource: a.Resource, StartS: a.StartS})
					}
				}
				return starts
			}
			if !slices.Equal(early(in), early(other)) {
				t.Fatalf("seed %d: %s peeks", seed, p.Name)
			}
		}
	}
}

func TestFailuresFollowTheReliability(t *testing.T) {
	const jobs = 20000
	r := griddata.NewResource("", 1)
	r.Reliability = 0.75
	in, l := fromTables(slices.Repeat(jobsAt(0, 1), jobs), []griddata.Resource{r}, true), newLuck(true, 1)
	schedule := run(t, in, l, "matrix", defaults)
	m := judged(t, in, l, schedule)
	if rate, point := float64(m.Failures)/float64(len(schedule)), m.LostWorkS/float64(m.Failures); !near(rate, 0.25, 0.01) || !near(point, 0.5, 0.015) {
		t.Errorf("%.3f of the attempts fail, after %.3f of their run time", rate, point)
	}
	if !slices.IsSortedFunc(schedule[:jobs], func(a, b attempt) int { return cmp.Compare(a.Job, b.Job) }) {
		t.Error("a failed job did not go to the back of the queue")
	}
}

func TestHopelessResourcesDoNotHang(t *testing.T) {
	r, l := griddata.NewResource("flaky", 1), newLuck(true, 1)
	r.Reliability = 0
	in := fromTables(jobsAt(0, 1), []griddata.Resource{r}, true)
	if m := judged(t, in, l, run(t, in, l, "mct", defaults)); m.Unserved != 1 {
		t.Errorf("with a reliability of 0: %+v", m)
	}
	r.Reliability = 1e-15
	_, err := simulate(t.Context(), fromTables(jobsAt(0, 1), []griddata.Resource{r}, true), l, newMCT(t.Context(), defaults), func(int, int) {})
	if err == nil || !strings.Contains(err.Error(), `"flaky"`) {
		t.Errorf("with a reliability near 0: %v", err)
	}
}

func TestPlannersStopWithTheirContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, p := range policies {
		in := randomMatrix(rand.New(rand.NewPCG(1, 1)), 1000, 4)
		if _, err := simulate(t.Context(), in, luck{}, p.Use.build(ctx, defaults), func(int, int) {}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", p.Name, err)
		}
	}
}

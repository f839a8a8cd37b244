package grid

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"

	griddata "github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// braunRelaxations holds the linear relaxations of the twelve matrices, as HiGHS 1.15.1 solves them.
var braunRelaxations = map[string]float64{
	"u_c_hihi.0": 7346524.183, "u_c_hilo.0": 152700.37102, "u_c_lohi.0": 238138.11969, "u_c_lolo.0": 5132.8289665,
	"u_i_hihi.0": 2909326.5951, "u_i_hilo.0": 73057.943464, "u_i_lohi.0": 101063.38778, "u_i_lolo.0": 2529.0256295,
	"u_s_hihi.0": 4063563.7193, "u_s_hilo.0": 95418.960192, "u_s_lohi.0": 120452.2814, "u_s_lolo.0": 3414.8090707,
}

func TestBoundIsNearTheRelaxationOfBraunsMatrices(t *testing.T) {
	for _, b := range braunMatrices(t) {
		if share := boundsOf(t, b.in).allS / braunRelaxations[b.name]; share < 0.99 || share > 1 {
			t.Errorf("%s: the bound is %.4f of the relaxation", b.name, share)
		}
	}
}

// relaxation solves the linear program by the simplex method. Its variables are
// the makespan, each resource's slack, and the eligible pairs' shares.
func relaxation(t *testing.T, in *instance, jobs []*job) float64 {
	t.Helper()
	m := len(in.resources)
	a, b := mat.NewDense(m+len(jobs), 1+m+m*len(jobs), nil), make([]float64, m+len(jobs))
	columns := 1 + m
	for r := range m {
		a.Set(r, 0, -1)
		a.Set(r, 1+r, 1)
		for i, j := range jobs {
			if b[m+i] = 1; j.fits(&in.resources[r]) {
				a.Set(r, columns, j.runOn(&in.resources[r]))
				a.Set(m+i, columns, 1)
				columns++
			}
		}
	}
	costs := make([]float64, columns)
	costs[0] = 1
	value, _, err := lp.Simplex(costs, a.Slice(0, len(b), 0, columns), b, 1e-9, nil)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestBoundIsNearTheRelaxationOfRandomBatches(t *testing.T) {
	for seed := range uint64(120) {
		in := randomInstance(seed, 25, false)
		jobs, _ := in.servable()
		if len(jobs) == 0 {
			continue
		}
		tolerance := 1e-9
		if in.matrix {
			tolerance = 0.01
		}
		want := slowestJob(t.Context(), in, jobs, relaxation(t, in, jobs))
		if got := boundsOf(t, in).allS; got > want*(1+1e-9) || got < want*(1-tolerance) {
			t.Errorf("seed %d: the bound is %g, and the relaxation or the slowest job gives %g", seed, got, want)
		}
	}
}

func TestDualConvergesOnEveryShape(t *testing.T) {
	for _, consistency := range []string{"consistent", "semi", "inconsistent"} {
		for _, shape := range [][2]int{{3, 12}, {12, 12}, {40, 3}, {30, 8}} {
			generator := griddata.MatrixGenerator{Jobs: shape[0], Resources: shape[1], JobRange: 3000, ResourceRange: 1000, Consistency: consistency}
			m, err := griddata.MatrixSource{Generate: &generator}.Load(t.Context(), 1, nil)
			if err != nil {
				t.Fatal(err)
			}
			for i := range m.RunS {
				m.RunS[i] /= 1e6 // the simplex method's tolerance is absolute
			}
			in := fromMatrix(m)
			jobs, _ := in.servable()
			if got, want := boundsOf(t, in).allS, relaxation(t, in, jobs); got < 0.99*want {
				t.Errorf("%+v: the bound is %g, and the relaxation %g", generator, got, want)
			}
		}
	}
}

func TestBoundKnowsOfArrivalsJoinsAndLeaves(t *testing.T) {
	stay := func(joinS, leaveS float64) griddata.Resource {
		r := griddata.NewResource("", 1)
		r.JoinS, r.LeaveS = joinS, leaveS
		return r
	}
	for _, c := range []struct {
		jobs      []griddata.Job
		resources []griddata.Resource
		all, due  float64
	}{
		{jobsAt(0, 1, 100, 4, 100, 4, 100, 4), []griddata.Resource{stay(0, never), stay(0, never)}, 106, 106},
		{jobsAt(0, 4, 0, 4, 0, 4), []griddata.Resource{stay(0, never), stay(6, never)}, 9, 9},
		{jobsAt(0, 4, 0, 4, 0, 4), []griddata.Resource{stay(0, never), stay(0, 4)}, 8, 8},
		{jobsAt(0, 4, 0, 4, 0, 99), []griddata.Resource{stay(0, 50)}, 8, 0},
	} {
		if b := boundsOf(t, fromTables(c.jobs, c.resources, false)); !near(b.allS, c.all, 1e-9) || !near(b.dueS, c.due, 1e-9) {
			t.Errorf("%+v: got %+v", c, b)
		}
	}
}

func TestRoundingNeverLiftsTheBoundAboveATightSchedule(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		jobs, origin := make([]griddata.Job, 1+random.IntN(200)), studytest.Pick(random, 0, 0.1, 1.7e9)
		for i := range jobs {
			jobs[i] = griddata.Job{ArrivalS: origin, WorkS: random.Float64()}
		}
		gone := griddata.NewResource("", 1e4*random.Float64())
		gone.JoinS, gone.LeaveS = origin/3, origin/2+1e-9
		in := fromTables(jobs, []griddata.Resource{griddata.NewResource("", 0.1+random.Float64()), gone}, false)
		if m := judged(t, in, failureModel{}, run(t, in, failureModel{}, "matrix", defaults)); m.MakespanBoundS > m.MakespanS {
			t.Fatalf("%+v", m)
		}
	}
}

package grid

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	griddata "github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

var defaults = searchKnobs(trial{Params: new(param.Defaults[params]()), Seed: 1})

func run(tb testing.TB, in *instance, l failureModel, name string, k knobs) []attempt {
	tb.Helper()
	return runPolicy(tb, in, l, policies.Named(name).build(tb.Context(), k))
}

func runPolicy(tb testing.TB, in *instance, l failureModel, p policy) []attempt {
	tb.Helper()
	schedule, err := simulate(tb.Context(), in, l, p, func(int, int) {})
	if err != nil {
		tb.Fatal(err)
	}
	return schedule
}

// judged returns the metrics of a schedule that the referee must accept.
func judged(tb testing.TB, in *instance, l failureModel, schedule []attempt) metrics {
	tb.Helper()
	if err := judge(tb.Context(), in, l, schedule); err != nil {
		tb.Fatal(err)
	}
	m, _ := measure(in, schedule, boundsOf(tb, in))
	return m
}

func boundsOf(tb testing.TB, in *instance) bounds {
	tb.Helper()
	b, err := findBounds(tb.Context(), in)
	if err != nil {
		tb.Fatal(err)
	}
	return b
}

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance }

// randomTables draws from few values, all exact in binary, so that ties and
// simultaneous events are common. With dynamic, jobs arrive and resources come and go.
func randomTables(random *rand.Rand, jobCount int, dynamic bool) ([]griddata.Job, []griddata.Resource) {
	resources := make([]griddata.Resource, 1+random.IntN(6))
	for i := range resources {
		r := griddata.NewResource("", studytest.Pick(random, 0.5, 1, 1, 2, 4))
		r.MemoryGB, r.Reliability, r.PricePerS = studytest.Pick(random, 1, 2, 4, never), studytest.Pick(random, 0.5, 1), studytest.Pick[float64](random, 1, 2, 8)
		r.Trust = r.Reliability * studytest.Pick(random, 0.5, 1, 2)
		if dynamic {
			r.JoinS = studytest.Pick[float64](random, 0, 0, 3, 10)
			r.LeaveS = r.JoinS + studytest.Pick(random, 2, 8, 30, never, never, never)
		}
		resources[i] = r
	}
	jobs := make([]griddata.Job, jobCount)
	for i := range jobs {
		jobs[i] = griddata.Job{WorkS: float64(1 + random.IntN(12)), MemoryGB: studytest.Pick[float64](random, 0, 0, 2, 3, 8), MinTrust: studytest.Pick(random, 0, 0, 0.5, 1, 2)}
		if dynamic {
			jobs[i].ArrivalS = float64(random.IntN(20))
		}
	}
	return jobs, resources
}

func randomMatrix(random *rand.Rand, jobs, resources int) *instance {
	m := griddata.Matrix{Jobs: make([]string, jobs), Resources: make([]string, resources)}
	for range jobs * resources {
		m.RunS = append(m.RunS, studytest.Pick(random, 1, 2, 3, 5, 8, 13, 40, never))
	}
	return fromMatrix(m)
}

// randomInstance is a matrix for every fourth seed.
func randomInstance(seed uint64, mostJobs int, dynamic bool) *instance {
	random := rand.New(rand.NewPCG(seed, 0))
	if seed%4 == 0 {
		return randomMatrix(random, 1+random.IntN(mostJobs), 1+random.IntN(5))
	}
	jobs, resources := randomTables(random, 1+random.IntN(mostJobs), dynamic)
	return fromTables(jobs, resources, true)
}

func dataFile(tb testing.TB, name string) param.File {
	tb.Helper()
	files, err := new(param.Disk).Bind(testenv.Data(tb, name))
	if err != nil {
		tb.Fatal(err)
	}
	return files[0]
}

// braun is one of the twelve matrices of Braun and others, with its makespans by the column of EXPECTED.tsv.
type braun struct {
	name      string
	in        *instance
	makespans map[string]float64
}

func braunMatrices(tb testing.TB) []braun {
	tb.Helper()
	text, err := os.ReadFile(testenv.Data(tb, "grid/braun/EXPECTED.tsv"))
	if err != nil {
		tb.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	var all []braun
	for _, line := range lines[1:] {
		cells := strings.Fields(line)
		m, err := griddata.MatrixSource{Path: dataFile(tb, "grid/braun/"+cells[0])}.Load(tb.Context(), 0, nil)
		if err != nil {
			tb.Fatal(err)
		}
		b := braun{cells[0], fromMatrix(m), map[string]float64{}}
		for i, column := range strings.Fields(lines[0])[1:] {
			if b.makespans[strings.ReplaceAll(column, "_", "-")], err = strconv.ParseFloat(cells[i+1], 64); err != nil {
				tb.Fatal(err)
			}
		}
		all = append(all, b)
	}
	if len(all) != 12 {
		tb.Fatalf("found %d matrices", len(all))
	}
	return all
}

func jobsAt(arrivalsAndWorks ...float64) (jobs []griddata.Job) {
	for pair := range slices.Chunk(arrivalsAndWorks, 2) {
		jobs = append(jobs, griddata.Job{ArrivalS: pair[0], WorkS: pair[1]})
	}
	return jobs
}

const (
	everyPolicy = "policies: [matrix, matrix-sum, round-robin, mct, min-min, max-min, sufferage, search]\n"
	busyGrid    = `
name: busy
study: grid
inputs:
  resources: {generate: {count: 6, churn: 0.5, stay_s: 200}}
  jobs: {generate: {count: 60, gap_s: 5, demanding: 0.5, max_memory_gb: 70, max_trust: 0.7}}
params: {failures: true}
`
	smallMatrix = "name: small\nstudy: grid\ninputs: {etc: {generate: {jobs: 20, resources: 4}}}\n"
)

package grid

import (
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	griddata "github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/internal/param"
	"github.com/wattflow/wattflow/internal/testenv"
)

// defaults repeats the defaults of Params, as a test checks.
var defaults = knobs{Batch{RemapEffort: 5000}, Search{Objective: makespanObjective}, 1}

func run(tb testing.TB, in *instance, l luck, name string, k knobs) []attempt {
	tb.Helper()
	return runPolicy(tb, in, l, policies.Named(name).build(tb.Context(), k))
}

func runPolicy(tb testing.TB, in *instance, l luck, p policy) []attempt {
	tb.Helper()
	schedule, err := simulate(tb.Context(), in, l, p, func(int, int) {})
	if err != nil {
		tb.Fatal(err)
	}
	return schedule
}

// judged returns the metrics of a schedule that the referee must accept.
func judged(tb testing.TB, in *instance, l luck, schedule []attempt) Metrics {
	tb.Helper()
	if err := judge(tb.Context(), in, l, schedule); err != nil {
		tb.Fatal(err)
	}
	metrics, _ := measure(in, schedule, boundsOf(tb, in))
	return metrics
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

func oneOf(random *rand.Rand, values ...float64) float64 { return values[random.IntN(len(values))] }

// randomTables draws from few values, all exact in binary, so that ties and
// simultaneous events are common. With dynamic, jobs arrive and resources come and go.
func randomTables(random *rand.Rand, jobCount int, dynamic bool) ([]griddata.Job, []griddata.Resource) {
	resources := make([]griddata.Resource, 1+random.IntN(6))
	for i := range resources {
		r := griddata.NewResource("", oneOf(random, 0.5, 1, 1, 2, 4))
		r.MemoryGB, r.Reliability, r.PricePerS = oneOf(random, 1, 2, 4, never), oneOf(random, 0.5, 1), oneOf(random, 1, 2, 8)
		r.Trust = r.Reliability * oneOf(random, 0.5, 1, 2)
		if dynamic {
			r.JoinS = oneOf(random, 0, 0, 3, 10)
			r.LeaveS = r.JoinS + oneOf(random, 2, 8, 30, never, never, never)
		}
		resources[i] = r
	}
	jobs := make([]griddata.Job, jobCount)
	for i := range jobs {
		jobs[i] = griddata.Job{WorkS: float64(1 + random.IntN(12)), MemoryGB: oneOf(random, 0, 0, 2, 3, 8), MinTrust: oneOf(random, 0, 0, 0.5, 1, 2)}
		if dynamic {
			jobs[i].ArrivalS = float64(random.IntN(20))
		}
	}
	return jobs, resources
}

func randomMatrix(random *rand.Rand, jobs, resources int) *instance {
	m := griddata.Matrix{Jobs: make([]string, jobs), Resources: make([]string, resources)}
	for range jobs * resources {
		m.RunS = append(m.RunS, oneOf(random, 1, 2, 3, 5, 8, 13, 40, never))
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

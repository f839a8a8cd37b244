package rightsize

import (
	"math"
	"testing"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestTheBoundsAreTheBestOfAllWholeSizes(t *testing.T) {
	random := rng.New(1, "bounds")
	for range 200 {
		p := param.Defaults[params]()
		p.Weights = weights{random.Float64(), random.Float64(), random.Float64(), random.Float64()}
		phaseLoop := modelled(0.1+8*random.Float64(), 0.1+16*random.Float64(), 10)
		phaseLoop.Serial, phaseLoop.MemoryGrowth = studytest.Pick(random, 0, random.Float64()), studytest.Pick(random, 0, random.Float64())
		p.Phases = []phase{phaseLoop}
		in, highest, shortest := newInstance(&p), math.Inf(-1), math.Inf(1)
		for vcpus := in.Goal.Min[cpu]; vcpus <= in.Goal.Max[cpu]; vcpus++ {
			for memoryGB := in.Goal.Min[memory]; memoryGB <= in.Goal.Max[memory]; memoryGB++ {
				size := amounts{vcpus, memoryGB}
				highest, shortest = max(highest, in.Goal.value(size, phaseLoop.utilisation(size))), min(shortest, phaseLoop.seconds(size))
			}
		}
		if objective, seconds := optima(&in)[0], fastest(&in, step{Size: in.Start}); !studytest.Near(objective, highest) || !studytest.Near(seconds, shortest) {
			t.Fatalf("for the need %v the bounds are %g and %g s, and the best sizes give %g and %g s", *phaseLoop.Need, objective, seconds, highest, shortest)
		}
	}
}

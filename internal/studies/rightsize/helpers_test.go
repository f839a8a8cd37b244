package rightsize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

const allPolicies = "name: test\nstudy: rightsize\npolicies: [static, kriging, best-probe, adaptive]\ndetail: none\n"

// randomPhases sets phases of two hours, with needs anywhere within the default limits.
func randomPhases(n int, extra string) string {
	r := rng.New(1, "needs")
	phases := make([]string, n)
	for i := range phases {
		phases[i] = fmt.Sprintf("{need: {vcpus: %.2f, memory_gb: %.2f}, work_s: 7200%s}", 1+5*r.Float64(), 2+10*r.Float64(), extra)
	}
	return "params.phases=[" + strings.Join(phases, ", ") + "]"
}

func one(t *testing.T, policy string, sets ...string) studytest.Trial {
	t.Helper()
	return studytest.Run(t, Study, allPolicies, append(sets, "detail=all", "policies=["+policy+"]")...)[0]
}

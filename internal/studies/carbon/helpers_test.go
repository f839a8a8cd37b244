package carbon

import (
	"testing"

	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

var (
	needSolver = sitetest.Solver
	must       = sitetest.Must
	near       = sitetest.Near
	june       = sitetest.June
)

// write returns the quoted path of a new file.
func write(tb testing.TB, text string) string {
	tb.Helper()
	return studytest.File(tb, "input.csv", text)
}

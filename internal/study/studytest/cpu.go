//go:build unix

package studytest

import (
	"runtime"
	"testing"

	"github.com/wattflow/wattflow/internal/testenv"
)

// CPUSeconds returns the CPU time that some work takes, on all threads and in the
// programs that it runs. Other load changes that little.
func CPUSeconds(b *testing.B, work func()) float64 {
	runtime.GC()
	before := testenv.CPUSeconds(b)
	work()
	return testenv.CPUSeconds(b) - before
}

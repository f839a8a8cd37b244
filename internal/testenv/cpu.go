//go:build unix

package testenv

import (
	"syscall"
	"testing"
	"time"
)

// CPUSeconds returns the CPU time so far of this process, and of the programs that it has waited for.
func CPUSeconds(tb testing.TB) float64 {
	tb.Helper()
	var total time.Duration
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			tb.Fatal(err)
		}
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total.Seconds()
}

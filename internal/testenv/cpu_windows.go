package testenv

import (
	"runtime"
	"time"

	"golang.org/x/sys/windows"
)

// CPUTime returns the CPU time so far of this process alone, in steps of about 16 ms.
func CPUTime() (total time.Duration) {
	var created, exited, kernel, user windows.Filetime
	if err := windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user); err != nil {
		panic(err) // only a wrong argument fails
	}
	for _, part := range []windows.Filetime{kernel, user} {
		total += (time.Duration(part.HighDateTime)<<32 + time.Duration(part.LowDateTime)) * 100 * time.Nanosecond
	}
	return total
}

// PeakMemory returns the bytes that the Go runtime has reserved, which is more than were ever resident.
func PeakMemory() int64 {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int64(memory.Sys)
}

package guest

import (
	"fmt"
	"os"
	"time"

	"github.com/prometheus/procfs"

	"github.com/wattflow/wattflow/internal/cloud"
)

const (
	bytesPerGB = 1 << 30
	// ticksPerSecond is USER_HZ, the unit of the times in /proc.
	ticksPerSecond = 100
)

// meter keeps the most that samples of a process group have shown.
type meter struct {
	proc      procfs.FS
	cpuS      float64
	peakBytes uint64
}

func newMeter() (*meter, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, fmt.Errorf("measuring a command needs Linux: %w", err)
	}
	return &meter{proc: proc}, nil
}

// sample adds up a group's processes. Any of them may end while it is read.
func (m *meter) sample(group int) {
	processes, _ := m.proc.AllProcs()
	var cpuS float64
	var bytes uint64
	for _, process := range processes {
		stat, err := process.Stat()
		if err != nil || stat.PGRP != group {
			continue
		}
		cpuS += stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/ticksPerSecond
		if size, known := proportionalSize(process); known {
			bytes += size
		} else {
			bytes += uint64(stat.ResidentMemory())
		}
	}
	m.cpuS, m.peakBytes = max(m.cpuS, cpuS), max(m.peakBytes, bytes)
}

// usage also takes the kernel's total at exit, which is exact unless children were killed.
func (m *meter) usage(wall time.Duration, exit *os.ProcessState) cloud.Usage {
	usage := cloud.Usage{WallS: wall.Seconds(), CPUS: m.cpuS, PeakMemoryGB: float64(m.peakBytes) / bytesPerGB}
	if exit != nil {
		usage.CPUS = max(usage.CPUS, (exit.UserTime() + exit.SystemTime()).Seconds())
	}
	return usage
}

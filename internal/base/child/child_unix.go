//go:build unix

package child

import (
	"os"
	"syscall"

	"github.com/prometheus/procfs"
)

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func killer(leader *os.Process) func() {
	group := leader.Pid
	release := janitor.entrust(leftover{Group: group})
	return func() {
		killTree(group)
		release()
	}
}

// killTree kills a process group. On Linux it also kills the descendants that have
// moved to groups of their own, as those under `timeout` or `setsid` do.
func killTree(group int) {
	// A stopped process neither starts another nor orphans one. Usually none is left.
	if syscall.Kill(-group, syscall.SIGSTOP) != nil {
		return
	}
	family := map[int]bool{group: true}
	for grew := true; grew; {
		grew = false
		processes, _ := procfs.AllProcs() // other systems have no /proc
		for _, process := range processes {
			stat, err := process.Stat()
			if err == nil && !family[stat.PID] && (family[stat.PPID] || family[stat.PGRP]) {
				family[stat.PID] = true
				// One that may not be stopped could keep this loop going.
				grew = syscall.Kill(stat.PID, syscall.SIGSTOP) == nil || grew
			}
		}
	}
	_ = syscall.Kill(-group, syscall.SIGKILL) // they may have ended already
	delete(family, group)
	for pid := range family {
		_ = syscall.Kill(pid, syscall.SIGKILL) // likewise
	}
}

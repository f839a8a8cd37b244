package activities

import (
	"maps"
	"os"
	"strconv"
	"strings"
)

// maxMachines keeps a heartbeat small.
const maxMachines = 64

// starvation tells an activity that keeps exhausting its worker's memory from one
// whose worker is killed for other reasons, which is retried without limit. It
// travels in heartbeats, from each attempt to the next.
type starvation struct {
	// Kills has, by machine, the kernel's count of kills for lack of memory at the
	// activity's last heartbeat there.
	Kills map[string]int `json:"oom_kills,omitempty"`
	// InARow counts the attempts after which that count had risen.
	InARow int `json:"starved,omitempty"`
}

// killCounter returns a name for this machine, and how many processes it has
// killed for lack of memory. The name is empty if it cannot tell.
type killCounter func() (machine string, kills int)

// begin judges how the last attempt on this machine ended.
func (s *starvation) begin(machine string, kills int) {
	switch before, known := s.Kills[machine]; {
	case known && kills > before:
		s.InARow++
	case known:
		s.InARow = 0
	}
}

// note returns a copy, since the SDK keeps a heartbeat's value until it sends it.
func (s starvation) note(machine string, kills int) starvation {
	if machine != "" {
		if s.Kills = maps.Clone(s.Kills); s.Kills == nil || len(s.Kills) > maxMachines {
			s.Kills = map[string]int{}
		}
		s.Kills[machine] = kills
	}
	return s
}

// kernelKills is the killCounter of Linux. It covers containers' limits too.
func kernelKills() (machine string, kills int) {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // other systems have neither file
	counters, _ := os.ReadFile("/proc/vmstat")
	_, rest, _ := strings.Cut(string(counters), "\noom_kill ")
	count, _, _ := strings.Cut(rest, "\n")
	kills, err := strconv.Atoi(count)
	if err != nil {
		return "", 0
	}
	return strings.TrimSpace(string(boot)), kills
}

package guest

import "github.com/prometheus/procfs"

// proportionalSize returns a process's memory, in which a page that n processes share counts 1/n.
func proportionalSize(process procfs.Proc) (bytes uint64, known bool) {
	memory, err := process.ProcSMapsRollup()
	return memory.Pss, err == nil
}

//go:build !linux

package guest

import "github.com/prometheus/procfs"

func proportionalSize(procfs.Proc) (bytes uint64, known bool) { return 0, false }

package runner

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// heapRoom is the garbage that a small heap may gather between two collections.
const heapRoom = 256 << 20

// CollectLessOften paces the process's garbage collector for small trials. They
// make much garbage beside a small live heap, so by default the memo and the server
// would be marked several times a second. A heap past heapRoom is paced as usual,
// and so is any under the user's own GOGC or GOMEMLIMIT.
var CollectLessOften = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pace()
	}
})

// pace runs again after each collection.
func pace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*int), func(struct{}) { pace() }, struct{}{})
}

func gcPercent(liveBytes uint64) int {
	// The upper limit holds if the heap should leap before pace runs again.
	const usual, most = 100, 500
	return int(min(max(100*heapRoom/max(liveBytes, 1), usual), most))
}

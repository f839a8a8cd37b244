package child

import (
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// A killed process cannot clean up, so it starts a janitor: a second copy of its own
// program, which hears over a pipe of each process group and folder. However the
// process ends, the pipe closes, and the janitor removes what is still there.
const janitorName = "wattflow-janitor"

// Taking over here gives a janitor to every program that imports this package.
func init() {
	if len(os.Args) == 1 && os.Args[0] == janitorName {
		// A service manager signals all of a service's processes, and this one must be the last to go.
		signal.Ignore(os.Interrupt, syscall.SIGHUP, syscall.SIGTERM)
		cleanUpAfter(os.Stdin)
		os.Exit(0)
	}
}

// leftover is a process group or a folder that must not outlast this process.
type leftover struct {
	Group  int
	Folder string
}

// notice tells the janitor that a leftover has come to exist, or is gone.
type notice struct {
	Leftover leftover
	Gone     bool
}

type leftovers map[leftover]bool

func (l leftovers) apply(n notice) {
	if n.Gone {
		delete(l, n.Leftover)
	} else {
		l[n.Leftover] = true
	}
}

func cleanUpAfter(owner io.Reader) {
	left := leftovers{}
	for notices := gob.NewDecoder(owner); ; {
		var n notice
		if notices.Decode(&n) != nil {
			break
		}
		left.apply(n)
	}
	for l := range left {
		if l.Group != 0 {
			killTree(l.Group)
		}
	}
	// A killed program takes a moment to end, and until then it can hold or add files.
	const tries, pause = 50, 100 * time.Millisecond
	for l := range left {
		for try := 0; l.Folder != "" && removeAll(l.Folder) != nil && try < tries; try++ {
			time.Sleep(pause)
		}
	}
}

// janitorLink is the owner's end of the pipe.
type janitorLink struct {
	mu      sync.Mutex
	left    leftovers
	notices *gob.Encoder // nil without a janitor
}

var janitor = janitorLink{left: leftovers{}}

// entrust has the janitor remove a leftover, unless the returned function is called first.
func (j *janitorLink) entrust(l leftover) (release func()) {
	j.tell(notice{Leftover: l})
	return func() { j.tell(notice{Leftover: l, Gone: true}) }
}

func (j *janitorLink) tell(n notice) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.left.apply(n)
	if j.notices == nil || j.notices.Encode(n) != nil {
		j.start()
	}
}

// ready reports whether there is a janitor, and starts one if need be.
func (j *janitorLink) ready() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.notices == nil {
		j.start()
	}
	return j.notices != nil
}

// start starts a janitor, the first or in place of one that was killed. Work goes
// on without one if that fails.
func (j *janitorLink) start() {
	j.notices = nil
	cmd := &exec.Cmd{Path: ownProgram(), Args: []string{janitorName}, Env: Environment(), SysProcAttr: ownGroup()}
	pipe, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	go func() { _ = cmd.Wait() }() // the next notice finds out that it has ended
	j.notices = gob.NewEncoder(pipe)
	for l := range j.left {
		_ = j.notices.Encode(notice{Leftover: l}) // likewise
	}
}

func ownProgram() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe" // still this program after an upgrade has replaced its file
	}
	path, _ := os.Executable() // starting it reports the error
	return path
}

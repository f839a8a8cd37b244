package child

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// family starts a descendant of each kind, which adds its ID to the file $PIDS.
const family = `stay='echo $$ >> "$PIDS"; exec sleep 120'
mkdir sealed; touch sealed/file; chmod 500 sealed
sh -c "$stay" &
(sh -c "$stay" &)
timeout 120 sh -c "$stay" &
setsid sh -c "$stay" &
eval "$stay"`

const familySize = 5

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func startFamily(t *testing.T) (*Process, func()) {
	folder, remove, err := TempFolder("test")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", family)
	cmd.Dir = folder
	process, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return process, remove
}

// leavesNothing checks that the function which start returns ends the family and its folder.
func leavesNothing(t *testing.T, start func() (stop func())) {
	temporary := t.TempDir()
	t.Setenv("PIDS", filepath.Join(t.TempDir(), "pids"))
	t.Setenv("TMPDIR", temporary)
	stop := start()
	var pids []string
	eventually(t, "all have started", func() bool {
		listed, _ := os.ReadFile(os.Getenv("PIDS"))
		pids = strings.Fields(string(listed))
		return len(pids) == familySize
	})
	stop()
	for _, pid := range pids {
		eventually(t, "process "+pid+" ends", func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
	eventually(t, "the folder is gone", func() bool {
		left, err := os.ReadDir(temporary)
		return err == nil && len(left) == 0
	})
}

func TestKillEndsEveryDescendant(t *testing.T) {
	leavesNothing(t, func() func() {
		process, remove := startFamily(t)
		return func() {
			process.Kill()
			_ = process.Wait()
			remove()
		}
	})
}

func TestAKilledOwnerLeavesNothing(t *testing.T) {
	const role = "WATTFLOW_TEST_OWNER"
	if os.Getenv(role) != "" {
		if os.Getenv(role) == "second janitor" {
			killJanitor(t)
		}
		process, _ := startFamily(t)
		fmt.Println("started")
		t.Fatal(process.Wait())
	}
	for _, janitor := range []string{"first janitor", "second janitor"} {
		t.Setenv(role, janitor)
		leavesNothing(t, func() func() {
			owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			Bind(owner)
			said, err := owner.StdoutPipe()
			if err != nil || owner.Start() != nil {
				t.Fatal("cannot start the owner", err)
			}
			if _, err := said.Read(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			return func() {
				_ = syscall.Kill(-owner.Process.Pid, syscall.SIGKILL)
				_ = owner.Wait()
			}
		})
	}
}

// killJanitor kills this process's only child, which has a folder in its care.
func killJanitor(t *testing.T) {
	if _, _, err := TempFolder("early"); err != nil {
		t.Fatal(err)
	}
	processes, _ := procfs.AllProcs()
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil && stat.PPID == os.Getpid() {
			_ = syscall.Kill(stat.PID, syscall.SIGKILL)
			eventually(t, "the janitor ends", func() bool {
				_, err := os.Stat("/proc/" + strconv.Itoa(stat.PID))
				return err != nil
			})
			return
		}
	}
	t.Fatal("there is no janitor")
}

package slurmtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/testenv"
)

// portsPerCluster is more than scripts/devslurm uses, counting from DEVSLURM_PORT.
const portsPerCluster = 20

// Real is a real Slurm on loopback, with four nodes. Its methods are those of the fake Cluster.
type Real struct {
	Conf string // its SLURM_CONF

	tb     testing.TB
	folder string
}

// NewReal starts a cluster for one test. It skips the test unless
// WATTFLOW_TEST_SLURM names a folder for clusters, as under scripts/test-slurm.
func NewReal(tb testing.TB) *Real {
	tb.Helper()
	parent := os.Getenv("WATTFLOW_TEST_SLURM")
	if parent == "" {
		tb.Skip("needs a real Slurm: run scripts/test-slurm")
	}
	port, err := strconv.Atoi(cmp.Or(os.Getenv("DEVSLURM_PORT"), "16800"))
	if err != nil {
		tb.Fatal(err)
	}
	// Making the folder claims its ports, among the tests of all packages.
	r := &Real{tb: tb}
	for ; ; port += portsPerCluster {
		r.folder = filepath.Join(parent, strconv.Itoa(port))
		if err := os.Mkdir(r.folder, 0o755); err == nil {
			break
		} else if !errors.Is(err, fs.ErrExist) {
			tb.Fatal(err)
		}
	}
	r.Conf = filepath.Join(r.folder, "slurm.conf")
	tb.Cleanup(func() { r.devslurm("down") })
	r.devslurm("up")
	return r
}

// For returns the same cluster for use in a subtest.
func (r *Real) For(tb testing.TB) *Real { return &Real{Conf: r.Conf, tb: tb, folder: r.folder} }

func (r *Real) devslurm(command string) {
	r.tb.Helper()
	cmd := exec.Command(filepath.Join(testenv.Root(), "scripts", "devslurm"), command, r.folder)
	cmd.Env = append(os.Environ(), "DEVSLURM_PORT="+filepath.Base(r.folder))
	if out, err := cmd.CombinedOutput(); err != nil {
		r.tb.Fatalf("devslurm %s: %v\n%s", command, err, out)
	}
}

// As returns the words that run a program as another user.
func As(user string) []string {
	return []string{"setpriv", "--reuid=" + user, "--regid=" + user, "--clear-groups", "--pdeathsig=keep"}
}

// ClientOf returns a client that acts as a user.
func (r *Real) ClientOf(user string, uid int) *slurm.Client {
	client, as := slurm.New(r.Conf), As(user)
	run := client.Run
	client.UID = uid
	client.Run = func(ctx context.Context, c slurm.Command) (slurm.Output, error) {
		c.Program, c.Args = as[0], append(append(As(user)[1:], c.Program), c.Args...)
		return run(ctx, c)
	}
	return client
}

// Client returns a client of a user at Operator level.
func (r *Real) Client() *slurm.Client { return r.ClientOf(Operator, operatorUID) }

// Command runs one of Slurm's programs as a user, and returns what it printed.
func (r *Real) Command(user, program string, args ...string) (string, error) {
	out, err := r.ClientOf(user, -1).Run(context.Background(), slurm.Command{Program: program, Args: args})
	if err == nil && out.ExitCode != 0 {
		err = fmt.Errorf("%s %q: %s", program, args, out.Stderr)
	}
	return strings.TrimSpace(out.Stdout), err
}

func (r *Real) must(user, program string, args ...string) string {
	r.tb.Helper()
	out, err := r.Command(user, program, args...)
	if err != nil {
		r.tb.Fatal(err)
	}
	return out
}

// Submit adds a job of the user Owner, and returns its ID.
func (r *Real) Submit(job Job) string {
	r.tb.Helper()
	args := []string{"--parsable", "--output=/dev/null", "--chdir=/", fmt.Sprintf("--wrap=sleep %.0f", max(job.Run.Seconds(), 1))}
	add := func(given bool, flags ...string) {
		if given {
			args = append(args, flags...)
		}
	}
	add(true, "--job-name="+cmp.Or(job.Name, "job"))
	add(job.Comment != "", "--comment="+job.Comment)
	add(job.Partition != "", "--partition="+job.Partition)
	add(job.QOS != "", "--qos="+job.QOS)
	add(job.Dependency != "", "--dependency="+job.Dependency)
	add(!job.Begin.IsZero(), "--begin="+Epoch(job.Begin))
	add(!job.Deadline.IsZero(), "--deadline="+Epoch(job.Deadline))
	add(job.Limit > 0, fmt.Sprintf("--time=%.0f", math.Ceil(job.Limit.Minutes())))
	add(job.Nodes > 0, fmt.Sprint("--nodes=", job.Nodes), "--exclusive")
	add(job.Cores > 0, fmt.Sprint("--ntasks=", job.Cores))
	add(job.Tasks > 0, fmt.Sprint("--array=1-", job.Tasks)+either(job.Throttle > 0, fmt.Sprint("%", job.Throttle), ""))
	add(job.Hold, "--hold")
	return r.must(Owner, "sbatch", args...)
}

// Scontrol acts as the owner, except to suspend and resume, which an owner cannot.
func (r *Real) Scontrol(args ...string) error {
	_, err := r.Command(either(args[0] == "suspend" || args[0] == "resume", Operator, Owner), "scontrol", args...)
	return err
}

// Cancel ends a job.
func (r *Real) Cancel(id string) { r.must(Owner, "scancel", id) }

// Now is the present.
func (r *Real) Now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// Advance waits.
func (r *Real) Advance(d time.Duration) { time.Sleep(d) }

// SetDown stops or restarts slurmctld.
func (r *Real) SetDown(down bool) { r.devslurm(either(down, "stop-controller", "restart-controller")) }

// SetOperator gives or takes the client's Operator level. The controller learns of it a moment later.
func (r *Real) SetOperator(operator bool) {
	r.must("root", "sacctmgr", "-i", "modify", "user", Operator, "set", "AdminLevel="+either(operator, "Operator", "None"))
}

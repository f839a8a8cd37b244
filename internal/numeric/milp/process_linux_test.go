package milp_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/milp"
)

// fakeHighs makes a script the only solver on PATH.
func fakeHighs(t *testing.T, script string) {
	folder := t.TempDir()
	text := fmt.Sprintf("#!/bin/sh\nPATH='%s'\n[ \"$1\" = --version ] && echo HiGHS version 9.9.9 && exit\n%s\n", os.Getenv("PATH"), script)
	if err := os.WriteFile(filepath.Join(folder, "highs"), []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	t.Setenv("TMPDIR", t.TempDir())
}

func solveAnything(ctx context.Context) error {
	solver, err := milp.Open("")
	if err != nil {
		return err
	}
	var m milp.Model
	m.Real(0, 1, 1)
	_, err = solver.Solve(ctx, &m, milp.Options{})
	return err
}

func TestFind(t *testing.T) {
	fakeHighs(t, "")
	if identity, err := milp.Find(); identity != "highs 9.9.9" || err != nil {
		t.Errorf("got %q and %v", identity, err)
	}
	for _, other := range []string{"highs 1.0.0", "cbc 2.10.8"} {
		if _, err := milp.Open(other); err == nil || !strings.Contains(err.Error(), other) {
			t.Errorf("opening %s gave %v", other, err)
		}
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := milp.Find(); err == nil || !strings.Contains(err.Error(), "apt-get install coinor-cbc") {
		t.Errorf("with no solver: %v", err)
	}
}

func TestACrashIsExplained(t *testing.T) {
	const half = `printf 'Model status\nOptimal\n\n# Primal solution values\nFeasible\nObjective 0\n# Columns 1\nx0 0.1' > solution.txt`
	for script, want := range map[string]string{
		`echo "no memory for $PWD/model.mps"; kill -KILL $$`: `signal: killed; its last line was "no memory for model.mps"`,
		"exit 3": "exit status 3",
		"exit 0": "it left no whole solution file",
		half:     "it left no whole solution file",
	} {
		t.Run(want, func(t *testing.T) {
			fakeHighs(t, script)
			if err := solveAnything(t.Context()); err == nil || err.Error() != "the solver highs failed: "+want {
				t.Errorf("got %v", err)
			}
			if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
				t.Errorf("%v was left behind", left)
			}
		})
	}
}

func TestAnOlderHighsIsSparedTheLeanOptions(t *testing.T) {
	fakeHighs(t, `grep -q feasibility_jump options.txt && echo 'Option "mip_heuristic_run_feasibility_jump" is unknown' && exit 1
printf 'Model status\nOptimal\n\n# Primal solution values\nFeasible\nObjective 2\n# Columns 1\nx0 2\n' > solution.txt
printf 'Primal bound 2\nDual bound 1.5\n'`)
	solver, err := milp.Open("")
	if err != nil {
		t.Fatal(err)
	}
	var m milp.Model
	m.Integer(1.5, 9, 1)
	if got := solve(t, solver, &m, milp.Options{Lean: true}); got.Objective != 2 || got.Gap() != 0.25 {
		t.Errorf("got %+v", got)
	}
}

func TestABoundThatComesLateStillCounts(t *testing.T) {
	fakeHighs(t, `printf 'Model status\nOptimal\n\n# Primal solution values\nFeasible\nObjective 3\n# Columns 1\nx0 3\n' > solution.txt
(sleep 1; printf 'Primal bound 3\nDual bound 1.5\n') &`)
	solver, err := milp.Open("")
	if err != nil {
		t.Fatal(err)
	}
	var m milp.Model
	m.Integer(1.5, 9, 1)
	if got := solve(t, solver, &m, milp.Options{}); got.Gap() != 0.5 {
		t.Errorf("got %+v", got)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// outlast starts a solver that would run for minutes, and checks that stop ends it.
func outlast(t *testing.T, start, stop func()) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	fakeHighs(t, fmt.Sprintf("sleep 120 & echo $! > '%s'; wait", pidFile))
	start()
	var pid []byte
	eventually(t, "the solver starts", func() bool {
		pid, _ = os.ReadFile(pidFile)
		return len(pid) > 0
	})
	stop()
	eventually(t, "the solver ends", func() bool {
		stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestCancelEndsTheSolver(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	outlast(t, func() { go func() { result <- solveAnything(ctx) }() }, cancel)
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnAnswerIsDroppedAtTheTimeLimit(t *testing.T) {
	fakeHighs(t, `printf 'Model status\nOptimal\n\n# Primal solution values\nFeasible\nObjective 0\n# Columns 1\nx0 0\n' > solution.txt
sleep 600`)
	err := solveAnything(milp.WithTimeLimit(t.Context(), 300*time.Millisecond))
	if _, ok := errors.AsType[*milp.TimeoutError](err); !ok || !strings.Contains(err.Error(), "highs 9.9.9 gave no answer within its time limit of 300ms") {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestTheSolverDiesWithItsWorker(t *testing.T) {
	const asWorker = "WATTFLOW_TEST_MILP_WORKER"
	if os.Getenv(asWorker) != "" {
		t.Fatal(solveAnything(t.Context()))
	}
	t.Setenv(asWorker, "1")
	worker := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	outlast(t, func() {
		if err := worker.Start(); err != nil {
			t.Fatal(err)
		}
	}, func() {
		_ = worker.Process.Kill()
		_ = worker.Wait()
	})
}

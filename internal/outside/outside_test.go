package outside_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/outside"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
	"github.com/wattflow/wattflow/internal/testenv/toy"
)

const greeting = "import json, os, subprocess, sys, time\nhello = json.loads(input())\nprint('{\"protocol\": 1}')\n"

func try(ctx context.Context, t *testing.T, script, entry string) (studytest.Outcome, error) {
	t.Helper()
	testenv.Program(t, "python3")
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"my dir/mine.py": script, "my dir/helper.py": "EXTRA = 0.05\n"} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil || os.WriteFile(name, []byte(content), 0o644) != nil {
			t.Fatal(err)
		}
	}
	spec := fmt.Sprintf("study: toy\npolicies: [high, {name: mine, command: [python3, my dir/mine.py, '$HOME; *'], %s}]", entry)
	return studytest.Try(ctx, toy.Study, spec, 1)
}

func TestACopyOfAPolicyScoresTheSame(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	outcome, err := try(t.Context(), t, greeting+`import helper
assert hello == {"type": "hello", "protocol": 1, "study": "toy", "seed": 1, "options": {"Scale.x": 1}}, hello
assert sys.argv[1] == "$HOME; *" and "AWS_SECRET_ACCESS_KEY" not in os.environ
print(json.loads(input())["data"] + helper.EXTRA)`, "files: my dir/helper.py, options: {Scale.x: 1}")
	if err != nil || outcome.Trials[1].Status != study.StatusOK || outcome.Trials[1].Metrics["miss"] != outcome.Trials[0].Metrics["miss"] {
		t.Errorf("got %+v (%v)", outcome.Trials, err)
	}
}

func TestAFaultFailsTheTrialWithItsCause(t *testing.T) {
	for _, c := range []struct{ script, entry, want string }{
		{greeting + "1 / 0", "", "mine.py\", line 4, in <module>\n    1 / 0"},
		{greeting + "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])\nsys.exit(3)", "", `ended (exit status 3) before it answered "guess"`},
		{greeting + "time.sleep(600)", "timeout: 2s", "within its timeout of 2s"},
		{"print('starting up')\n" + greeting, "", `printed "starting up", which is not a JSON answer`},
		{greeting + "print('NaN')", "", "not a JSON answer"},
		{greeting + "print('[1]')", "", "does not fit"},
		{"print('{\"protocol\": 2}')", "", "speaks protocol 2"},
		{greeting + "print(-2)", "", "a guess is never negative"},
	} {
		outcome, err := try(t.Context(), t, c.script, c.entry)
		if err != nil {
			t.Fatal(err)
		}
		if got := outcome.Trials[1].Error; !strings.Contains(got, c.want) || strings.Contains(got, "wattflow-") || outcome.Trials[0].Error != "" {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestCopiesOfAProgramStartSideBySide(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is a shell script")
	}
	// The padding keeps the file open for longer.
	script := []byte("#!/bin/sh\necho '{\"protocol\": 1}'; exit\n" + strings.Repeat("#", 1<<20))
	program := &study.Program{Command: []string{"./mine"}, Options: "{}", Timeout: time.Minute}
	program.Files.Items = []param.File{{Label: "mine", Bytes: func() ([]byte, error) { return script, nil }}}
	var trials sync.WaitGroup
	for range 8 {
		trials.Go(func() {
			for range 40 {
				conversation, err := outside.Launcher{}.Start(t.Context(), program)
				if err == nil {
					err = conversation.Close()
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	trials.Wait()
}

func TestCancellingEndsTheProgramAndFailsNoTrial(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if outcome, err := try(ctx, t, greeting+"time.sleep(600)", "timeout: 1h"); err == nil || study.AsFailure(err) != nil {
		t.Errorf("got %+v (%v)", outcome.Trials, err)
	}
}

package slurm_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
)

// editing returns a client whose replies from one program are changed on their way.
func editing(cluster *slurmtest.Cluster, program string, edit func(string) string) *slurm.Client {
	client := cluster.Client()
	client.Run = func(ctx context.Context, command slurm.Command) (slurm.Output, error) {
		out, err := cluster.Run(ctx, command)
		if command.Program == program {
			out.Stdout = edit(out.Stdout)
		}
		return out, err
	}
	return client
}

func TestAFaultyReplyIsNoEmptyQueue(t *testing.T) {
	cluster := slurmtest.New(1, noon)
	cluster.Submit(slurmtest.Job{Run: time.Hour})
	cluster.Advance(time.Minute)
	for name, edit := range map[string]func(string) string{
		"empty":     func(string) string { return "" },
		"cut short": func(reply string) string { return reply[:len(reply)-30] },
		"JSON":      func(string) string { return `{"jobs": []}` + "\n" },
		"local time": func(reply string) string {
			return strings.ReplaceAll(reply, fmt.Sprint(noon.Unix()), "Ystday 12:00")
		},
	} {
		if queue, err := editing(cluster, "squeue", edit).Queue(t.Context()); err == nil {
			t.Errorf("%s: got %+v", name, queue)
		}
		if runs, err := editing(cluster, "sacct", edit).Accounting(t.Context(), noon, cluster.Now()); err == nil {
			t.Errorf("%s: got %+v", name, runs)
		}
	}
	if _, err := editing(cluster, "scontrol", func(string) string { return "" }).Queue(t.Context()); err == nil {
		t.Error("a controller that said nothing was believed")
	}
}

func TestAnIdleCluster(t *testing.T) {
	client := slurmtest.New(1, noon).Client()
	if queue, err := client.Queue(t.Context()); err != nil || len(queue.Jobs) > 0 || queue.Time != noon {
		t.Errorf("got %+v, %v", queue, err)
	}
	if runs, err := client.Ended(t.Context(), noon); err != nil || len(runs) > 0 {
		t.Errorf("got %+v, %v", runs, err)
	}
}

func TestOtherFormsOfSizes(t *testing.T) {
	cluster := slurmtest.New(1, noon)
	cluster.Submit(slurmtest.Job{Hold: true, Cores: 24})
	edit := strings.NewReplacer("~3~", "~3-6~", "node=3", "node=3,gres/gpu:a100=2,gres/gpu:t4=1,gres/gpumem=9", "UNLIMITED", "NOT_SET")
	queue, err := editing(cluster, "squeue", edit.Replace).Queue(t.Context())
	if err != nil || queue.Jobs[0].Nodes != 3 || queue.Jobs[0].GPUs != 3 || queue.Jobs[0].Limit != 0 {
		t.Errorf("got %+v, %v", queue, err)
	}
}

func TestNoTextForgesARow(t *testing.T) {
	pieces := []string{"\n", "\r", "\"", ",", "|", "\t", ";", "~", "#", "7", "x", "é", "\xff", "\x1b", " ", "JobID", "\n\"9\",\"5\""}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30), func(parts []string) string { return "<" + strings.Join(parts, "") + ">" })
	rapid.Check(t, func(r *rapid.T) {
		cluster, texts := slurmtest.New(1, noon), rapid.SliceOfN(text, 1, 4).Draw(r, "texts")
		for _, text := range texts {
			cluster.Submit(slurmtest.Job{Name: text, Comment: text, User: text, Run: time.Hour})
		}
		queue, err := cluster.Client().Queue(t.Context())
		if err != nil || len(queue.Jobs) != len(texts) {
			r.Fatalf("got %+v, %v", queue, err)
		}
		cluster.Advance(time.Hour)
		runs, err := cluster.Client().Ended(t.Context(), noon)
		if err != nil || len(runs) != len(texts) {
			r.Fatalf("got %+v, %v", runs, err)
		}
		for i, text := range texts {
			job, run := queue.Jobs[i], runs[i]
			if job.Name != text || job.Comment != text || job.User != text || slurm.Key(run.ID, run.Submit) != job.Key() || run.RunS != 3600 {
				r.Fatalf("%q gave %+v and %+v", text, job, run)
			}
			if utf8.ValidString(text) && !strings.Contains(text, "\r") && (run.Comment != text || run.User != text) {
				r.Fatalf("%q gave %+v", text, run)
			}
		}
	})
}

func TestOnlyIDsReachScontrol(t *testing.T) {
	cluster := slurmtest.New(1, noon)
	if _, err := cluster.Client().SetEarliestStarts(t.Context(), map[string]time.Time{"1\nhold 2": noon}); err == nil || cluster.Calls() > 0 {
		t.Errorf("got %v after %d calls", err, cluster.Calls())
	}
}

func TestPrograms(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Slurm does not run on Windows")
	}
	cluster := slurmtest.New(1, time.Now())
	id, start := cluster.Submit(slurmtest.Job{Hold: true}), cluster.Now().Add(time.Hour)
	path, conf := cluster.Programs(t)
	t.Setenv("PATH", path)
	t.Setenv("SLURM_CONF", conf)
	client := slurm.New(conf)
	if _, err := client.SetEarliestStarts(t.Context(), map[string]time.Time{id: start}); err != nil {
		t.Fatal(err)
	}
	if queue, err := client.Queue(t.Context()); err != nil || len(queue.Jobs) != 1 || queue.Jobs[0].Eligible != start {
		t.Errorf("got %+v, %v", queue, err)
	}

	folder := t.TempDir()
	t.Setenv("PATH", folder)
	if _, err := client.Queue(t.Context()); err == nil || !strings.Contains(err.Error(), "scontrol: it is not on PATH") {
		t.Errorf("got %v", err)
	}

	// A user's own settings would hide jobs.
	t.Setenv("SQUEUE_USERS", "me")
	t.Setenv("SLURM_TIME_FORMAT", "relative")
	if err := os.WriteFile(filepath.Join(folder, "scontrol"), []byte("#!/bin/sh\necho \"[$SQUEUE_USERS] $SLURM_TIME_FORMAT\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := client.Cluster(t.Context()); err == nil || !strings.Contains(err.Error(), "[] %s") {
		t.Errorf("got %v", err)
	}
}

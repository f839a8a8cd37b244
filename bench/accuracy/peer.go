package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/wattflow/wattflow/internal/energy/forecast"
)

const peerBatches = 2500

type peerScores struct {
	WQL      float64 `json:"mean_wql"`
	Coverage float64 `json:"coverage80_daylight"`
}

type peerReport struct {
	Empirical peerScores `json:"empirical"`
	DeepAR    peerScores `json:"deepar"`
	Clipped   peerScores `json:"deepar_clipped"`
}

// gluonTS returns the better of GluonTS's scores, with and without its negative values raised
// to zero. The peer's score of the empirical forecast shows that it had the same windows.
func gluonTS(ctx context.Context, o options, name string, t forecast.Target, empirical float64) (peerScores, error) {
	kept := filepath.Join(o.keep, fmt.Sprintf("%s-%d-%d-%d.json", name, o.history, o.windows, o.seed))
	line, err := os.ReadFile(kept)
	if errors.Is(err, fs.ErrNotExist) {
		if line, err = runPeer(ctx, o, name, t); err == nil {
			err = os.WriteFile(kept, line, 0o600)
		}
	}
	if err != nil {
		return peerScores{}, err
	}
	var report peerReport
	if err := json.Unmarshal(line, &report); err != nil {
		return peerScores{}, fmt.Errorf("%s: %w", kept, err)
	}
	if math.Abs(report.Empirical.WQL-empirical) > 1e-6 {
		return peerScores{}, fmt.Errorf("%s: the peer scores the empirical forecast %g, and we %g", kept, report.Empirical.WQL, empirical)
	}
	if report.Clipped.WQL < report.DeepAR.WQL {
		return report.Clipped, nil
	}
	return report.DeepAR, nil
}

func runPeer(ctx context.Context, o options, name string, t forecast.Target) ([]byte, error) {
	path, text := filepath.Join(o.keep, name+".csv"), []byte("timestamp,value\n")
	for i, y := range t.Values {
		text = fmt.Appendf(text, "%s,%v\n", t.Time(i).Format(time.DateTime), y)
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	season := strconv.Itoa(t.Steps(day))
	command := exec.CommandContext(ctx, o.python, "bench/peers/gluonts_deepar.py", path,
		"--batches", strconv.Itoa(peerBatches), "--seed", strconv.FormatInt(o.seed, 10), "--windows", strconv.Itoa(o.windows),
		"--season", season, "--context", season, "--horizon", season, "--train-points", strconv.Itoa(len(t.Training())))
	command.Stderr = os.Stderr
	return command.Output()
}

//go:build unix

// Command speed times DeepAR beside bare PyTorch and GluonTS, at the solar paper's size, and
// prints the share of the measured FMA peak that training reaches. From the repository's root:
//
//	go run ./bench/speed -python peer-env/bin/python
//
// Without -python it measures wattflow alone. docs/deepar.md explains the figures.
// Windows' CPU clock is too coarse for it.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"text/tabwriter"
)

func main() {
	python := flag.String("python", "", "a Python that has torch, lightning and gluonts")
	rounds := flag.Int("rounds", 50, "timed training steps per figure")
	flag.Parse()
	log.SetFlags(0)
	if *rounds < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), *python, *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, python string, rounds int) error {
	rows, err := alone(rounds)
	if err != nil {
		return err
	}
	if python != "" {
		more, err := besidePeers(ctx, python, rounds)
		if err != nil {
			return err
		}
		rows = append(rows, more...)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, r := range rows {
		if _, err := fmt.Fprintf(table, "%s\t%s\n", r.name, r.value); err != nil {
			return err
		}
	}
	return table.Flush()
}

type row struct{ name, value string }

func rowf(name, format string, args ...any) row { return row{name, fmt.Sprintf(format, args...)} }

// peerReport is the line that a peer script prints.
type peerReport struct {
	Torch      string  `json:"torch"`
	OneDNN     bool    `json:"onednn"`
	GluonTS    string  `json:"gluonts"`
	Inputs     int     `json:"inputs"`
	Lags       []int   `json:"lags"`
	StepMs     float64 `json:"cpu_ms_per_step_median"`
	ForecastMs float64 `json:"cpu_ms_per_forecast_median"`
}

func runPeer(ctx context.Context, python string, args ...string) (peerReport, error) {
	log.Printf("running %s", args[0])
	var report peerReport
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, python, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err == nil {
		err = json.Unmarshal(out, &report)
	}
	if err != nil {
		return report, fmt.Errorf("%s: %w\n%s", args[0], err, &stderr)
	}
	return report, nil
}

// besidePeers times wattflow straight after each peer, on as many inputs as the peer has.
func besidePeers(ctx context.Context, python string, rounds int) ([]row, error) {
	steps := strconv.Itoa(rounds)
	torch, err := runPeer(ctx, python, "bench/peers/torch_lstm.py", "--inputs", strconv.Itoa(bareInputs), "--steps", steps)
	if err != nil {
		return nil, err
	}
	bare := newWorkload(paperConfig([]int{1}, bareInputs))
	bareStep := medianCPU(rounds, func() { bare.step(1) })

	gluon, err := runPeer(ctx, python, "bench/speed/gluonts_speed.py", "--steps", steps)
	if err != nil {
		return nil, err
	}
	wide := newWorkload(paperConfig(gluon.Lags, gluon.Inputs))
	wideStep, wideSample := medianCPU(rounds, func() { wide.step(1) }), medianCPU(rounds, wide.sample)

	versus := func(ours, theirs float64, name string) string {
		return fmt.Sprintf("%.1f× as fast: %.1f ms, %s %.1f ms", theirs/ours, ours, name, theirs)
	}
	return []row{
		rowf("peers", "PyTorch %s (oneDNN: %t), GluonTS %s", torch.Torch, torch.OneDNN, gluon.GluonTS),
		{fmt.Sprintf("training step, %d inputs", bareInputs), versus(bareStep, torch.StepMs, "PyTorch")},
		{fmt.Sprintf("training step, %d inputs", gluon.Inputs), versus(wideStep, gluon.StepMs, "GluonTS")},
		{fmt.Sprintf("%d paths, %d inputs", paths, gluon.Inputs), versus(wideSample, gluon.ForecastMs, "GluonTS")},
	}, errors.Join(bare.err, wide.err)
}

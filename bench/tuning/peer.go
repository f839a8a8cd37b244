package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"

	"github.com/wattflow/wattflow/internal/numeric/bayesopt"
)

// optuna is a running bench/peers/optuna_tpe.py.
type optuna struct {
	name    string
	command *exec.Cmd
	input   io.WriteCloser
	output  *json.Decoder
}

func startOptuna(ctx context.Context, python string) (*optuna, error) {
	command := exec.CommandContext(ctx, python, "bench/peers/optuna_tpe.py")
	command.Stderr = os.Stderr
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, command.Start()); err != nil {
		return nil, err
	}
	o := &optuna{command: command, input: input, output: json.NewDecoder(output)}
	return o, o.output.Decode(&o.name)
}

func (o *optuna) stop() error { return errors.Join(o.input.Close(), o.command.Wait()) }

// least lets Optuna see each value before it chooses the next point.
func (o *optuna) least(p bayesopt.Problem, budget int, f func([]float64) float64) (float64, error) {
	send, least := json.NewEncoder(o.input).Encode, math.Inf(1)
	err := send(struct {
		bayesopt.Problem
		Budget int
	}{p, budget})
	for n := 0; n < budget && err == nil; n++ {
		var x []float64
		if err := o.output.Decode(&x); err != nil {
			return 0, err
		}
		if value := f(x); math.IsNaN(value) {
			err = send(nil)
		} else {
			least, err = min(least, value), send(value)
		}
	}
	return least, err
}

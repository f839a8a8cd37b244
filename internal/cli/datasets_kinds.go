package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/base/param"
)

// inspector reads an input that has a package of its own, and says what it holds.
type inspector func(ctx context.Context, path string, options *param.Value, found *datasets.Inspection) error

var inspectors = map[string]inspector{
	"dags":      inspectorOf[dags.Source](describeDAGs),
	"vms":       inspectorOf[vms.Source](describeVMs),
	"jobs":      inspectorOf[grid.JobSource](describeJobs),
	"log":       inspectorOf[datasets.JobSource](describeLog),
	"resources": inspectorOf[grid.ResourceSource](describeResources),
	"etc":       inspectorOf[grid.MatrixSource](describeMatrix),
}

func (i inspector) inspect(ctx context.Context, path, kind string, options *param.Value) (*datasets.Inspection, error) {
	found := &datasets.Inspection{File: path, Kind: kind, Notes: []string{}}
	return found, i(ctx, path, options, found)
}

// inspectAsOthers tries the kinds that no other file passes for. A file that
// plainly is of one gets that kind's error; otherwise the first attempt's result stands.
func inspectAsOthers(ctx context.Context, path string, first *datasets.Inspection, failure error) (*datasets.Inspection, error) {
	guess := cmp.Or(first, &datasets.Inspection{})
	for _, kind := range []string{"dags", "jobs", "resources"} {
		found, err := inspectors[kind].inspect(ctx, path, kind, nil)
		switch {
		case err == nil:
			return found, nil
		case kind == "dags" && guess.Kind != "tasks" && !errors.Is(err, dags.ErrNoWorkflow) && (failure == nil || err.Error() != failure.Error()),
			kind == "jobs" && failure == nil && !errors.Is(err, datasets.ErrNoTable),
			kind == "resources" && failure == nil && slices.Contains(guess.Columns, "speed"):
			return nil, fmt.Errorf("%w (read as %s; --as changes that)", err, kind)
		}
	}
	if failure != nil && guess.Kind != "" {
		failure = fmt.Errorf("%w (read as %s; --as changes that)", failure, guess.Kind)
	}
	return first, failure
}

func decodeInput[S any](path string, options *param.Value) (source S, err error) {
	decoder := param.Decoder{Binder: &param.Disk{}}
	decoder.Decode("", options.With([]string{"path"}, param.Text(path)), param.Pos{}, &source)
	return source, decoder.Problems.Err()
}

func inspectorOf[S interface {
	Load(context.Context, int64, func(string)) (T, error)
}, T any](describe func(T, *datasets.Inspection) error,
) inspector {
	return func(ctx context.Context, path string, options *param.Value, found *datasets.Inspection) error {
		source, err := decodeInput[S](path, options)
		if err != nil {
			return err
		}
		value, err := source.Load(ctx, 1, found.Note)
		if err != nil {
			return err
		}
		return describe(value, found)
	}
}

func describeDAGs(graphs []dags.Graph, found *datasets.Inspection) error {
	edges, work, transfer, bytes := 0, 0.0, 0.0, 0.0
	for _, graph := range graphs {
		if found.Format != "" && found.Format != graph.Format {
			graph.Format = "several"
		}
		found.Format, found.Rows, edges = graph.Format, found.Rows+len(graph.Tasks), edges+len(graph.Edges)
		for _, task := range graph.Tasks {
			work += task.WorkS
		}
		for _, edge := range graph.Edges {
			transfer, bytes = transfer+edge.TransferS, bytes+edge.Bytes
		}
	}
	found.Facts = datasets.Facts{"dags": len(graphs), "tasks": found.Rows, "edges": edges, "work_s": work, "transfer_s": transfer, "bytes": bytes}
	return nil
}

func describeVMs(load vms.Load, found *datasets.Inspection) error {
	rounds, err := load.Rounds(time.Hour, found.Note)
	if err != nil {
		return err
	}
	total := datasets.Series{Name: "need of all VMs, by the hour", Unit: "CPUs", Start: rounds.Start, Step: rounds.Length, Zone: "UTC"}
	for _, needs := range rounds.Values[vms.CPU] {
		sum := 0.0
		for _, need := range slices.DeleteFunc(slices.Clone(needs), math.IsNaN) {
			sum += need
		}
		total.Values = append(total.Values, sum)
	}
	found.Facts, found.Series = datasets.Facts{"vms": len(rounds.Names)}, []datasets.SeriesSummary{datasets.Summarise(total)}
	return nil
}

func describeJobs(jobs []grid.Job, found *datasets.Inspection) error {
	work, last := 0.0, 0.0
	for _, job := range jobs {
		work, last = work+job.WorkS, max(last, job.ArrivalS)
	}
	found.Rows, found.Facts = len(jobs), datasets.Facts{"jobs": len(jobs), "work_s": work, "last_arrival_s": last}
	return nil
}

// describeLog takes the jobs as the cluster study does.
func describeLog(log datasets.JobLog, found *datasets.Inspection) error {
	run, limit, energy, widest, users := 0.0, 0.0, 0.0, datasets.LoggedJob{}, map[string]bool{}
	for _, job := range log.Jobs {
		run, limit, energy, users[job.User] = run+job.RunS, limit+job.LimitS, energy+job.EnergyJ, true
		widest.Nodes, widest.Cores, widest.GPUs = max(widest.Nodes, job.Nodes), max(widest.Cores, job.Cores), max(widest.GPUs, job.GPUs)
	}
	delete(users, "")
	found.Format, found.Rows = log.Format, len(log.Jobs)+log.Skipped
	found.Facts = datasets.Facts{
		"jobs": len(log.Jobs), "users": len(users), "run_s": run, "limit_s": limit, "energy_j": energy,
		"most_nodes": widest.Nodes, "most_cores": widest.Cores, "most_gpus": widest.GPUs,
		"first_submit": log.Jobs[0].Submit, "last_submit": log.Jobs[len(log.Jobs)-1].Submit,
	}
	return nil
}

func describeResources(resources []grid.Resource, found *datasets.Inspection) error {
	speed := 0.0
	for _, resource := range resources {
		speed += resource.Speed
	}
	found.Rows, found.Facts = len(resources), datasets.Facts{"resources": len(resources), "total_speed": speed}
	return nil
}

func describeMatrix(matrix grid.Matrix, found *datasets.Inspection) error {
	eligible := slices.DeleteFunc(slices.Clone(matrix.RunS), func(run float64) bool { return math.IsInf(run, 1) })
	found.Rows = len(matrix.Jobs)
	found.Facts = datasets.Facts{"jobs": len(matrix.Jobs), "resources": len(matrix.Resources), "ineligible_pairs": len(matrix.RunS) - len(eligible)}
	if len(eligible) > 0 {
		found.Facts["shortest_run_s"], found.Facts["longest_run_s"] = slices.Min(eligible), slices.Max(eligible)
	}
	return nil
}

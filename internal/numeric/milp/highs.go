package milp

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const highsLean = `mip_heuristic_effort = 0
mip_heuristic_run_rins = false
mip_heuristic_run_rens = false
mip_heuristic_run_root_reduced_cost = false
mip_heuristic_run_feasibility_jump = false
mip_allow_restart = false
mip_pscost_minreliable = 0
`

// highsUnknownOption is how a HiGHS that is older than those options refuses them.
var highsUnknownOption = regexp.MustCompile(`Option "\w+" is unknown`)

func highsRequest(m *Model, o Options) ([]string, map[string][]byte) {
	const optionsFile = "options.txt"
	options := fmt.Appendf(nil, "threads = 1\nparallel = off\nrandom_seed = 0\nmip_rel_gap = %v\nmip_abs_gap = 1e-9\n", o.Gap)
	if o.Nodes > 0 {
		options = fmt.Appendf(options, "mip_max_nodes = %d\n", min(o.Nodes, math.MaxInt32))
	}
	if o.Lean {
		options = append(options, highsLean...)
	}
	args := []string{"--options_file", optionsFile, "--solution_file", solutionFile}
	files := map[string][]byte{optionsFile: options}
	if o.Start != nil {
		start := fmt.Appendf(nil, "Model status\nUnknown\n\n# Primal solution values\nFeasible\nObjective 0\n# Columns %d\n", m.Vars())
		for j, x := range o.Start {
			start = fmt.Appendf(start, "x%d %v\n", j, x)
		}
		args, files[startFile] = append(args, "--read_solution_file", startFile), start
	}
	return append(args, modelFile), files
}

var (
	highsStatus = regexp.MustCompile(`^Model status\n(.*)\n\n# Primal solution values\n(\w+)\n`)
	highsPrimal = regexp.MustCompile(`(?m)^ *Primal bound +(\S+)`)
	highsDual   = regexp.MustCompile(`(?m)^ *Dual bound +(\S+)`)
)

func highsAnswer(m *Model, folder, log string) (outcome, error) {
	data, _ := os.ReadFile(filepath.Join(folder, solutionFile))
	text := strings.ReplaceAll(string(data), "\r", "")
	head := highsStatus.FindStringSubmatch(text)
	if head == nil {
		return outcome{}, errNoAnswer
	}
	switch status := head[1]; status {
	case "Infeasible":
		return outcome{}, ErrInfeasible
	case "Unbounded", "Primal infeasible or unbounded":
		return outcome{}, ErrUnbounded
	case "Optimal":
	case "Solution limit reached", "Iteration limit reached":
		if head[2] != "Feasible" {
			return outcome{}, nil
		}
	default:
		return outcome{}, fmt.Errorf("it ended with the status %q", status)
	}
	values, err := highsValues(text, m.Vars())
	if err != nil || !m.hasIntegers() {
		return outcome{values: values}, err
	}
	gap := lastNumber(highsPrimal, log) - lastNumber(highsDual, log)
	if math.IsNaN(gap) {
		return outcome{}, errNoAnswer
	}
	return outcome{values, gap}, nil
}

func highsValues(text string, count int) ([]float64, error) {
	_, text, _ = strings.Cut(text, fmt.Sprintf("# Columns %d\n", count))
	values := make([]float64, count)
	for j := range values {
		line, rest, whole := strings.Cut(text, "\n")
		x, err := strconv.ParseFloat(strings.TrimPrefix(line, "x"+strconv.Itoa(j)+" "), 64)
		if !whole || err != nil || !finite(x) {
			return nil, errNoAnswer
		}
		values[j], text = x, rest
	}
	return values, nil
}

// lastNumber returns the number that a pattern's last match captures, or NaN.
func lastNumber(pattern *regexp.Regexp, log string) float64 {
	if matches := pattern.FindAllStringSubmatch(log, -1); matches != nil {
		if x, err := strconv.ParseFloat(matches[len(matches)-1][1], 64); err == nil {
			return x
		}
	}
	return math.NaN()
}

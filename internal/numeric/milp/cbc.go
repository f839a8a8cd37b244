package milp

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// cbcValuesFile is read for the values, since CBC's text keeps only eight digits.
const cbcValuesFile = "solution.bin"

func cbcRequest(_ *Model, o Options) ([]string, map[string][]byte) {
	// CBC divides a gap by the larger of the objective and the bound.
	args := []string{modelFile, "-ratioGap", fmt.Sprint(o.Gap / (1 + o.Gap)), "-increment", "1e-9"}
	files := map[string][]byte{}
	if o.Nodes > 0 {
		args = append(args, "-maxNodes", strconv.Itoa(min(o.Nodes, math.MaxInt32)))
	}
	if o.Lean {
		args = append(args, "-heuristicsOnOff", "off", "-passCuts", "5")
	}
	if o.Start != nil {
		start := []byte("Feasible - objective value 0\n")
		for j, x := range o.Start {
			start = fmt.Appendf(start, "%d x%d %v\n", j, j, x)
		}
		// Preprocessing would remove variables that the start names.
		args, files[startFile] = append(args, "-preprocess", "off", "-mipstart", startFile), start
	}
	return append(args, "-solve", "-solution", solutionFile, "-saveSolution", cbcValuesFile), files
}

func cbcAnswer(m *Model, folder, log string) (outcome, error) {
	text, _ := os.ReadFile(filepath.Join(folder, solutionFile))
	status, _, whole := strings.Cut(string(text), " - objective value")
	switch {
	case !whole:
		return outcome{}, errNoAnswer
	case status == "Infeasible" || status == "Integer infeasible":
		return outcome{}, ErrInfeasible
	case status == "Unbounded":
		return outcome{}, ErrUnbounded
	case strings.Contains(status, "no integer solution"):
		return outcome{}, nil
	case !strings.HasPrefix(status, "Optimal") && status != "Stopped on iterations" && status != "Stopped on nodes":
		return outcome{}, fmt.Errorf("it ended with the status %q", status)
	}
	data, _ := os.ReadFile(filepath.Join(folder, cbcValuesFile))
	values, err := cbcValues(data, m.Vars())
	if err != nil || status == "Optimal" {
		return outcome{values: values}, err
	}
	return outcome{values, cbcGap(m.sense()*m.objectiveAt(values), log)}, nil
}

// cbcValues reads a file that ends with the variables' values, then their reduced costs.
func cbcValues(data []byte, count int) ([]float64, error) {
	const header, size = 16, 8 // the counts of rows and columns, and the objective; a float
	if len(data) < header {
		return nil, errNoAnswer
	}
	rows := int(binary.NativeEndian.Uint32(data))
	if len(data) != header+2*size*(rows+count) {
		return nil, errNoAnswer
	}
	values := make([]float64, count)
	_, err := binary.Decode(data[header+2*size*rows:], binary.NativeEndian, values)
	return values, err
}

var (
	cbcBound        = regexp.MustCompile(`Lower bound: +(\S+)`)
	cbcBestPossible = regexp.MustCompile(`Partial search .*\(best possible (\S+)\)`)
	cbcExitGap      = regexp.MustCompile(`Exiting as integer gap of (\S+)`)
)

// cbcGap returns the gap at an early stop. CBC's summary has three decimals. Its
// log has more, but also has lines from inner searches, so the two must agree.
func cbcGap(cost float64, log string) float64 {
	const rounding = 0.0005
	coarse := cost - lastNumber(cbcBound, log)
	if math.IsNaN(coarse) {
		return math.Inf(1)
	}
	for _, fine := range []float64{cost - lastNumber(cbcBestPossible, log), lastNumber(cbcExitGap, log)} {
		if math.Abs(fine-coarse) <= rounding {
			return fine
		}
	}
	return coarse + rounding
}

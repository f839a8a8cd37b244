package milp

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// errNoSolver says that neither program is installed, and how to install one.
var errNoSolver = errors.New("found neither highs nor cbc on the worker's PATH; install one with " +
	"`apt-get install coinor-cbc`, `brew install highs` or `conda install -c conda-forge highs`")

// dialect is how one program is spoken to.
type dialect struct {
	name        string
	versionFlag string
	// request returns the program's arguments, and its input files other than the model.
	request func(*Model, Options) (args []string, files map[string][]byte)
	// answer reads the outcome from the program's folder and its log.
	answer func(m *Model, folder, log string) (outcome, error)
}

// dialects are in order of preference.
var dialects = []dialect{
	{"highs", "--version", highsRequest, highsAnswer},
	{"cbc", "-quit", cbcRequest, cbcAnswer},
}

// Solver is an installed program. It is safe for concurrent use.
type Solver struct {
	dialect
	path, version string
}

// String returns the program's name and version.
func (s *Solver) String() string { return s.name + " " + s.version }

// Find returns the name and version of the solver on PATH, such as
// "highs 1.15.1", or an error that says how to install one. It prefers highs.
func Find() (string, error) {
	solver, err := Open("")
	if err != nil {
		return "", err
	}
	return solver.String(), nil
}

// Open returns the solver that Find named, perhaps on another machine. It
// refuses another version, whose answers could differ under the same key. It
// also takes "highs" or "cbc" for any version, and "" for either. It runs the
// program, so call it once for many models.
func Open(identity string) (*Solver, error) {
	name, version, _ := strings.Cut(identity, " ")
	var broken []error
	for _, d := range dialects {
		path, err := exec.LookPath(d.name)
		if err != nil || name != "" && name != d.name {
			continue
		}
		solver := &Solver{dialect: d, path: path}
		solver.version, err = solver.askVersion()
		if _, slow := errors.AsType[*TimeoutError](err); slow {
			return nil, err // taking the next solver would let timing choose between them
		} else if err != nil {
			broken = append(broken, err)
			continue
		}
		if version != "" && version != solver.version {
			return nil, fmt.Errorf("the run was planned for %s, and this worker has %s; give every worker the same solver", identity, solver)
		}
		return solver, nil
	}
	switch {
	case broken != nil:
		return nil, errors.Join(broken...)
	case name != "":
		return nil, fmt.Errorf("the run was planned for %s, which is not on this worker's PATH", identity)
	}
	return nil, errNoSolver
}

// versionTimeout only guards against a program that hangs; it affects no result.
const versionTimeout = 30 * time.Second

var versionPattern = regexp.MustCompile(`(?i)version:? +v?([\w.]*\w)`)

func (s *Solver) askVersion() (string, error) {
	timeout := &TimeoutError{s.name, versionTimeout, fmt.Sprintf("see why `%s %s` hangs", s.name, s.versionFlag)}
	log, err := s.run(context.Background(), timeout, "", s.versionFlag)
	if errors.Is(err, timeout) {
		return "", timeout
	}
	if match := versionPattern.FindStringSubmatch(log); match != nil {
		return match[1], nil
	}
	if err == nil {
		err = errors.New("it printed none")
	}
	return "", s.failure(fmt.Errorf("asking for its version: %w", err), "", log)
}

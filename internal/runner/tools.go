package runner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/study"
)

// toolsOf returns what tools answers for each tool that a spec's stages depend on.
func toolsOf(spec *config.Spec, tools study.Tools) (map[string]string, error) {
	asked := newToolLog(tools)
	for range spec.Samples(asked.find) {
		// Building a trial asks for its tools.
	}
	return asked.found, asked.missing
}

// toolLog notes the answers of a study.Tools.
type toolLog struct {
	tools study.Tools

	mu      sync.Mutex
	found   map[string]string
	missing error
}

func newToolLog(tools study.Tools) *toolLog {
	return &toolLog{tools: tools, found: map[string]string{}}
}

func (l *toolLog) find(tool *study.Tool) (string, error) {
	identity, err := l.tools(tool)
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, known := l.found[tool.Name]; !known {
		l.found[tool.Name], l.missing = identity, errors.Join(l.missing, err)
	}
	return identity, err
}

// Pin makes the versions of the workers' tools a part of the experiment, and of its ID.
func (j *Experiment) Pin(spec *config.Spec, tools study.Tools) (err error) {
	j.Tools, err = toolsOf(spec, func(tool *study.Tool) (string, error) {
		if tool == study.Environment {
			return "", nil
		}
		return tools(tool)
	})
	j.identify()
	return err
}

// Pinned reports whether the ID covers all that the experiment's results depend on. If not,
// only a new run can tell whether an earlier result still stands.
func (j *Experiment) Pinned() bool { return !slices.Contains(slices.Collect(maps.Values(j.Tools)), "") }

// toolsToLookUp are this worker's, which must be those that the experiment was pinned to.
func (w *work) toolsToLookUp() study.Tools {
	local := study.FindTools()
	return func(tool *study.Tool) (string, error) {
		if tool == study.Environment {
			return w.run.ID, nil
		}
		identity, err := local(tool)
		if pinned := w.experiment.Tools[tool.Name]; err == nil && pinned != "" && pinned != identity {
			err = fmt.Errorf("the experiment is one of %s, and the %s here is %s; put the former on PATH, or `starter run` the spec again", pinned, tool.Name, identity)
		}
		return identity, err
	}
}

// toolsOfRun are those that the run was planned with, so that every worker builds the same keys.
func (w *work) toolsOfRun() study.Tools {
	local := study.FindTools()
	return func(tool *study.Tool) (string, error) {
		// A run that was planned with no environment goes on with none.
		if found, planned := w.run.Tools[tool.Name]; planned || tool == study.Environment {
			return found, nil
		}
		if pinned := w.experiment.Tools[tool.Name]; pinned != "" {
			return pinned, nil
		}
		return local(tool)
	}
}

// namedTools returns the tools that the results name. The environment stands for
// a run, and two runs write the same results.
func (w *work) namedTools() map[string]string {
	named, _ := toolsOf(w.whole, w.tools) // a missing tool is the error of the trials that need it
	maps.DeleteFunc(named, func(name, identity string) bool { return name == study.Environment.Name || identity == "" })
	return named
}

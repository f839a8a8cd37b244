package study

import "sync"

// Tool is something on the worker that the outputs of some stages depend on.
type Tool struct {
	Name string
	// Find returns the tool's name and version, or an error that says how to install it.
	Find func() (string, error)
}

// Environment stands for all that a policy's program runs on: its interpreter,
// packages, variables, and whatever else it reads. Nothing short of running the
// program shows whether those have changed, so each run counts as having another.
var Environment = &Tool{Name: "environment", Find: func() (string, error) { return "that of a new run", nil }}

// Tools answers for a Tool on behalf of the workers. The answer is empty where they cannot be asked.
type Tools func(*Tool) (string, error)

// FindTools returns the Tools of this machine, each of which it looks for once.
func FindTools() Tools {
	var found sync.Map
	return func(tool *Tool) (string, error) {
		find, _ := found.LoadOrStore(tool.Name, sync.OnceValues(tool.Find))
		return find.(func() (string, error))()
	}
}

// Need returns the name and version of a tool on the workers, to be put in the
// arguments of the stage that runs it. Without the tool, the run does not start.
func (t Trial[I, P]) Need(tool *Tool) (string, error) { return t.tools(tool) }

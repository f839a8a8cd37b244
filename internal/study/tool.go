package study

import "sync"

// Tool is a program that some stages need on the worker.
type Tool struct {
	Name string
	// Find returns the program's name and version, or an error that says how to install it.
	Find func() (string, error)
}

// Tools answers for a Tool on behalf of the workers.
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

package dags

import (
	"cmp"
	"fmt"
	"slices"
)

// wfWorkflow is the workflow of WfFormat, the schema of the WfCommons project.
// Tasks stand under jobs up to version 1.2 and under tasks up to 1.4; 1.5 splits
// them into a specification and an execution.
type wfWorkflow struct {
	Jobs          []wfTask `json:"jobs"`
	Tasks         []wfTask `json:"tasks"`
	Specification *struct {
		Tasks []wfTask `json:"tasks"`
		Files []wfFile `json:"files"`
	} `json:"specification"`
	Execution struct {
		Tasks []wfTask `json:"tasks"`
	} `json:"execution"`
}

type wfTask struct {
	ID       scalar   `json:"id"`
	Name     scalar   `json:"name"`
	Runtime  scalar   `json:"runtime"`
	Seconds  scalar   `json:"runtimeInSeconds"`
	Parents  []scalar `json:"parents"`
	Children []scalar `json:"children"`
	Files    []wfFile `json:"files"`
	Inputs   []scalar `json:"inputFiles"`
	Outputs  []scalar `json:"outputFiles"`
}

// wfFile is a file. Old schemas say that size is in KB, but the published
// instances hold bytes there.
type wfFile struct {
	ID    scalar `json:"id"`
	Name  scalar `json:"name"`
	Link  scalar `json:"link"`
	Size  scalar `json:"size"`
	Bytes scalar `json:"sizeInBytes"`
}

func (t wfTask) work() scalar { return cmp.Or(t.Seconds, t.Runtime) }
func (f wfFile) size() scalar { return cmp.Or(f.Bytes, f.Size) }

func (w *wfWorkflow) draft(format string) (d *draft, err error) {
	tasks := slices.Concat(w.Jobs, w.Tasks)
	if w.Specification != nil {
		if tasks, err = w.joinedTasks(); err != nil {
			return nil, err
		}
	}
	d = &draft{format: format, tasks: make([]draftTask, len(tasks))}
	byID := w.Specification != nil || linkedByID(tasks)
	for i, task := range tasks {
		if d.tasks[i] = (draftTask{id: string(cmp.Or(task.Name, task.ID)), work: string(task.work())}); byID {
			d.tasks[i].id = string(cmp.Or(task.ID, task.Name))
		}
		for _, file := range task.Files {
			if err := d.tasks[i].use(string(file.Link), string(cmp.Or(file.Name, file.ID)), string(file.size())); err != nil {
				return nil, err
			}
		}
		for _, parent := range task.Parents {
			d.edges = append(d.edges, draftEdge{from: string(parent), to: d.tasks[i].id})
		}
	}
	for i, task := range tasks {
		for _, child := range task.Children {
			d.edges = append(d.edges, draftEdge{from: d.tasks[i].id, to: string(child)})
		}
	}
	return d, nil
}

// linkedByID reports whether parents are given by id. Before version 1.5 they
// are given by name, as a rule.
func linkedByID(tasks []wfTask) bool {
	for _, task := range tasks {
		for _, link := range slices.Concat(task.Parents, task.Children) {
			return !slices.ContainsFunc(tasks, func(t wfTask) bool { return t.Name == link }) &&
				slices.ContainsFunc(tasks, func(t wfTask) bool { return t.ID == link })
		}
	}
	return false
}

// joinedTasks gives the specification's tasks their run times and files, as older versions have them.
func (w *wfWorkflow) joinedTasks() ([]wfTask, error) {
	tasks, sizes, works := w.Specification.Tasks, map[scalar]scalar{}, map[scalar]scalar{}
	for _, file := range w.Specification.Files {
		sizes[cmp.Or(file.ID, file.Name)] = file.size()
	}
	for _, run := range w.Execution.Tasks {
		if _, repeated := works[run.ID]; repeated {
			return nil, fmt.Errorf("task %q: the ID is repeated under execution", run.ID)
		}
		works[run.ID] = run.work()
	}
	for i, task := range tasks {
		tasks[i].Seconds = cmp.Or(works[cmp.Or(task.ID, task.Name)], task.Seconds)
		for link, names := range map[scalar][]scalar{"input": task.Inputs, "output": task.Outputs} {
			for _, name := range names {
				tasks[i].Files = append(tasks[i].Files, wfFile{Name: name, Link: link, Size: sizes[name]})
			}
		}
	}
	return tasks, nil
}

package dags

import (
	"cmp"
	"errors"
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

func (t wfTask) work() string { return string(cmp.Or(t.Seconds, t.Runtime)) }
func (f wfFile) size() string { return string(cmp.Or(f.Bytes, f.Size)) }

func (w *wfWorkflow) draft(format string) (*draft, error) {
	d := &draft{format: format}
	tasks := slices.Concat(w.Jobs, w.Tasks)
	var err error
	switch {
	case w.Specification != nil:
		tasks = w.Specification.Tasks
		d.tasks, err = w.splitTasks()
	case len(tasks) == 0:
		err = errors.New("the workflow has no tasks under jobs, tasks or specification")
	default:
		d.tasks, err = wholeTasks(tasks)
	}
	if err != nil {
		return nil, err
	}
	for i, task := range tasks {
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

func wholeTasks(tasks []wfTask) ([]draftTask, error) {
	drafts, byID := make([]draftTask, len(tasks)), linkedByID(tasks)
	for i, task := range tasks {
		drafts[i] = draftTask{id: string(cmp.Or(task.Name, task.ID)), work: task.work()}
		if byID {
			drafts[i].id = string(task.ID)
		}
		for _, file := range task.Files {
			if err := drafts[i].use(string(file.Link), string(cmp.Or(file.Name, file.ID)), file.size()); err != nil {
				return nil, err
			}
		}
	}
	return drafts, nil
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

func (w *wfWorkflow) splitTasks() ([]draftTask, error) {
	sizes, works := map[scalar]string{}, map[scalar]string{}
	for _, file := range w.Specification.Files {
		sizes[cmp.Or(file.ID, file.Name)] = file.size()
	}
	for _, run := range w.Execution.Tasks {
		if _, repeated := works[run.ID]; repeated {
			return nil, fmt.Errorf("task %q: the ID is repeated under execution", run.ID)
		}
		works[run.ID] = run.work()
	}
	drafts := make([]draftTask, len(w.Specification.Tasks))
	for i, task := range w.Specification.Tasks {
		id := cmp.Or(task.ID, task.Name)
		drafts[i] = draftTask{id: string(id), work: cmp.Or(works[id], task.work())}
		for _, file := range task.Inputs {
			drafts[i].reads.add(string(file), sizes[file])
		}
		for _, file := range task.Outputs {
			drafts[i].writes.add(string(file), sizes[file])
		}
	}
	return drafts, nil
}

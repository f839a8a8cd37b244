package dag

import (
	"fmt"

	"github.com/wattflow/wattflow/internal/study"
)

// question is all that a built-in policy knows. Tasks go by their position.
type question struct {
	Tasks     []questionTask `json:"tasks"`
	Edges     []questionEdge `json:"edges"`
	Power     power          `json:"power"`
	Idle      string         `json:"idle"`
	DeadlineS float64        `json:"deadline_s"`
}

type questionTask struct {
	Dag   string  `json:"dag"`
	ID    string  `json:"id"`
	WorkS float64 `json:"work_s"`
}

type questionEdge struct {
	From      int32   `json:"from"`
	To        int32   `json:"to"`
	TransferS float64 `json:"transfer_s"`
}

// answer has pointers so that a key left out is not taken for 0.
type answer struct {
	Runs []struct {
		Task      *int32   `json:"task"`
		Processor *int32   `json:"processor"`
		StartS    *float64 `json:"start_s"`
		Speed     *float64 `json:"speed"`
	} `json:"runs"`
}

func newQuestion(in *instance, p *problem) question {
	q := question{Edges: []questionEdge{}, Power: p.Power, Idle: "makespan", DeadlineS: p.deadline}
	if p.Span {
		q.Idle = "span"
	}
	for v := range in.tasks() {
		dag, id := in.names(v)
		q.Tasks = append(q.Tasks, questionTask{dag, id, in.work[v]})
		for _, child := range in.children.of(v) {
			q.Edges = append(q.Edges, questionEdge{v, child.node, child.transfer})
		}
	}
	return q
}

// askProgram returns a program's schedule as it is, for the referee to check.
func askProgram(env *study.Env, program *study.Program, in *instance, p *problem) ([]run, error) {
	var a answer
	if err := env.Ask(program, "schedule", newQuestion(in, p), &a); err != nil {
		return nil, err
	}
	runs := make([]run, len(a.Runs))
	for i, r := range a.Runs {
		if r.Task == nil || r.Processor == nil || r.StartS == nil {
			return nil, fmt.Errorf("run %d of the program's answer lacks task, processor or start_s", i)
		}
		runs[i] = (run{*r.Task, *r.Processor, *r.StartS, 1})
		if r.Speed != nil {
			runs[i].Speed = *r.Speed
		}
	}
	return runs, nil
}

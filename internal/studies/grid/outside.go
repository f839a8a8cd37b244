package grid

import (
	"errors"
	"math"

	"github.com/wattflow/wattflow/internal/study"
)

// outside passes the news to a program, and its starts back.
type outside struct {
	env     *study.Env
	program *study.Program
	// The names of what has been announced, for the program's own messages.
	jobID, resourceID func(row int32) string
	kept              *keptLists // nil unless the program asked for edits
}

// keptLists spare a program the keeping of its own queue: the waiting jobs in the order
// that they were queued, and the idle resources by row.
type keptLists struct {
	waiting   study.Roster[int32, jobMessage]
	idle      study.Mirror[resourceMessage]
	resources map[int32]resourceMessage
}

func (k *keptLists) edits(q dispatchQuestion) study.Edits {
	for _, e := range q.Ended {
		k.idle.Set(int(e.Resource), k.resources[e.Resource])
	}
	for _, row := range q.Left {
		k.idle.Delete(int(row))
	}
	for _, r := range q.Joined {
		k.resources[r.Resource] = r
		k.idle.Set(int(r.Resource), r)
	}
	for _, j := range q.Queued {
		k.waiting.Join(j.Job, j)
	}
	return study.Edits{"waiting": k.waiting.Edits(), "idle": k.idle.Edits()}
}

func (k *keptLists) start(job, resource int32) {
	k.waiting.Leave(job)
	k.idle.Delete(int(resource))
}

type dispatchQuestion struct {
	NowS   float64           `json:"now_s"`
	Ended  []endedMessage    `json:"ended"`
	Left   []int32           `json:"left"`
	Joined []resourceMessage `json:"joined"`
	Queued []jobMessage      `json:"queued"`
	Edits  study.Edits       `json:"edits,omitempty"`
}

type endedMessage struct {
	Job      int32  `json:"job"`
	Resource int32  `json:"resource"`
	Outcome  string `json:"outcome"`
}

type resourceMessage struct {
	Resource    int32    `json:"resource"`
	ID          string   `json:"id"`
	Speed       float64  `json:"speed"`
	MemoryGB    *float64 `json:"memory_gb"`
	Trust       float64  `json:"trust"`
	Reliability float64  `json:"reliability"`
	PricePerS   float64  `json:"price_per_s"`
	Benefit     *float64 `json:"benefit"`
	Watts       *float64 `json:"watts"`
}

type jobMessage struct {
	Job      int32      `json:"job"`
	ID       string     `json:"id"`
	ArrivalS float64    `json:"arrival_s"`
	WorkS    float64    `json:"work_s"`
	MemoryGB float64    `json:"memory_gb"`
	MinTrust float64    `json:"min_trust"`
	RunS     []*float64 `json:"run_s"`
}

type dispatchAnswer struct {
	Start []struct {
		Job      *int32 `json:"job"`
		Resource *int32 `json:"resource"`
	} `json:"start"`
}

func (o *outside) decide(n *news, starts []start) ([]start, error) {
	question := o.question(n)
	if edits, err := o.env.WantsEdits(o.program); err != nil {
		return nil, err
	} else if edits {
		if o.kept == nil {
			o.kept = &keptLists{resources: map[int32]resourceMessage{}}
		}
		question.Edits = o.kept.edits(question)
	}
	var answer dispatchAnswer
	if err := o.env.Ask(o.program, "dispatch", question, &answer); err != nil {
		return nil, err
	}
	for _, s := range answer.Start {
		if s.Job == nil || s.Resource == nil {
			return nil, errors.New(`the program's answer has an item of "start" without both "job" and "resource"`)
		}
		starts = append(starts, start{*s.Job, *s.Resource})
		if o.kept != nil {
			o.kept.start(*s.Job, *s.Resource)
		}
	}
	return starts, nil
}

func (o *outside) question(n *news) dispatchQuestion {
	q := dispatchQuestion{n.nowS, []endedMessage{}, append([]int32{}, n.left...), []resourceMessage{}, []jobMessage{}, nil}
	for _, e := range n.ended {
		q.Ended = append(q.Ended, endedMessage{e.job, e.resource, e.outcome.String()})
	}
	for _, r := range n.joined {
		q.Joined = append(q.Joined, resourceMessage{r.row, o.resourceID(r.row), r.speed, orNull(r.memoryGB),
			r.trust, r.reliability, r.pricePerS, orNull(r.benefit), orNull(r.watts)})
	}
	for _, j := range n.queued {
		message := jobMessage{j.row, o.jobID(j.row), j.arrivalS, j.work, j.memoryGB, j.minTrust, nil}
		for _, run := range j.runS {
			message.RunS = append(message.RunS, orNull(run))
		}
		q.Queued = append(q.Queued, message)
	}
	return q
}

func orNull(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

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
}

type dispatchQuestion struct {
	NowS   float64           `json:"now_s"`
	Ended  []endedMessage    `json:"ended"`
	Left   []int32           `json:"left"`
	Joined []resourceMessage `json:"joined"`
	Queued []jobMessage      `json:"queued"`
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

func (o outside) decide(n *news, starts []start) ([]start, error) {
	var answer dispatchAnswer
	if err := o.env.Ask(o.program, "dispatch", o.question(n), &answer); err != nil {
		return nil, err
	}
	for _, s := range answer.Start {
		if s.Job == nil || s.Resource == nil {
			return nil, errors.New(`the program's answer has an item of "start" without both "job" and "resource"`)
		}
		starts = append(starts, start{*s.Job, *s.Resource})
	}
	return starts, nil
}

func (o outside) question(n *news) dispatchQuestion {
	q := dispatchQuestion{n.nowS, []endedMessage{}, append([]int32{}, n.left...), []resourceMessage{}, []jobMessage{}}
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

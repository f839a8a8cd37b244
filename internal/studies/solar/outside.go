package solar

import (
	"errors"
	"time"

	"github.com/wattflow/wattflow/internal/study"
)

// The messages of an outside policy. Times are seconds from the period's start.
type (
	startQuestion struct {
		PeriodStart   string  `json:"period_start"`
		Period        float64 `json:"period_s"`
		Step          float64 `json:"step_s"`
		FirstStep     float64 `json:"first_step_s"`
		IdleW         float64 `json:"idle_w"`
		MaxW          float64 `json:"max_w"`
		ForwardWindow float64 `json:"forward_window_s"`
		Quantile      float64 `json:"quantile"`
	}
	startAnswer struct {
		StartsEarly *bool `json:"starts_early"`
	}
	offerQuestion struct {
		Now       float64          `json:"now_s"`
		Task      taskMessage      `json:"task"`
		Queue     []queuedMessage  `json:"queue,omitzero"`
		QueueWork *float64         `json:"queue_work_s,omitempty"`
		Step      int              `json:"step"`
		SolarW    float64          `json:"solar_w"`
		Observed  []float64        `json:"observed_w"`
		Forecast  *forecastMessage `json:"forecast,omitempty"`
		Edits     study.Edits      `json:"edits,omitempty"`
	}
	offerAnswer struct {
		Admit *bool `json:"admit"`
	}
	taskMessage struct {
		ID       string  `json:"id"`
		Kind     string  `json:"kind"`
		Arrival  float64 `json:"arrival_s"`
		Deadline float64 `json:"deadline_s"`
		Work     float64 `json:"work_s"`
	}
	queuedMessage struct {
		ID       string  `json:"id"`
		Deadline float64 `json:"deadline_s"`
		Work     float64 `json:"work_s"`
	}
	forecastMessage struct {
		Step     int          `json:"step"`
		Cycle    int          `json:"cycle_steps"`
		Expected []float64    `json:"expected_w"`
		Deciles  [][9]float64 `json:"deciles_w"`
	}
)

// outside is a program as a policy. What it has not yet been told goes with the
// next offer.
type outside struct {
	env      *study.Env
	program  *study.Program
	ids      []string
	quantile float64
	queue    backlog
	// kept is the queue as the program has it, or nil if each offer sends the whole.
	kept *study.Mirror[queuedMessage]

	news *bulletin
	next offerQuestion
}

// start tells the program of its setting, and returns the forward window that it wants.
func (p *outside) start(s *site, window time.Duration) (time.Duration, error) {
	question := startQuestion{
		s.period.Start.Format(time.RFC3339), s.steps.End, s.steps.Seconds, s.steps.Origin,
		s.node.idleW, s.node.maxW, window.Seconds(), p.quantile,
	}
	if edits, err := p.env.WantsEdits(p.program); err != nil {
		return 0, err
	} else if edits {
		p.kept = new(study.Mirror[queuedMessage])
	}
	var answer startAnswer
	switch err := p.env.Ask(p.program, "start", question, &answer); {
	case err != nil:
		return 0, err
	case answer.StartsEarly == nil:
		return 0, errors.New(`the answer to "start" must be {"starts_early": true} or {"starts_early": false}`)
	case *answer.StartsEarly:
		return window, nil
	}
	return 0, nil
}

func (p *outside) asPolicy(s setting) policy {
	p.queue = s.queue
	return p
}

func (p *outside) forecast(b bulletin) { p.news = &b }

func (p *outside) observe(step int, solarW float64) {
	p.next.Step, p.next.SolarW, p.next.Observed = step, solarW, append(p.next.Observed, solarW)
}

func (p *outside) describeQueue(question *offerQuestion) {
	if p.kept == nil {
		if question.Queue == nil {
			question.Queue = []queuedMessage{}
		}
		for task, state := range p.queue.all() {
			question.Queue = append(question.Queue, queuedMessage{p.ids[task], state.due, state.left})
		}
		return
	}
	for slot, held := range p.queue.changes() {
		if held.left > 0 {
			p.kept.Set(slot, queuedMessage{p.ids[held.task], held.due, held.left})
		} else {
			p.kept.Delete(slot)
		}
	}
	question.Edits, question.QueueWork = study.Edits{"queue": p.kept.Edits()}, new(p.queue.work())
}

func (p *outside) admit(o offer) (bool, error) {
	question := p.next
	question.Now, question.Task = o.now, taskMessage{p.ids[o.task], o.kind.String(), o.arrival, o.due, o.work}
	p.describeQueue(&question)
	if b := p.news; b != nil {
		question.Forecast = &forecastMessage{Step: b.issued, Cycle: b.cycle(), Expected: b.watts(p.quantile)}
		for i := range b.length() {
			question.Forecast.Deciles = append(question.Forecast.Deciles, b.Ahead(i).Deciles())
		}
	}
	p.news, p.next.Observed, p.next.Queue = nil, question.Observed[:0], question.Queue[:0]
	var answer offerAnswer
	if err := p.env.Ask(p.program, "offer", question, &answer); err != nil {
		return false, err
	}
	if answer.Admit == nil {
		return false, errors.New(`the answer to "offer" must be {"admit": true} or {"admit": false}`)
	}
	return *answer.Admit, nil
}

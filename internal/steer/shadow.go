package steer

import (
	"slices"

	"github.com/wattflow/wattflow/internal/slurm"
)

// imagine returns the queue as it would be if shadow mode's deferrals had been made: the jobs
// that they would have held back are still pending, so the policy can plan around them and revise them.
func (cy *cycle) imagine(queue slurm.Queue) slurm.Queue {
	held := map[string]bool{}
	for _, d := range cy.Shadow.outstanding(queue.Time) {
		held[d.key()] = true
	}
	if len(held) == 0 {
		return queue
	}
	queue.Jobs = slices.DeleteFunc(slices.Clone(queue.Jobs), func(job slurm.Job) bool {
		if job.State == slurm.Pending {
			delete(held, job.Key()) // its owner may have changed it
		}
		return held[job.Key()]
	})
	for _, job := range cy.Imagined {
		if held[job.Key()] {
			queue.Jobs = append(queue.Jobs, job)
		}
	}
	slices.SortStableFunc(queue.Jobs, func(a, b slurm.Job) int { return a.Submit.Compare(b.Submit) })
	return queue
}

func (cy *cycle) keepImagined(queue slurm.Queue) {
	jobs := byKey(queue)
	cy.Shadow.list(queue.Time, jobs)
	cy.Imagined = nil
	for _, d := range cy.Shadow.Deferred {
		cy.Imagined = append(cy.Imagined, *jobs[d.key()])
	}
}

// dropImagined ends shadow mode's deferrals, as a pause would have.
func (cy *cycle) dropImagined() {
	now := cy.now()
	for _, d := range cy.Shadow.outstanding(now) {
		cy.news.Decisions = append(cy.news.Decisions, decision{Job: d.Job, At: now, From: d.Until, Until: now, Release: true, Reason: "released", Shadow: true})
		cy.Policy.reconsider()
	}
	cy.Shadow, cy.Imagined = book{}, nil
}

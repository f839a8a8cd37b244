package steer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/study"
)

// Submit puts an order in force, and returns it with the controller's ID. A paused controller stays
// so, since a service manager may repeat the command at any time.
func (c *Controller) Submit(ctx context.Context, order Order) (_ Order, notes []string, err error) {
	if notes, err = c.checkInputs(ctx, order); err != nil {
		return order, notes, err
	}
	if err := os.MkdirAll(c.Folder(), 0o700); err != nil {
		return order, notes, err
	}
	cy, err := c.begin(ctx, order)
	if err != nil {
		return order, notes, err
	}
	defer cy.unlock()
	if cy.ID == "" {
		last, _ := c.Order() // there is none, unless the state was lost
		if cy.ID = last.ID; cy.ID == "" {
			cy.ID = fmt.Sprintf("steer-%s-%s", c.Name, strings.ToLower(rand.Text()[:8]))
		}
	}
	order.ID, cy.order.ID = cy.ID, cy.ID
	if err := cy.checkCluster(ctx); err != nil {
		return order, notes, err
	}
	if cy.mode == Paused {
		cy.troublef("%s is paused, until `starter steer resume %[1]s`", c.Name)
	}
	if err = c.write(c.path(orderFile), order); err == nil && cy.mode == Stopped {
		err = c.SetMode(Running)
	}
	return order, append(notes, cy.troubles...), err
}

// checkInputs reads the files once, to report mistakes. Feeds wait for the first cycle.
func (c *Controller) checkInputs(ctx context.Context, order Order) (notes []string, err error) {
	live, err := order.current(feeds.Find(new([]feeds.Feed)))
	if err != nil {
		return nil, Refusal{err}
	}
	session := &study.Session{Memo: new(study.Memo), Note: func(note string) { notes = append(notes, note) }}
	for q, ref := range live.Given.Series {
		if ref.Given() && order.feedOf(quantityName(q)) < 0 {
			if _, err := ref.Fetch(ctx, session); err != nil {
				return notes, Refusal{fmt.Errorf("inputs.%s: %w", quantityName(q), err)}
			}
		}
	}
	return notes, nil
}

// checkCluster refuses an order that could never work. A controller that has run before is
// continued even while Slurm does not answer.
func (cy *cycle) checkCluster(ctx context.Context) error {
	known := cy.Cluster != ""
	found, err := cy.slurm.Cluster(ctx)
	if err == nil {
		if err := cy.recognize(found); err != nil {
			return Refusal{err}
		}
	}
	if claims := cy.order.Act && cy.mode != Paused; err == nil && claims {
		cy.Claimed = true
		if err := cy.save(); err != nil { // a kill must not lose the ID that holds the claim
			return err
		}
		err = cy.slurm.Claim(ctx, cy.ID, cy.order.claimTerm())
	}
	if err != nil && (!known || errors.Is(err, slurm.ErrRights) || errors.Is(err, slurm.ErrClaimed) || ctx.Err() != nil) {
		return err
	} else if err != nil {
		cy.troublef("Slurm does not answer, so the cycles keep trying: %v", err)
	}
	return cy.save()
}

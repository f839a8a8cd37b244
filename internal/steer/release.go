package steer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/slurm/deferral"
)

// Release gives back the deferred jobs, and returns how many. Pause or stop the controller first.
// It needs neither the spec nor its inputs. Its error says which stay deferred, and why.
func (c *Controller) Release(ctx context.Context) (released int, err error) {
	cy, err := c.begin(ctx, Order{})
	if err != nil {
		return 0, fmt.Errorf("no job was released: %w", err)
	}
	defer cy.unlock()
	if cy.mode == Running { // a full disk may have kept the mode from being recorded
		cy.mode = Paused
	}
	released = cy.standDown(ctx)
	if len(cy.troubles) > 0 {
		err = errors.New(strings.Join(cy.troubles, "; "))
	}
	if settings, unread := cy.order.settings(); !cy.Lost.IsZero() && (unread != nil || cy.now().Before(cy.Lost.Add(settings.MaxDelay))) {
		err = errors.Join(err, cy.errLost())
	}
	return released, errors.Join(err, cy.save())
}

func (cy *cycle) errLost() error {
	return fmt.Errorf("the state was found damaged at %s, so jobs that were deferred before then cannot be released; they start by themselves within max_delay", cy.Lost.Format(time.RFC3339))
}

// standDown takes back the deferrals, real or imagined, that the mode and the order no longer ask
// for. It returns how many real ones it did.
func (cy *cycle) standDown(ctx context.Context) (released int) {
	if cy.order.Act || cy.mode != Running {
		cy.dropImagined()
	}
	if cy.acting() || !cy.Claimed {
		return 0
	}
	before := cy.released
	cy.Policy.reconsider()
	cause := cy.releaseAll(ctx)
	if left := cy.Real.outstanding(cy.now()); len(left) > 0 {
		cy.troublef("%d job(s) could not be released, and start by themselves by %s: %v", len(left), left[len(left)-1].Until.Format(time.RFC3339), cause)
	} else if cause == nil && cy.slurm.Unclaim(ctx, cy.ID) == nil { // otherwise the claim expires
		cy.Claimed = false
	}
	return cy.released - before
}

// releaseAll returns why it could not, if it could not.
func (cy *cycle) releaseAll(ctx context.Context) error {
	const rounds = 3
	for range rounds {
		queue, err := cy.readQueue(ctx)
		if err != nil {
			return err
		}
		updates := cy.Real.Ledger.Release(cy.observe(&cy.Real, queue, deferral.Rules{}))
		if len(updates) == 0 {
			return nil
		}
		before := len(cy.troubles)
		cy.send(ctx, updates, decisionsOf(updates, queue, nil), deferral.Rules{})
		if len(cy.troubles) > before {
			err, cy.troubles = errors.New(cy.troubles[before]), cy.troubles[:before]
			return err
		}
	}
	return errors.New("the queue keeps showing them as deferred")
}

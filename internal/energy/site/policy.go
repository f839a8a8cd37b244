package site

import (
	"context"
	"time"
)

// Policy runs a site. It is told of each thing only when that may be known, so it
// cannot see the future.
type Policy interface {
	// Decide is called at the start of each step, and at each arrival.
	Decide(context.Context, Observation) (Orders, error)
	// Charge gives the battery's mean power in the step that is ending, whose load it
	// has followed. It is positive to charge, and is cut to what the battery can do.
	Charge(o Observation, load KW) (KW, error)
}

// StorablePolicy is a Policy each of whose calls is a step from a state and an observation
// to a new state and orders. It remembers nothing else: a new policy of the same settings,
// given the state of an old one, goes on as that would have.
type StorablePolicy interface {
	Policy
	// State returns a pointer to the state, which is plain data for package codec.
	// It may be read or overwritten between any two calls.
	State() any
}

// Observation is what a policy knows when it is called.
type Observation struct {
	Now     time.Duration
	Step    int
	BillEnd time.Duration // as far as the tasks known so far extend it
	News    []Notice

	Present   Conditions
	BusyNodes float64 // the node time used so far in this step, divided by the step
	Stored    KWh     // at the step's start
	Peak      KW      // the highest import before this step
	Outlook   Outlook
}

// Notice is news of a task. A scheduled task comes twice: ahead of time, and on arrival.
type Notice struct {
	Task
	Index   int32
	Arrived bool
}

// Orders book runs, none of which begins in the past.
type Orders struct {
	Cancel bool // first drop all that is booked from now on
	Runs   []Run
}

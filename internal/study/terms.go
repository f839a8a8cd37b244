package study

import (
	"context"
	"regexp"
	"time"
)

// Terms say how a trial is to be compared with the others. A study attaches them
// to the last stage of its plan, with Ref.JudgedBy. They are no part of any key.
type Terms struct {
	// Objective names the metric that ranks the policies. Any further names are
	// used in turn if the policies' own parameters give it different meanings.
	Objective []string
	// Meaning says what the objective adds up, and so what a share of it is a share
	// of: "the CO2 of the whole site's imports".
	Meaning string
	// Units gives the unit of each metric whose name does not end in one.
	Units map[string]string
	// Price names the metrics that a gain in the objective is paid for with. They
	// break ties in this order, and the first is plotted against the gain.
	Price []string
	// Tie is the share of the best objective within which the price decides. Leave it
	// zero where most of the objective is beyond any policy's reach.
	Tie float64
	// Missed, which is optional, names a metric that is above zero if a policy left
	// work late or undone. Such a policy is not ranked with those that did not.
	Missed string
	// Yardsticks are where more than one baseline is fair. The verdict measures the winner
	// against each and, if the gains differ much, leads with the smallest.
	Yardsticks []Yardstick
	// Chance says what a seed changes besides the instance: "the forecaster's training".
	Chance string
	// Period is the length of what begins at params.start, in a study that has that key.
	Period time.Duration
	// Limits are the keys of params that say only what a policy may do. Policies that differ in them still meet one problem.
	Limits []string
	// Defaults are figures of the site that the result rests on. The verdict lists
	// as assumed those whose key the spec does not set.
	Defaults []Default
}

// Yardstick is a baseline whose objective every trial has as a metric, which may be null.
type Yardstick struct {
	Name   string `json:"name"`
	Metric string `json:"metric"`
}

// Default is a key of the spec, such as params.site.idle_w, and its value with its unit.
type Default struct{ Key, Value string }

// NearTie is a Tie for figures that a table of three digits cannot tell apart.
const NearTie = 0.001

// Currency is the unit of money, which is whatever the spec's prices are in.
const Currency = "currency units"

// Share is the unit of a metric that is a ratio of others. A sweep's overview does not average it.
const Share = "share"

// JudgedBy attaches terms to the last stage of a plan. They are built only when
// results are written.
func (r Ref[T]) JudgedBy(terms func() Terms) Ref[T] {
	r.node.terms = terms
	return r
}

// Terms returns the terms of a trial's last node; they are zero if its study gave none.
func (n *Node) Terms() Terms {
	if n.terms == nil {
		return Terms{}
	}
	return n.terms()
}

// Foreseen marks an output as knowledge of the future, which no real policy has.
func (r Ref[T]) Foreseen() Ref[T] { return r.ForeseenIf(Ref[bool]{}) }

// ForeseenIf is Foreseen where only the inputs can tell: when is a Prepare stage.
func (r Ref[T]) ForeseenIf(when Ref[bool]) Ref[T] {
	r.node.foreseen = &when
	return r
}

// Hindsight reports whether a trial's policy reads anything that is Foreseen. What
// only the referee reads does not count, unless the trial has no schedule. A trial
// that could not be planned has a nil node.
func (s *Session) Hindsight(ctx context.Context, last *Node) (bool, error) {
	if last == nil {
		return false, nil
	}
	decision := last
	for _, need := range last.Needs {
		if need.Stage.Kind == Schedule {
			decision = need
		}
	}
	var conditions []Ref[bool]
	decision.Walk(func(node *Node) bool {
		if node.foreseen != nil {
			conditions = append(conditions, *node.foreseen)
		}
		return true
	})
	for _, when := range conditions {
		if !when.Given() {
			return true, nil
		}
		// An input that cannot be read has already failed the trial.
		holds, err := s.Output(ctx, when.node)
		if holds == true || err != nil && AsFailure(err) == nil {
			return err == nil, err
		}
	}
	return false, nil
}

// CaveatPrefix begins a note that must stand beside the verdict.
const CaveatPrefix = "caveat: "

// Caveat is a Note that also stands beside the verdict, because it limits what
// the comparison shows. Write a clause, with no capital and no full stop.
func (e *Env) Caveat(format string, args ...any) {
	e.Note("%s%s", CaveatPrefix, Sprintf(format, args...))
}

var figures = regexp.MustCompile(`\d[\d.hms]*( [A-Z]{3,4}\b)?`)

// NoteKind is the same for notes that differ only in their figures, durations, and times with their zones.
func NoteKind(note string) string { return figures.ReplaceAllString(note, "") }

// Package deferral holds the safety rules between a policy and Slurm, and the record of what was deferred.
//
// A cycle is:
//
//	review := ledger.Observe(queue, rules) // which jobs may be moved, and how far
//	updates := ledger.Plan(review, orders) // or ledger.Release(review)
//	store the ledger                       // it now has the intents
//	after, err := Apply(ctx, client, updates)
//	ledger.Observe(after, rules)           // confirms them; the next cycle would too
//
// The process may die at any point of that. Even with the ledger lost, no earliest start is ever set
// later than the job's submission plus MaxDelay, so delays do not add up over controllers or dependencies.
package deferral

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// formatVersion is raised when a stored field changes its meaning.
const formatVersion = 1

// Ledger has an entry for each pending job that is or was flexible. It is stored as JSON, and its zero value is empty.
type Ledger struct {
	Version version           `json:"version"`
	Entries map[string]*entry `json:"entries,omitempty"` // by the job's key
}

// version refuses a ledger from a later release, whose entries this one might misread.
type version struct{}

func (version) MarshalJSON() ([]byte, error) { return json.Marshal(formatVersion) }

func (*version) UnmarshalJSON(data []byte) error {
	var stored int
	if err := json.Unmarshal(data, &stored); err != nil || stored > formatVersion {
		return fmt.Errorf("the ledger of deferrals has format %s, and this wattflow reads up to %d; upgrade it", data, formatVersion)
	}
	return nil
}

// entry has its times in Unix seconds, and 0 for none.
type entry struct {
	Own     int64    `json:"own,omitempty"`     // the earliest start that the job would have without us
	Seen    int64    `json:"seen,omitempty"`    // its earliest start in Slurm, when last read
	Ours    bool     `json:"ours,omitempty"`    // whether Seen is a deferral of ours
	Intents []intent `json:"intents,omitempty"` // updates that may have been sent, and were not yet read back
	Shadow  int64    `json:"shadow,omitempty"`  // the deferral that shadow mode would have made
	Why     string   `json:"why,omitempty"`     // the policy's reason for the deferral
	Left    Cause    `json:"left,omitempty"`    // why the job is left alone for good
}

type intent struct {
	Start   int64  `json:"start"`
	Planned int64  `json:"planned"`
	Why     string `json:"why,omitempty"`
}

// Deferral is a job that waits because of us, or in shadow mode would.
type Deferral struct {
	Key    string
	Until  time.Time
	Why    string
	Shadow bool
}

// Deferred lists the confirmed deferrals that last beyond a time, the soonest first.
func (l *Ledger) Deferred(now time.Time) []Deferral {
	var list []Deferral
	for key, e := range l.Entries {
		if e.deferredAt(now.Unix()) {
			list = append(list, Deferral{Key: key, Until: timeOf(e.Seen), Why: e.Why})
		} else if e.Shadow > now.Unix() {
			list = append(list, Deferral{Key: key, Until: timeOf(e.Shadow), Why: e.Why, Shadow: true})
		}
	}
	slices.SortFunc(list, func(a, b Deferral) int { return cmp.Or(a.Until.Compare(b.Until), cmp.Compare(a.Key, b.Key)) })
	return list
}

func (e *entry) deferredAt(now int64) bool { return e.Ours && e.Seen > now }

func timeOf(seconds int64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

func secondsOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}

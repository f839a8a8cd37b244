package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// jobsPerUser is enough to hold a user's few kinds of job. Each costs time in every prediction.
	jobsPerUser = 32
	// maxUsers bounds the state. Past it, the half that were active longest ago are forgotten.
	maxUsers = 2000
)

// history is the last jobs of each user.
type history struct {
	Users  []userHistory // by name
	Events int           // how many jobs were learnt, which serves as a clock
}

type userHistory struct {
	Name     string
	LastSeen int
	Jobs     []pastJob // the oldest first
}

type pastJob struct {
	Size       batch.Size
	Limit, Run time.Duration
	PowerRatio float64 // of its measured power to the site's rating; 0 if it was not measured
}

func (h *history) find(user string) (int, bool) {
	return slices.BinarySearchFunc(h.Users, user, func(u userHistory, name string) int { return cmp.Compare(u.Name, name) })
}

func (h *history) of(user string) []pastJob {
	if i, known := h.find(user); known {
		return h.Users[i].Jobs
	}
	return nil
}

func (h *history) learn(f *batch.Finished, rated site.KW) {
	i, known := h.find(f.User)
	if !known {
		h.Users = slices.Insert(h.Users, i, userHistory{Name: f.User})
	}
	job := pastJob{Size: f.Size, Limit: max(0, f.Limit), Run: max(0, f.End-f.Start)}
	if f.Power > 0 && rated > 0 {
		job.PowerRatio = float64(f.Power / rated)
	}
	h.Events++
	u := &h.Users[i]
	u.LastSeen = h.Events
	u.Jobs = append(slices.Delete(u.Jobs, 0, max(0, len(u.Jobs)+1-jobsPerUser)), job)
	if len(h.Users) > maxUsers {
		h.forgetIdleUsers()
	}
}

func (h *history) forgetIdleUsers() {
	seen := make([]int, len(h.Users))
	for i, u := range h.Users {
		seen[i] = u.LastSeen
	}
	slices.Sort(seen)
	h.Users = slices.DeleteFunc(h.Users, func(u userHistory) bool { return u.LastSeen < seen[len(seen)/2] })
}

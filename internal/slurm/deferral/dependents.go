package deferral

import (
	"regexp"
	"strings"

	"github.com/wattflow/wattflow/internal/slurm"
)

// parentID finds the jobs in a list such as afterok:4_*(unfulfilled),after:7+10(unfulfilled)?afterany:9_2(unfulfilled).
var parentID = regexp.MustCompile(`:(\d+(?:_\d+)?)`)

// awaitedByInflexible marks the jobs whose deferral would delay, through any chain
// of dependencies, a job that is not flexible or that has a deadline or a reservation.
func awaitedByInflexible(jobs []slurm.Job, flexible func(slurm.Job) bool) []bool {
	awaited := make([]bool, len(jobs))
	var children []int
	for i, job := range jobs {
		if job.Dependency != "" && (!flexible(job) || !job.Deadline.IsZero() || job.Reservation != "") {
			children = append(children, i)
		}
	}
	if len(children) == 0 {
		return awaited
	}
	named := map[string][]int{}
	for i, job := range jobs {
		for _, name := range namesOf(job) {
			named[name] = append(named[name], i)
		}
	}
	for next := 0; next < len(children); next++ {
		for _, name := range parentsOf(jobs[children[next]]) {
			for _, parent := range named[name] {
				if !awaited[parent] {
					awaited[parent] = true
					children = append(children, parent)
				}
			}
			delete(named, name) // so that an array that waits for an array takes linear time
		}
	}
	return awaited
}

// namesOf returns each name by which a dependency can refer to a job.
func namesOf(job slurm.Job) []string {
	array, _, _ := strings.Cut(job.ID, "_")
	return []string{job.ID, job.RawID, array, singletonName(job)}
}

func parentsOf(job slurm.Job) []string {
	var names []string
	for _, match := range parentID.FindAllStringSubmatch(job.Dependency, -1) {
		names = append(names, match[1])
	}
	if strings.Contains(job.Dependency, "singleton") {
		names = append(names, singletonName(job))
	}
	return names
}

// singletonName is shared by the jobs that a singleton waits for: its user's of the same name.
func singletonName(job slurm.Job) string { return job.User + "\x00" + job.Name }

package grid

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/study"
)

// referee replays a schedule against the truth. It shares only the model with
// the simulation: run times, eligibility and the seed's draws.
type referee struct {
	in           *instance
	failureModel failureModel
	jobs         []jobRecord
	freeS        []float64 // by resource row: the end of its last attempt
}

type jobRecord struct {
	attempts int32
	done     bool
	backS    float64 // the end of its last attempt
}

// judge returns study.Infeasible, with the rule broken, unless the schedule could have happened.
func judge(ctx context.Context, in *instance, l failureModel, schedule []attempt) error {
	ref := referee{in, l, make([]jobRecord, len(in.jobs)), make([]float64, len(in.resources))}
	for i, a := range schedule {
		if a.Job < 0 || int(a.Job) >= len(in.jobs) || a.Resource < 0 || int(a.Resource) >= len(in.resources) {
			return study.Infeasible("attempt %d names job row %d and resource row %d, and there is no such pair", i+1, a.Job, a.Resource)
		}
		fault := ref.faultAtStart(a)
		if fault == "" {
			fault = ref.faultAtEnd(a)
		}
		if fault != "" {
			return study.Infeasible("job %q on resource %q at %g s: %s", in.jobID(a.Job), in.resourceID(a.Resource), a.StartS, fault)
		}
		ref.jobs[a.Job] = jobRecord{ref.jobs[a.Job].attempts + 1, a.Outcome == done, a.EndS}
		ref.freeS[a.Resource] = a.EndS
	}
	return ref.findLost(ctx)
}

func (ref *referee) faultAtStart(a attempt) string {
	j, incumbent, present := &ref.in.jobs[a.Job], ref.jobs[a.Job], ref.in.stays[a.Resource]
	switch {
	case math.IsNaN(a.StartS+a.EndS) || math.IsInf(a.StartS+a.EndS, 0):
		return "its times are not finite"
	case !j.fits(&ref.in.resources[a.Resource]):
		return "the pair is ineligible"
	case incumbent.done:
		return "the job is done already"
	case a.StartS < j.arrivalS:
		return fmt.Sprintf("the job arrives only at %g s", j.arrivalS)
	case a.StartS < incumbent.backS:
		return fmt.Sprintf("the job's last attempt runs until %g s", incumbent.backS)
	case a.StartS < present.joinS || a.StartS >= present.leaveS:
		return "the resource is absent"
	case a.StartS < ref.freeS[a.Resource]:
		return fmt.Sprintf("the resource is busy until %g s", ref.freeS[a.Resource])
	}
	return ""
}

// faultAtEnd holds an attempt to its run time, to the seed's draw and to its resource's leave.
func (ref *referee) faultAtEnd(a attempt) string {
	j, r := &ref.in.jobs[a.Job], &ref.in.resources[a.Resource]
	length, want, cause := j.runOn(r), done, "its run time"
	if share, fails := ref.failureModel.draw(j, r, ref.jobs[a.Job].attempts); fails {
		length, want, cause = float64(length*share), failed, "the seed's draw"
	}
	end := a.StartS + length
	if leave := ref.in.stays[a.Resource].leaveS; leave < end {
		end, want, cause = leave, evicted, "the resource's leave"
	}
	if a.Outcome != want || a.EndS != end {
		return fmt.Sprintf("it is %s at %g s, but by %s it is %s at %g s", a.Outcome, a.EndS, cause, want, end)
	}
	return ""
}

// findLost accepts an undone job only if every resource that it fits goes away,
// and the last of those to go did not stand idle beside it.
func (ref *referee) findLost(ctx context.Context) error {
	lasting := ref.in.lasting()
	leaving := stats.Order(len(ref.in.stays), func(row int32) float64 { return -ref.in.stays[row].leaveS })
	leaving = slices.DeleteFunc(leaving, func(row int32) bool { return ref.in.stays[row].leaveS == never })
	for row, incumbent := range ref.jobs {
		if incumbent.done {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if r := firstFit(&ref.in.jobs[row], lasting); r != nil {
			return study.Infeasible("job %q is never done, though it fits resource %q, which never leaves",
				ref.in.jobID(int32(row)), ref.in.resourceID(r.row))
		}
		if r := ref.leftIdle(&ref.in.jobs[row], leaving); r >= 0 {
			return study.Infeasible("job %q is never done, though it was waiting when resource %q, the last that it fits, left idle at %g s",
				ref.in.jobID(int32(row)), ref.in.resourceID(r), ref.in.stays[r].leaveS)
		}
	}
	return nil
}

// leftIdle looks at the last resources to leave that a job fits, among some rows by
// falling time of leave. If the job was waiting and all were idle, it returns one; or else -1.
func (ref *referee) leftIdle(j *job, leaving []int32) int32 {
	idle, waitingS := int32(-1), max(j.arrivalS, ref.jobs[j.row].backS)
	for _, row := range leaving {
		leaveS := ref.in.stays[row].leaveS
		if leaveS <= waitingS || idle >= 0 && leaveS < ref.in.stays[idle].leaveS {
			break
		}
		if j.fits(&ref.in.resources[row]) {
			if ref.freeS[row] == leaveS {
				return -1
			}
			idle = row
		}
	}
	return idle
}

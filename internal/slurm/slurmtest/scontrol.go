package slurmtest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
)

// The users of both the fake and the real cluster. Every Debian has them.
const (
	Operator, operatorUID = "daemon", 1
	Owner                 = "games"
)

// requeueDelay is how far ahead Slurm sets the start of a requeued job.
const requeueDelay = 121 * time.Second

type reservation struct {
	burstBuffer string
	end         time.Time
}

// Scontrol acts on a job as its owner or an administrator would. It knows hold, release, requeue,
// suspend and resume, each with an ID, and update with JobId and StartTime, Comment, QOS or Deadline.
func (c *Cluster) Scontrol(args ...string) error {
	defer c.lock()()
	c.settle()
	if out := c.scontrol(0, args); out.ExitCode != 0 {
		return errors.New(out.Stderr)
	}
	return nil
}

func (c *Cluster) scontrol(uid int, args []string) slurm.Output {
	if !c.lease.end.After(c.now) {
		c.lease = reservation{}
	}
	switch strings.Join(args, " ") {
	case "show config":
		return slurm.Output{Stdout: "ClusterName             = dev\nSlurmUser               = root(0)\nSLURM_VERSION           = 22.05.8\n"}
	case "show assoc_mgr flags=users":
		level := either(c.operator, "Operator", "None")
		return slurm.Output{Stdout: fmt.Sprintf("User Records\n\nUserName=%s(%d) DefAccount=lab AdminLevel=%s\n", Operator, uid, level)}
	case "--oneliner show reservation":
		record := fmt.Sprintf("ReservationName=wattflow StartTime=1 EndTime=%d NodeCnt=0 BurstBuffer=%s\n", c.lease.end.Unix(), c.lease.burstBuffer)
		return slurm.Output{Stdout: either(c.lease.end.IsZero(), "No reservations in the system\n", record)}
	}
	switch {
	case uid != 0 && !c.operator:
		return failure("Invalid user id")
	case setting(args, "ReservationName") != "":
		return c.reserve(args)
	case args[0] == "update":
		return c.eachJob(setting(args, "JobId"), func(r *record) error { return c.update(r, args) })
	}
	return c.eachJob(args[1], func(r *record) error { return c.control(r, args[0]) })
}

func (c *Cluster) reserve(args []string) slurm.Output {
	switch exists := !c.lease.end.IsZero(); {
	case args[0] == "create" && exists:
		return failure("Error creating the reservation: Duplicate reservation name")
	case args[0] == "create":
		c.lease = reservation{burstBuffer: setting(args, "BurstBuffer"), end: parseTime(setting(args, "EndTime"))}
	case !exists:
		return failure("Requested reservation is invalid")
	case args[0] == "update":
		c.lease.end = parseTime(setting(args, "EndTime"))
	default:
		c.lease = reservation{}
	}
	return slurm.Output{}
}

var listedID = regexp.MustCompile(`(\d+_)\[([\d,]+)\]|[\d_]+`)

// eachJob acts on a list such as 3,15_[1,2]. One job's failure does not stop the others.
func (c *Cluster) eachJob(list string, act func(*record) error) slurm.Output {
	var ids []string
	for _, item := range listedID.FindAllStringSubmatch(list, -1) {
		if item[1] == "" {
			ids = append(ids, item[0])
			continue
		}
		for task := range strings.SplitSeq(item[2], ",") {
			ids = append(ids, item[1]+task)
		}
	}
	var complaints strings.Builder
	for _, id := range ids {
		jobs := c.named(id)
		if len(jobs) == 0 {
			fmt.Fprintf(&complaints, "Invalid job id specified for job %s\n", id)
		}
		for _, r := range jobs {
			if r.id == id {
				c.split(r)
			}
			if err := act(r); err != nil {
				fmt.Fprintf(&complaints, "%v for job %s\n", err, r.id)
			}
		}
	}
	c.changed = true
	return slurm.Output{Stderr: complaints.String(), ExitCode: min(complaints.Len(), 1)}
}

func (c *Cluster) update(r *record, args []string) error {
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		switch {
		case name == "Comment":
			r.Comment = value
		case name == "QOS":
			r.QOS = value
		case name == "Deadline":
			r.Deadline = parseTime(value)
		case name == "StartTime" && r.state != slurm.Pending:
			return errors.New("job is no longer pending execution")
		case name == "StartTime":
			r.Begin = parseTime(value)
			if r.Begin.Before(c.now) {
				r.Begin = c.now
			}
		}
	}
	return nil
}

func (c *Cluster) control(r *record, verb string) error {
	switch {
	case verb == "hold" || verb == "release":
		r.Hold = verb == "hold"
	case verb == "requeue" && r.state != slurm.Pending:
		c.account(r, "REQUEUED")
		*r = record{Job: r.Job, id: r.id, rawID: r.rawID, array: r.array, state: slurm.Pending, submit: c.now, restarts: r.restarts + 1}
		r.Begin = c.now.Add(requeueDelay)
	case verb == "suspend" && r.state == slurm.Running:
		r.used, r.state = r.elapsed(c.now), slurm.Suspended
		c.free += r.Cores
	case verb == "resume" && r.state == slurm.Suspended:
		r.resumed, r.state = c.now, slurm.Running
		c.free -= r.Cores
	default:
		return fmt.Errorf("cannot %s a job that is %s", verb, r.state)
	}
	return nil
}

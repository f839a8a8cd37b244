package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/steer"
)

const uncarried = "no process carries it: repeat `starter steer run`, or keep `starter serve` running"

func steerStatusCommand(a *app) *cobra.Command {
	command := &cobra.Command{Use: "status NAME", Short: "Show the deferred jobs and the feeds' ages"}
	return a.onController(command, func(_ *cobra.Command, l *lab.Lab, c *steer.Controller) error {
		status, err := l.SteeringStatus(c)
		switch {
		case err != nil:
			return err
		case a.json:
			return a.printJSON(status)
		}
		for i, table := range [][][]string{steeringRows(status), feedRows(status.Feeds), deferredRows(status)} {
			if len(table) > 1 {
				fmt.Fprint(a.Stdout, strings.Repeat("\n", min(i, 1)))
				err = cmp.Or(err, a.printTable(table))
			}
		}
		return err
	})
}

func clockTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

func steeringRows(s lab.Steering) [][]string {
	state := string(s.State)
	if !s.Carried && s.Mode != steer.Stopped {
		state += "; " + uncarried
	}
	rows := [][]string{{"name", s.Name}, {"status", state}, {"order", steer.OneLine(s.Order)}}
	if !s.LastCycle.IsZero() {
		rows = append(rows, []string{"last cycle", clockTime(s.LastCycle) + ", " + s.Summary})
	}
	if s.Trouble != "" {
		rows = append(rows, []string{"trouble", steer.OneLine(s.Trouble)})
	}
	for _, note := range s.Notes {
		rows = append(rows, []string{"note", steer.OneLine(note)})
	}
	if s.URL != "" {
		rows = append(rows, []string{"Web UI", s.URL})
	}
	return rows
}

func feedRows(feeds []steer.Feed) [][]string {
	rows := [][]string{{"INPUT", "FROM", "AGE", "FORECAST", "TROUBLE"}}
	for _, feed := range feeds {
		age := "unknown"
		if feed.AgeS != nil {
			age = (time.Duration(*feed.AgeS) * time.Second).String()
		}
		rows = append(rows, []string{feed.Input, steer.OneLine(feed.From), age, cmp.Or(feed.Forecast, "none"), cmp.Or(steer.OneLine(feed.Trouble), "none")})
	}
	return rows
}

func deferredRows(s lab.Steering) [][]string {
	rows := [][]string{{"JOB", "USER", "NAME", "DEFERRED UNTIL", "WHY"}}
	if !s.Act {
		rows[0][3] = "WOULD BE DEFERRED UNTIL"
	}
	for _, job := range s.Deferred {
		rows = append(rows, []string{job.ID, steer.OneLine(job.User), steer.OneLine(job.Name), clockTime(job.Until), steer.OneLine(job.Reason)})
	}
	return rows
}

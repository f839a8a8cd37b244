package slurm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The right to steer a cluster is a lease, kept in Slurm as a reservation that reserves nothing. Only
// an Operator can create one, Slurm refuses a second of the same name, and removes it at its end. A
// reservation must name some resource, so this one takes 0 bytes of a burst buffer named after the holder.
const leaseName = "wattflow"

// ErrClaimed means that another controller steers the cluster.
var ErrClaimed = errors.New("another controller steers this cluster")

type lease struct {
	holder string // empty if there is no lease
	end    time.Time
}

// Claim takes or renews the sole right to steer the cluster, for a term. Call it before each round of updates,
// with a term well above the time between rounds. holder must differ between any two controllers, and stay
// the same across one's restarts; others see its beginning. The error is ErrClaimed if another has the right.
func (c *Client) Claim(ctx context.Context, holder string, term time.Duration) error {
	if _, err := c.Cluster(ctx); err != nil {
		return err
	}
	holder, end := holderLabel(holder), "EndTime="+epoch(c.Now().Add(term))
	current, err := c.lease(ctx)
	var refusal error
	switch {
	case err != nil:
		return err
	case current.holder == "":
		_, refusal = c.scontrol(ctx, "create", "reservation", "ReservationName="+leaseName, "StartTime=now", end,
			"Users=root", "Flags=ANY_NODES", "BurstBuffer="+holder+":0")
	case current.holder == holder:
		_, refusal = c.scontrol(ctx, "update", "ReservationName="+leaseName, end)
	}
	// Another controller may have come first.
	if current, err = c.lease(ctx); err != nil {
		return err
	}
	if current.holder != holder && current.holder != "" {
		return fmt.Errorf("%w: %s, until %s unless it renews its claim; stop it, or if it is gone for good, run: scontrol delete ReservationName=%s",
			ErrClaimed, current.holder, current.end.Format(time.RFC3339), leaseName)
	}
	if refusal != nil || current.holder == "" {
		return fmt.Errorf("claiming the cluster with the reservation %s: %w", leaseName, cmp.Or(refusal, errors.New("it is gone again")))
	}
	return nil
}

// Unclaim gives up the right to steer, if the holder has it.
func (c *Client) Unclaim(ctx context.Context, holder string) error {
	current, err := c.lease(ctx)
	if err == nil && current.holder == holderLabel(holder) {
		_, err = c.scontrol(ctx, "delete", "ReservationName="+leaseName)
	}
	return err
}

var (
	notPlain    = regexp.MustCompile(`[^A-Za-z0-9._@-]+`)
	leaseRecord = regexp.MustCompile(`(?m)^ReservationName=` + leaseName + ` .*?\bEndTime=(\d+) .*?\bBurstBuffer=([^\s:]+)`)
)

// holderLabel is readable, safe within Slurm's syntax, and as distinct as the holder.
func holderLabel(holder string) string {
	digest := sha256.Sum256([]byte(holder))
	return fmt.Sprintf("%.80s-%x", strings.Trim(notPlain.ReplaceAllString(holder, "_"), "_"), digest[:6])
}

func (c *Client) lease(ctx context.Context) (lease, error) {
	text, err := c.scontrol(ctx, "--oneliner", "show", "reservation")
	record := leaseRecord.FindStringSubmatch(text)
	if err != nil || record == nil {
		return lease{}, err
	}
	end, err := strconv.ParseInt(record[1], 10, 64)
	return lease{holder: record[2], end: time.Unix(end, 0).UTC()}, err
}

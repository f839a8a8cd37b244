package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/internal/feeds"
)

// Feeds holds the activity that fetches live feeds.
type Feeds struct{ Client *feeds.Client }

// FetchFeed brings a feed's cache on this worker up to date. It tries each request once, and
// leaves retries to Temporal, which waits as long as the server asked. Each attempt goes on from the last.
func (a Feeds) FetchFeed(ctx context.Context, feed feeds.Feed) error {
	client := *a.Client
	client.Attempts = 1
	err := client.Fetch(ctx, feed)
	if failure, ok := errors.AsType[*feeds.Error](err); ok {
		return temporal.NewApplicationErrorWithOptions(failure.Cause, "FeedFailed",
			temporal.ApplicationErrorOptions{NonRetryable: failure.Permanent, NextRetryDelay: failure.RetryAfter})
	}
	return err
}

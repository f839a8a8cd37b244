package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/steer"
)

// FetchFeed brings a feed's cache on this worker up to date. It tries each request once, and
// leaves retries to Temporal, which waits as long as the server asked. Each attempt goes on from the last.
func (s *Steering) FetchFeed(ctx context.Context, feed feeds.Feed) error {
	// `starter steer stop` may carry the last cycle, without the service's addresses and tokens.
	if mode, err := s.Controller.Mode(); mode == steer.Stopped && err == nil {
		return nil
	}
	client := *s.Feeds
	client.Attempts = 1
	err := client.Fetch(ctx, feed)
	if failure, ok := errors.AsType[*feeds.Error](err); ok {
		return temporal.NewApplicationErrorWithOptions(failure.Cause, "FeedFailed",
			temporal.ApplicationErrorOptions{NonRetryable: failure.Permanent, NextRetryDelay: failure.RetryAfter})
	}
	return err
}

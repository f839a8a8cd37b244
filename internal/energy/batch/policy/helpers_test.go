package policy_test

import (
	"testing"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/batch/batchtest"
	"github.com/wattflow/wattflow/internal/energy/batch/policy"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
)

func newPolicy(tb testing.TB, w *batchtest.World, name string) batch.StorablePolicy {
	tb.Helper()
	p, err := policy.New(name, policy.Settings{Cluster: w.Cluster})
	sitetest.Must(tb, err)
	return p
}

package lab

import (
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/openstack"
)

// cloudQuiet is ample for Nova to record a request that it has received.
const cloudQuiet = 15 * time.Second

func registerCloud(w worker.Worker, clouds *openstack.Clouds) {
	w.RegisterActivity(&activities.Cloud{Open: clouds.Open, Quiet: cloudQuiet})
}

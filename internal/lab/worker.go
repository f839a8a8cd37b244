package lab

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/base/version"
	"github.com/wattflow/wattflow/internal/cloud/openstack"
	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/workflows"
)

const (
	// clusterDrain lets a stage finish after SIGTERM, within the half minute that
	// container platforms allow. One that takes longer resumes from its checkpoint.
	clusterDrain = 15 * time.Second
	// lastReport is the time to save a checkpoint and tell the server.
	lastReport = 5 * time.Second
	// cloudQuiet is ample for Nova to record a request that it has received.
	cloudQuiet = 15 * time.Second
)

// workerSet shares the process's cores between its task queues.
type workerSet struct {
	once       sync.Once
	activities *activities.Activities
	drain      time.Duration
	clouds     openstack.Clouds

	mu     sync.Mutex
	client client.Client
}

// setChecksum keeps the SDK from hashing the whole program, which takes half a second.
var setChecksum = sync.OnceFunc(func() { worker.SetBinaryChecksum(version.Current().String()) })

// workerOptions are those of every worker.
func workerOptions() worker.Options {
	setChecksum()
	return worker.Options{
		// By default heartbeats are held back for most of their timeout.
		MaxHeartbeatThrottleInterval: time.Second,
		// A workflow task that waits for a dead worker's cache goes to another this soon.
		StickyScheduleToStartTimeout: time.Second,
		// A busy machine is no deadlock.
		DeadlockDetectionTimeout: 20 * time.Second,
		DisableEagerActivities:   true,
	}
}

// startWorker polls a task queue until the worker is stopped.
func (l *Lab) startWorker(link *Link, queue string, onFatal func(error)) (worker.Worker, error) {
	set := &l.workers
	set.once.Do(func() {
		if !l.embedded() {
			set.drain = clusterDrain
		}
		set.activities = activities.New(l.runner, l.Settings.Threads, set.drain, set.countPollers)
	})
	set.mu.Lock()
	set.client = link.Client
	set.mu.Unlock()
	options := workerOptions()
	options.MaxConcurrentActivityExecutionSize, options.WorkerStopTimeout = l.Settings.Threads, set.drain+lastReport
	options.BackgroundActivityContext = milp.WithTimeLimit(context.Background(), l.Settings.SolverTimeout)
	options.OnFatalError = onFatal
	options.Interceptors = []interceptor.WorkerInterceptor{&cloudGate{lab: l, client: link.Client}}
	w := worker.New(link.Client, queue, options)
	workflows.Register(w)
	w.RegisterActivity(set.activities)
	w.RegisterActivity(&activities.Cloud{Open: set.clouds.Open, Quiet: cloudQuiet})
	return w, w.Start()
}

func (s *workerSet) countPollers(ctx context.Context, queue string) int {
	s.mu.Lock()
	c := s.client
	s.mu.Unlock()
	return countPollers(ctx, c, queue)
}

// countPollers counts the workers that polled a queue lately. The server remembers
// one for minutes, and a live one polls again every minute.
func countPollers(ctx context.Context, c client.Client, queue string) int {
	described, _ := c.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW) // an error counts as none
	count := 0
	for _, poller := range described.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < 90*time.Second {
			count++
		}
	}
	return count
}

// Work polls the task queue in the settings until ctx ends, and then drains. It
// calls ready once it is polling.
func (l *Lab) Work(ctx context.Context, ready func(*Link)) error {
	return l.withServer(ctx, func(ctx context.Context, link *Link) error {
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		w, err := l.startWorker(link, l.Settings.TaskQueue, fail)
		if err != nil {
			return err
		}
		defer w.Stop()
		var steering sync.WaitGroup
		steering.Go(func() { l.adoptControllers(ctx, link) })
		defer steering.Wait()
		defer fail(nil)
		if l.embedded() {
			return l.adopt(ctx, link, ready)
		}
		ready(link)
		<-ctx.Done()
		l.Say("draining")
		return context.Cause(ctx)
	})
}

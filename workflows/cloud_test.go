package workflows_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/testsuite"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/cloud/openstack"
	"github.com/wattflow/wattflow/internal/cloud/openstack/openstacktest"
	"github.com/wattflow/wattflow/workflows"
)

// cloudEnv is the SDK's test environment, with the real activities on a fake OpenStack.
type cloudEnv struct {
	*testsuite.TestWorkflowEnvironment
	activities *activities.Cloud
	started    []string
	running    runningActivities
	// onStart hears of each activity.
	onStart func(name string)
}

func newCloudEnv(quietTime time.Duration) *cloudEnv {
	env := &cloudEnv{onStart: func(string) {}}
	env.TestWorkflowEnvironment = newEnv(&env.running)
	workflows.Register(env)
	env.activities = &activities.Cloud{Open: new(openstack.Clouds).Open, Quiet: quietTime}
	env.RegisterActivity(env.activities)
	env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ converter.EncodedValues) {
		env.running.Add(1)
		env.started = append(env.started, info.ActivityType.Name)
		env.onStart(info.ActivityType.Name)
	})
	return env
}

// ExecuteWorkflow also waits for the activities that a cancel has left running, which
// would write to the store while the test removes it.
func (env *cloudEnv) ExecuteWorkflow(workflow any, args ...any) {
	env.TestWorkflowEnvironment.ExecuteWorkflow(workflow, args...)
	env.running.Wait()
}

// runningActivities counts an activity as done when its function returns.
type runningActivities struct {
	interceptor.WorkerInterceptorBase
	sync.WaitGroup
}

func (r *runningActivities) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &countedActivity{interceptor.ActivityInboundInterceptorBase{Next: next}, r.Done}
}

type countedActivity struct {
	interceptor.ActivityInboundInterceptorBase
	done func()
}

func (a *countedActivity) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	defer a.done()
	return a.Next.ExecuteActivity(ctx, in)
}

// loseAnswers drops the cloud's first answer to each distinct change.
func loseAnswers(c *openstacktest.Cloud) {
	c.Intercept(func(call openstacktest.Call) openstacktest.Reaction {
		change := call.Status != 0 && call.Has(" /v2.1") && !call.Has("GET ")
		return openstacktest.Reaction{Drop: change && len(c.Calls(call.Line)) == 1}
	})
}

func wantReason(t *testing.T, got string, words ...string) {
	t.Helper()
	if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(got, word) }) {
		t.Errorf("the reason is %q, and should have %q", got, words)
	}
}

// A new worker, whose credentials are for another cloud, takes over after the sign-in.
func TestOtherCredentialsDoNotPassForAnEmptyCloud(t *testing.T) {
	takeOver := func(env *cloudEnv) {
		other := openstacktest.Fake(t)
		env.onStart = func(name string) {
			if name == "FindFlavor" {
				other.Use()
				env.activities.Open = new(openstack.Clouds).Open
			}
		}
	}
	l := newLiveLab(t)
	takeOver(l.cloudEnv)
	l.must(l.run())
	wantReason(t, l.column("trials", "error")[0], "this run began in project demo", "may be left")

	env := newCloudEnv(0)
	takeOver(env)
	openstacktest.Fake(t).Use().AddServer("db", "small")
	_, err := env.resize("admin", 3)
	if err == nil {
		t.Fatal("the resize went on")
	}
	wantReason(t, workflows.Reason(err), "this run began in project demo")
}

package workflows_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/cloud/openstack/openstacktest"
	"github.com/wattflow/wattflow/workflows"
)

func (env *cloudEnv) resize(user string, vcpus int) (resized workflows.Resized, err error) {
	env.ExecuteWorkflow(workflows.Resize, workflows.ResizeRequest{Cloud: user, Server: "db", Size: cloud.Size{VCPUs: vcpus}, Timeout: time.Minute})
	err = env.GetWorkflowResult(&resized)
	return resized, err
}

const toMedium = `{"resize": {"flavorRef": "medium"}}`

func TestResizeEndsInTheRightState(t *testing.T) {
	type setUp = func(c *openstacktest.Cloud, env *cloudEnv, id string)
	before := func(activity string, act func(c *openstacktest.Cloud, id string)) setUp {
		return func(c *openstacktest.Cloud, env *cloudEnv, id string) {
			done := false
			env.onStart = func(name string) {
				if name == activity && !done {
					done = true
					act(c, id)
				}
			}
		}
	}
	// rival resizes to our size just as our first request is on its way, which then gets a reaction.
	rival := func(reaction openstacktest.Reaction, words ...string) setUp {
		return before("StartResize", func(c *openstacktest.Cloud, id string) {
			c.Intercept(func(call openstacktest.Call) openstacktest.Reaction {
				if !call.Has(words...) || c.Act(id, toMedium) != http.StatusAccepted {
					return openstacktest.Reaction{}
				}
				return reaction
			})
		})
	}
	const resized = "create resize confirmResize"
	for name, test := range map[string]struct {
		user, metadata  string
		vcpus           int
		setUp           setUp
		status, actions string
		has             int
		reason          string
	}{
		"a new flavor":        {user: "admin", vcpus: 3, status: "ACTIVE", has: 3, actions: resized},
		"the smallest to fit": {user: "member", vcpus: 3, status: "ACTIVE", has: 4, actions: resized},
		"nothing to do":       {user: "member", vcpus: 1, status: "ACTIVE", has: 1, actions: "create"},
		"nothing fits":        {user: "member", vcpus: 5, status: "ACTIVE", has: 1, actions: "create", reason: "may not create one"},
		"over quota":          {user: "admin", vcpus: 22, status: "ACTIVE", has: 1, actions: "create", reason: "over quota"},
		"too large":           {user: "admin", vcpus: 18, status: "ACTIVE", has: 1, actions: "create resize", reason: "no host has room"},
		"hypervisor fails": {
			user: "admin", metadata: `"devcloud_fail": "finish"`, vcpus: 3, status: "ERROR", has: 1, actions: "create resize", reason: "reboot --hard",
		},
		"too slow": {
			user: "member", metadata: `"devcloud_delay": "20"`, vcpus: 2, status: "VERIFY_RESIZE", has: 2, actions: "create resize", reason: "last in RESIZE",
		},
		"answers are lost": {
			user: "admin", vcpus: 3, status: "ACTIVE", has: 3, actions: resized,
			setUp: func(c *openstacktest.Cloud, _ *cloudEnv, _ string) { loseAnswers(c) },
		},
		"stopped": {
			user: "member", vcpus: 2, status: "SHUTOFF", has: 2, actions: "create stop resize confirmResize",
			setUp: before("SignIn", func(c *openstacktest.Cloud, id string) { c.Act(id, `{"os-stop": null}`); c.Await(id, "SHUTOFF") }),
		},
		"the cloud confirms": {
			user: "member", vcpus: 2, status: "ACTIVE", has: 2, actions: resized, setUp: before("ReadServer", (*openstacktest.Cloud).AutoConfirm),
		},
		"the cloud confirms just before us": {
			user: "member", vcpus: 2, status: "ACTIVE", has: 2, actions: resized, setUp: before("ConfirmResize", (*openstacktest.Cloud).AutoConfirm),
		},
		"someone else resizes": {
			user: "member", vcpus: 2, status: "VERIFY_RESIZE", has: 4, actions: "create resize", reason: "someone else",
			setUp: before("StartResize", func(c *openstacktest.Cloud, id string) { c.Act(id, `{"resize": {"flavorRef": "large"}}`) }),
		},
		"someone else resizes to our size": {
			user: "member", vcpus: 2, status: "VERIFY_RESIZE", has: 2, actions: "create resize", reason: "someone else",
			setUp: before("StartResize", func(c *openstacktest.Cloud, id string) { c.Act(id, toMedium) }),
		},
		"someone else wins with 409": {
			user: "member", vcpus: 2, status: "VERIFY_RESIZE", has: 2, actions: "create resize", reason: "someone else",
			setUp: rival(openstacktest.Reaction{}, `"resize"`),
		},
		"someone else wins with 500": {
			user: "member", vcpus: 2, status: "VERIFY_RESIZE", has: 2, actions: "create resize", reason: "someone else",
			setUp: rival(openstacktest.Reaction{Status: http.StatusInternalServerError}, `"resize"`),
		},
		"someone else resizes while ours is not delivered": {
			user: "member", vcpus: 2, status: "VERIFY_RESIZE", has: 2, actions: "create resize", reason: "someone else",
			setUp: rival(openstacktest.Reaction{Status: http.StatusServiceUnavailable}, `"resize"`),
		},
		"someone else resizes while our read is lost": {
			user: "member", vcpus: 2, status: "VERIFY_RESIZE", has: 2, actions: "create resize", reason: "someone else",
			setUp: rival(openstacktest.Reaction{Status: http.StatusGatewayTimeout}, "GET /v2.1/servers/"),
		},
		"our answer is lost, and then the API is away": {
			user: "member", vcpus: 2, status: "ACTIVE", has: 2, actions: resized,
			setUp: before("StartResize", func(c *openstacktest.Cloud, _ string) {
				var away atomic.Bool
				c.Intercept(func(call openstacktest.Call) (reaction openstacktest.Reaction) {
					if reaction.Drop = call.Has(`"resize"`) && call.Status != 0; away.Swap(reaction.Drop) {
						reaction.Status = http.StatusServiceUnavailable
					}
					return reaction
				})
			}),
		},
		"a lasting 500": {
			user: "admin", vcpus: 3, status: "ACTIVE", has: 1, actions: "create", reason: "(HTTP 500) (tried 7 times)",
			setUp: before("SignIn", func(c *openstacktest.Cloud, _ string) {
				c.Intercept(func(call openstacktest.Call) (reaction openstacktest.Reaction) {
					if call.Has("POST", `"resize"`) {
						reaction.Status = http.StatusInternalServerError
					}
					return reaction
				})
			}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, env := openstacktest.Fake(t).Use(), newCloudEnv(0)
			c.MustStayAsItIs()
			id := c.AddServer("db", "small", test.metadata)
			if test.setUp != nil {
				test.setUp(c, env, id)
			}
			if _, err := env.resize(test.user, test.vcpus); (err != nil) != (test.reason != "") {
				t.Fatalf("got %v, want %q", err, test.reason)
			} else if err != nil {
				wantReason(t, workflows.Reason(err), test.reason)
			}
			if server := c.Await(id, test.status); server.Flavor.VCPUs != test.has || c.Actions(id) != test.actions || len(c.Calls("confirmResize")) > 1 {
				t.Errorf("the server is %+v after: %s", server, c.Actions(id))
			}
		})
	}
}

func TestCancelRevertsUntilTheConfirm(t *testing.T) {
	for at, want := range map[string]string{
		"FindFlavor": "create", "StartResize": "create resize revertResize", "ReadServer": "create resize revertResize",
		"ConfirmResize": "create resize confirmResize",
	} {
		t.Run(at, func(t *testing.T) {
			c, env := openstacktest.Fake(t).Use(), newCloudEnv(0)
			c.MustStayAsItIs()
			id := c.AddServer("db", "small")
			env.onStart = func(name string) {
				if name == at {
					env.CancelWorkflow()
					// The activity's result must not overtake the cancel on its way to the child.
					passedOn := make(chan openstacktest.Reaction)
					env.RegisterDelayedCallback(func() { close(passedOn) }, 0)
					c.Intercept(func(openstacktest.Call) openstacktest.Reaction { return <-passedOn })
				}
			}
			_, err := env.resize("admin", 3)
			if temporal.IsCanceledError(err) == (at == "ConfirmResize") || c.Actions(id) != want || c.Server(id).Status != "ACTIVE" {
				t.Errorf("got %v, and %+v after: %s", err, c.Server(id), c.Actions(id))
			}
		})
	}
}

// A request that got no answer reaches Nova late, while its retry has already begun.
func TestARetryWaitsForARequestInFlight(t *testing.T) {
	c, env := openstacktest.Fake(t).Use(), newCloudEnv(time.Second)
	id, late := c.AddServer("db", "small"), make(chan int, 2)
	c.Intercept(func(call openstacktest.Call) openstacktest.Reaction {
		if call.Has("confirmResize") {
			time.AfterFunc(100*time.Millisecond, func() { late <- c.Act(id, `{"confirmResize": null}`) })
		}
		return openstacktest.Reaction{Drop: call.Has("confirmResize")}
	})
	if _, err := env.resize("member", 2); err != nil {
		t.Fatal(err)
	}
	if time.Sleep(200 * time.Millisecond); len(late) != 1 {
		t.Errorf("%d confirms were sent", len(late))
	}
}

func TestAShrinkNeverEnlarges(t *testing.T) {
	c, env := openstacktest.Fake(t).Use(), newCloudEnv(0)
	c.AddFlavor("unlisted", 3, 6, 10)
	c.AddFlavor("larger", 4, 8, 10)
	id := c.AddServer("db", "unlisted")
	c.Nova("admin", "DELETE", "/flavors/unlisted", "")
	if resized, err := env.resize("member", 2); err != nil || resized.Changed || c.Actions(id) != "create" {
		t.Errorf("got %+v, %v after: %s", resized, err, c.Actions(id))
	}
}

package openstack_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/cloud/openstack"
	"github.com/wattflow/wattflow/internal/cloud/openstack/openstacktest"
)

var owner = cloud.Owner{ID: "0123456789ab", Experiment: "Étude, with a name too long for a tag of Nova's to hold it all/1"}

// user is a provider that fails the test on an error.
type user struct {
	cloud.Provider
	t     *testing.T
	pause func()
}

func as(t *testing.T, c *openstacktest.Cloud, name string) user {
	return user{new(openstack.Clouds).Open(name, cloud.Project{}), t, c.Use().Pause}
}

func (u user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func (u user) flavor(vcpus int, memoryGB float64, diskGB int) cloud.Flavor {
	u.t.Helper()
	want := cloud.Flavor{Size: cloud.Size{VCPUs: vcpus, MemoryGB: memoryGB}, DiskGB: diskGB}
	flavor, err := u.Flavor(u.t.Context(), owner, cloud.FlavorOrder{Want: want, New: true})
	u.must(err)
	return flavor
}

// settle waits for a settled server whose status is not the one given, and finds it.
func (u user) settle(id string, not cloud.Status) cloud.Server {
	u.t.Helper()
	for ; ; u.pause() {
		server, err := u.Server(u.t.Context(), id)
		if u.must(err); server.Settled() && server.Status != not {
			server, err = u.Find(u.t.Context(), id)
			u.must(err)
			return server
		}
	}
}

func (u user) resize(id string, to cloud.Flavor) cloud.Server {
	u.t.Helper()
	u.must(u.Resize(u.t.Context(), u.settle(id, ""), to, false))
	return u.settle(id, "")
}

func (u user) explain(id string) (why string) {
	for range 100 {
		var err error
		if why, err = u.Explain(u.t.Context(), id); err == nil {
			break
		}
		u.pause()
	}
	return why
}

func wantError(t *testing.T, err error, cause cloud.Cause, text string) {
	t.Helper()
	if failure, ok := errors.AsType[*cloud.Error](err); !ok || failure.Cause != cause || !strings.Contains(failure.Message, text) {
		t.Errorf("got %#v, want %s with %q", err, cause, text)
	}
}

func wantServer(t *testing.T, server cloud.Server, status cloud.Status, vcpus int) {
	t.Helper()
	if server.Status != status || server.Flavor.Size.VCPUs != vcpus {
		t.Errorf("got %+v, want %s with %d vCPUs", server, status, vcpus)
	}
}

// lifecycle makes every call twice, as a retry would.
func lifecycle(t *testing.T, u user) (id string) {
	ctx := t.Context()
	in, err := u.SignIn(ctx, cloud.Boot{Image: "tiny", Network: "none"})
	u.must(err)
	for range 2 {
		id, err = u.Create(ctx, owner, cloud.NewServer{Name: "life.cycle (1)", FlavorID: u.flavor(3, 1.5, 10).ID, Boot: in.Boot, UserData: "#cloud-config\n"})
		u.must(err)
	}
	if owned, err := u.Owned(ctx, owner); err != nil || len(owned) != 1 {
		t.Errorf("creating twice gave the servers %v, %v", owned, err)
	}
	before := u.settle(id, "")
	if named, err := u.Find(ctx, "life.cycle (1)"); err != nil || named.ID != id {
		t.Errorf("by name, found %+v, %v", named, err)
	}
	to := u.flavor(5, 7, 10)
	u.must(errors.Join(u.Resize(ctx, before, to, false), u.Resize(ctx, before, to, true)))
	wantError(t, u.Resize(ctx, before, to, false), cloud.Refused, "someone else")
	wantServer(t, u.settle(id, ""), cloud.VerifyResize, 5)
	u.must(errors.Join(u.Confirm(ctx, id), u.Confirm(ctx, id), u.Revert(ctx, id)))
	wantServer(t, u.settle(id, cloud.VerifyResize), cloud.Active, 5)
	u.must(errors.Join(u.Resize(ctx, before, to, true), u.Confirm(ctx, id)))

	u.resize(id, u.flavor(1, 1, 10))
	u.must(errors.Join(u.Revert(ctx, id), u.Revert(ctx, id), u.Confirm(ctx, id)))
	wantServer(t, u.settle(id, cloud.VerifyResize), cloud.Active, 5)
	if why := u.explain(id); why != "it was reverted" {
		t.Errorf("the reason is %q", why)
	}

	_, err = u.Delete(ctx, cloud.Owner{ID: "other"}, id)
	wantError(t, err, cloud.Refused, "not created by this run")
	for gone := false; !gone; u.pause() {
		gone, err = u.Delete(ctx, owner, id)
		u.must(err)
	}
	u.must(errors.Join(u.DeleteFlavors(ctx, owner), u.DeleteFlavors(ctx, owner)))
	return id
}

func TestEveryCallIsSafeToRepeat(t *testing.T) {
	t.Run("simulated", func(t *testing.T) { lifecycle(t, user{new(cloud.Simulated), t, func() {}}) })
	openstacktest.Each(t, func(t *testing.T, c *openstacktest.Cloud) {
		c.MustStayAsItIs()
		if got := c.Actions(lifecycle(t, as(t, c, "admin"))); got != "create resize confirmResize resize revertResize delete" {
			t.Errorf("Nova did: %s", got)
		}
		// A request that meets an expired token is sent again, and Nova acts on only the second.
		expired := func(call openstacktest.Call) bool { return call.Status == http.StatusUnauthorized }
		if sent := slices.DeleteFunc(c.Calls("POST", "/servers/", "/action"), expired); len(sent) != 4 {
			t.Errorf("Nova was sent %v", sent)
		}
	})
}

func TestChoiceOfFlavor(t *testing.T) {
	openstacktest.Each(t, func(t *testing.T, c *openstacktest.Cloud) {
		c.AddFlavor("big-disk", 2, 3, 40)
		c.AddFlavor("gpu", 3, 3, 10, `"resources:VGPU": "1"`)
		c.MustStayAsItIs()
		admin, member := as(t, c, "admin"), as(t, c, "member")
		for want, got := range map[string]cloud.Flavor{
			"medium": admin.flavor(2, 2, 10), "wattflow-0123456789ab-2c-3072m-10d": admin.flavor(2, 3, 10),
			"big-disk": member.flavor(1, 1, 20), "large": member.flavor(3, 3, 10),
		} {
			if got.ID != want {
				t.Errorf("got flavor %+v, want %s", got, want)
			}
		}
		want := cloud.Flavor{Size: cloud.Size{VCPUs: 5, MemoryGB: 1}, DiskGB: 10, Properties: map[string]string{"hw:watchdog_action": "reset"}}
		_, err := member.Flavor(t.Context(), owner, cloud.FlavorOrder{Want: want})
		wantError(t, err, cloud.Refused, "no flavor has at least 5 vCPUs, 1 GB")
		_, err = admin.Flavor(t.Context(), owner, cloud.FlavorOrder{Want: want})
		if admin.must(errors.Join(err, admin.DeleteFlavors(t.Context(), owner))); len(c.Calls("POST", "extra_specs", "hw:watchdog_action")) != 1 {
			t.Error("the new flavor did not get the properties")
		}
	})
}

func TestAMembersFlavorKeepsTheServersProperties(t *testing.T) {
	openstacktest.Each(t, func(t *testing.T, c *openstacktest.Cloud) {
		const prod = `"tier": "prod", "hw:watchdog_action": "reset"`
		c.AddFlavor("keep-prod-1", 1, 1, 10, prod)
		c.AddFlavor("keep-prod-4", 4, 8, 10, prod)
		c.AddFlavor("keep-prod-6", 6, 8, 40, prod)
		c.AddFlavor("keep-throttled", 8, 8, 10, `"quota:cpu_quota": "10000"`)
		u := as(t, c, "member")
		server := u.settle(c.AddServer("db", "keep-prod-1"), "")
		choose := func(vcpus int, allow cloud.Allowed) (cloud.Flavor, error) {
			order := cloud.FlavorOrder{Want: server.Flavor, Has: server.Flavor.Size, Allow: allow}
			order.Want.Size.VCPUs = vcpus
			return u.Flavor(t.Context(), owner, order)
		}
		if flavor, err := choose(2, cloud.Allowed{}); err != nil || flavor.ID != "keep-prod-4" {
			t.Errorf("got %+v, %v", flavor, err)
		}
		_, err := choose(5, cloud.Allowed{})
		wantError(t, err, cloud.Refused, "keep-prod-6, would grow the root disk from 10 to 40 GB for good; allow that with --allow-disk-growth")
		_, err = choose(7, cloud.Allowed{DiskGrowth: true})
		wantError(t, err, cloud.Refused, `quota:cpu_quota from unset to "10000", tier from "prod" to unset; allow that with --allow-property-change`)
		if flavor, err := choose(7, cloud.Allowed{PropertyChange: true}); err != nil || flavor.ID != "keep-throttled" {
			t.Errorf("got %+v, %v", flavor, err)
		}
	})
}

func TestCreatedListsOnlyWhatBearsEveryMark(t *testing.T) {
	openstacktest.Each(t, func(t *testing.T, c *openstacktest.Cloud) {
		const run = "ba9876543210"
		u, ours := as(t, c, "admin"), cloud.Owner{ID: run, Experiment: "marks"}
		c.AddServer("wattflow-"+run+"-untagged", "small")
		flavor, err := u.Flavor(t.Context(), ours, cloud.FlavorOrder{Want: cloud.Flavor{Size: cloud.Size{VCPUs: 1, MemoryGB: 0.5}, DiskGB: 10}})
		u.must(err)
		var ids []string
		for _, name := range []string{"wattflow-" + run + "-job", "renamed", "wattflow-ffffffffffff-job"} {
			id, err := u.Create(t.Context(), ours, cloud.NewServer{Name: name, FlavorID: "small", Boot: cloud.Boot{Image: openstacktest.Image, Network: "none"}})
			u.must(err)
			ids = append(ids, u.settle(id, "").ID)
		}
		created, err := u.Created(t.Context())
		u.must(err)
		// An administrator also sees the flavors of the tests that overlap this one.
		created = slices.DeleteFunc(created, func(c cloud.Creation) bool { return c.Kind == cloud.FlavorKind && c.Owner != run })
		want := []cloud.Creation{
			{Kind: cloud.ServerKind, ID: ids[0], Name: "wattflow-" + run + "-job", Owner: run},
			{Kind: cloud.FlavorKind, ID: flavor.ID, Name: flavor.ID, Owner: run},
		}
		if !slices.Equal(created, want) {
			t.Errorf("got %+v, want %+v", created, want)
		}
		for _, id := range ids {
			_, err := u.Delete(t.Context(), ours, id)
			u.must(err)
		}
		u.must(u.DeleteFlavors(t.Context(), ours))
	})
}

func TestHiddenPropertiesDoNotPassForNone(t *testing.T) {
	c := openstacktest.Fake(t)
	u := as(t, c, "admin")
	c.Intercept(func(call openstacktest.Call) (reaction openstacktest.Reaction) {
		if call.Has("GET /v2.1/servers/") {
			return openstacktest.Reaction{Status: http.StatusOK, Body: `{"server": {"flavor": {"vcpus": 1, "ram": 2048, "disk": 10}}}`}
		}
		return reaction
	})
	server, err := u.Server(t.Context(), "any")
	u.must(err)
	server.Flavor.Size.VCPUs = 2
	_, err = u.Flavor(t.Context(), owner, cloud.FlavorOrder{Want: server.Flavor})
	wantError(t, err, cloud.Refused, "properties that the cloud hides from this user; allow that with --allow-property-change")
}

func TestResizesThatDoNotTake(t *testing.T) {
	openstacktest.Each(t, func(t *testing.T, c *openstacktest.Cloud) {
		c.AddFlavor("over-quota", 22, 4, 10)
		c.AddFlavor("over-host", 18, 4, 10)
		c.AddFlavor("big-disk", 1, 2, 40)
		u, id := as(t, c, "member"), c.AddServer("stubborn", "small")
		wantError(t, u.Resize(t.Context(), u.settle(id, ""), cloud.Flavor{ID: "over-quota"}, false), cloud.NoRoom, "over quota: Quota exceeded for cores")
		wantServer(t, u.resize(id, cloud.Flavor{ID: "over-host"}), cloud.Active, 1)
		if why := u.explain(id); !strings.Contains(why, "no host has room") {
			t.Errorf("too large for the host: %q", why)
		}
		u.resize(id, cloud.Flavor{ID: "big-disk"})
		u.must(u.Confirm(t.Context(), id))
		u.settle(id, cloud.VerifyResize)
		wantServer(t, u.resize(id, cloud.Flavor{ID: "medium"}), cloud.Active, 1)
		if why := u.explain(id); !strings.Contains(why, "disk would shrink") {
			t.Errorf("a smaller disk: %q", why)
		}
		c.Act(id, `{"lock": null}`)
		wantError(t, u.Resize(t.Context(), u.settle(id, ""), cloud.Flavor{ID: "large"}, false), cloud.Refused, "is locked")

		broken := u.resize(c.AddServer("fragile", "small", `"devcloud_fail": "finish"`), cloud.Flavor{ID: "medium"})
		if wantServer(t, broken, cloud.Broken, 1); broken.Fault == "" {
			t.Error("the server in ERROR has no fault")
		}
	})
}

func TestRevertWhenTheFreedQuotaIsTaken(t *testing.T) {
	openstacktest.Each(t, func(t *testing.T, c *openstacktest.Cloud) {
		c.AddFlavor("twelve", 12, 1, 10)
		u, id := as(t, c, "member"), c.AddServer("shrinking", "twelve")
		u.resize(id, cloud.Flavor{ID: "small"})
		c.AddServer("newcomer", "twelve")
		wantError(t, u.Revert(t.Context(), id), cloud.Faulted, "over quota")
		u.must(u.Confirm(t.Context(), id))
		wantServer(t, u.settle(id, cloud.VerifyResize), cloud.Active, 1)
	})
}

func TestNamesMustBeExactAndUnique(t *testing.T) {
	openstacktest.Each(t, func(t *testing.T, c *openstacktest.Cloud) {
		u := as(t, c, "member")
		c.AddServer("twin", "small")
		c.AddServer("twin", "small")
		_, err := u.Find(t.Context(), "twin")
		wantError(t, err, cloud.Refused, "2 servers are named")
		_, err = u.Find(t.Context(), "twi.")
		wantError(t, err, cloud.Refused, "no server has")
		_, err = u.Find(t.Context(), openstacktest.Image)
		wantError(t, err, cloud.Refused, "no server has")
		_, err = u.SignIn(t.Context(), cloud.Boot{Image: "huge"})
		wantError(t, err, cloud.Refused, `no image has the name or ID "huge"`)
		_, err = u.SignIn(t.Context(), cloud.Boot{Network: "private"})
		wantError(t, err, cloud.Refused, `no network has the name or ID "private"`)
	})
}

func TestErrorsAreSortedAndHoldNoSecret(t *testing.T) {
	c := openstacktest.Fake(t)
	u, id := as(t, c, "member"), c.AddServer("any", "small")
	before := u.settle(id, "")
	for _, e := range []struct {
		reaction openstacktest.Reaction
		cause    cloud.Cause
		text     string
	}{
		{openstacktest.Reaction{Drop: true}, cloud.InDoubt, "did not answer"},
		{openstacktest.Reaction{Status: http.StatusGatewayTimeout}, cloud.InDoubt, "504"},
		{openstacktest.Reaction{Status: http.StatusServiceUnavailable}, cloud.Unreachable, "503"},
		{openstacktest.Reaction{Status: http.StatusNotAcceptable}, cloud.Refused, "microversion 2.61"},
		{openstacktest.Reaction{Status: http.StatusConflict, Body: "Service is unavailable at this time."}, cloud.Faulted, "host is down"},
		{openstacktest.Reaction{Status: http.StatusInternalServerError, Body: c.Password + " " + c.Tokens()[0]}, cloud.Faulted, "*** ***"},
	} {
		c.Intercept(func(call openstacktest.Call) (reaction openstacktest.Reaction) {
			if call.Has("POST", "resize") {
				return e.reaction
			}
			return reaction
		})
		wantError(t, u.Resize(t.Context(), before, cloud.Flavor{ID: "large"}, false), e.cause, e.text)
	}
}

package openstacktest

import (
	"fmt"
	"slices"
	"testing"
)

// These tests hold the fake to what real Nova does, in raw requests.

func resizeTo(flavor string) string { return fmt.Sprintf(`{"resize": {"flavorRef": %q}}`, flavor) }

const confirm, revert = `{"confirmResize": null}`, `{"revertResize": null}`

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestConfirmAndRevert(t *testing.T) {
	Each(t, func(t *testing.T, c *Cloud) {
		// Each passing state lasts long enough for a busy machine to see it.
		id := c.AddServer("contract", "small", `"devcloud_delay": "45"`)
		want(t, "resize to the same flavor", c.Act(id, resizeTo("small")), 400)
		want(t, "resize to a flavor's name", c.Act(id, resizeTo("dev.large")), 400)
		want(t, "confirm with nothing pending", c.Act(id, confirm), 409)
		want(t, "resize", c.Act(id, resizeTo("medium")), 202)
		want(t, "status", c.Server(id).Status, "RESIZE")
		want(t, "confirm during the resize", c.Act(id, confirm), 409)
		c.Await(id, "VERIFY_RESIZE")
		want(t, "resize while one is pending", c.Act(id, resizeTo("large")), 409)
		want(t, "confirm", c.Act(id, confirm), 204)
		want(t, "confirm again", c.Act(id, confirm), 400)
		server := c.Server(id)
		want(t, "status and task while confirming", server.Status+server.Task, "VERIFY_RESIZE")
		want(t, "vCPUs", c.Await(id, "ACTIVE").Flavor.VCPUs, 2)

		c.Act(id, `{"os-stop": null}`)
		c.Await(id, "SHUTOFF")
		c.Act(id, resizeTo("large"))
		c.Await(id, "VERIFY_RESIZE")
		want(t, "revert", c.Act(id, revert), 202)
		want(t, "confirm during the revert", c.Act(id, confirm), 409)
		want(t, "vCPUs after the revert", c.Await(id, "SHUTOFF").Flavor.VCPUs, 2)
		want(t, "actions", c.Actions(id), "create resize confirmResize stop resize revertResize")
	})
}

func TestQuotaAndRoom(t *testing.T) {
	Each(t, func(t *testing.T, c *Cloud) {
		c.AddFlavor("beyond-quota", 22, 4, 10)
		c.AddFlavor("beyond-host", 18, 4, 10)
		id := c.AddServer("twin", "small")
		want(t, "resize over quota", c.Act(id, resizeTo("beyond-quota")), 403)
		want(t, "resize beyond the host", c.Act(id, resizeTo("beyond-host")), 202)
		want(t, "vCPUs after the silent return", c.Await(id, "ACTIVE").Flavor.VCPUs, 1)
		c.AddServer("twin", "small")
		want(t, "servers whose name matches a pattern", len(c.Nova("member", "GET", "/servers?name=t.i", "").Servers), 2)
		flavor := `{"flavor": {"id": "small", "name": "another", "vcpus": 1, "ram": 64, "disk": 1}}`
		want(t, "a member's flavor", c.Nova("member", "POST", "/flavors", flavor).Status, 403)
		want(t, "a repeated flavor", c.Nova("admin", "POST", "/flavors", flavor).Status, 409)
	})
}

func TestAMemberSeesPropertiesAndAResizeReplacesThem(t *testing.T) {
	Each(t, func(t *testing.T, c *Cloud) {
		c.AddFlavor("contract-prod", 1, 1, 10, `"tier": "prod"`)
		flavors := c.Nova("member", "GET", "/flavors/detail", "").Flavors
		listed := flavors[slices.IndexFunc(flavors, func(f Flavor) bool { return f.ID == "contract-prod" })]
		want(t, "the listed flavor's properties", fmt.Sprint(listed.Properties), "map[tier:prod]")
		id := c.AddServer("contract", "contract-prod")
		c.Nova("admin", "POST", "/flavors/contract-prod/os-extra_specs", `{"extra_specs": {"tier": "test"}}`)
		want(t, "the server's properties, after its flavor's changed", fmt.Sprint(c.Server(id).Flavor.Properties), "map[tier:prod]")
		want(t, "resize to other properties", c.Act(id, resizeTo("medium")), 202)
		after := c.Await(id, "VERIFY_RESIZE").Flavor.Properties
		want(t, "no properties show as an empty object", after != nil && len(after) == 0, true)
		c.Act(id, confirm)
		c.Await(id, "ACTIVE")
		c.Act(id, `{"lock": null}`)
		want(t, "delete while locked", c.Nova("member", "DELETE", "/servers/"+id, "").Status, 409)
	})
}

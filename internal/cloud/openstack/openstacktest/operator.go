package openstacktest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Image is the ID of the image tiny.
const Image = "00000000-0000-4000-8000-000000000001"

// Server is a server as Nova shows it.
type Server struct {
	ID, Name, Status string
	Task             string `json:"OS-EXT-STS:task_state"`
	Tags             []string
	Metadata         map[string]string
	Flavor           Flavor
}

// Flavor is a flavor in a list, or a server's own, which has no ID.
type Flavor struct {
	ID               string
	VCPUs, RAM, Disk int
	Properties       map[string]string `json:"extra_specs"`
}

// Answer has the parts of Nova's answers that tests read.
type Answer struct {
	Status          int
	Server          Server
	Servers         []Server
	Flavors         []Flavor
	InstanceActions []struct{ Action string }
}

func (c *Cloud) send(method, url, token, body string) *http.Response {
	c.t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	c.must(err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Auth-Token": {token}, "Openstack-Api-Version": {"compute 2.61"}}
	response, err := http.DefaultClient.Do(request)
	c.must(err)
	return response
}

func (c *Cloud) signIn(user, project string) string {
	response := c.send("POST", c.keystone+"/v3/auth/tokens", "", fmt.Sprintf(`{"auth": {
		"identity": {"methods": ["password"], "password": {"user": {"name": %q, "password": %q, "domain": {"id": "default"}}}},
		"scope": {"project": {"name": %q, "domain": {"id": "default"}}}}}`, user, c.Password, project))
	c.must(response.Body.Close())
	return response.Header.Get("X-Subject-Token")
}

// moveToNewProject gives the test its own quota, servers and private flavors.
func (c *Cloud) moveToNewProject() {
	c.t.Helper()
	token := c.signIn("admin", "demo")
	keystone := func(method, path, body string) (answer struct {
		Project      struct{ ID string }
		Users, Roles []struct{ ID string }
	}) {
		response := c.send(method, c.keystone+"/v3"+path, token, body)
		_ = json.NewDecoder(response.Body).Decode(&answer) // a grant's answer is empty
		if c.must(response.Body.Close()); response.StatusCode >= http.StatusMultipleChoices {
			c.t.Fatalf("%s %s gave %s", method, path, response.Status)
		}
		return answer
	}
	c.Project = "test-" + rand.Text()
	c.projectID = keystone("POST", "/projects", fmt.Sprintf(`{"project": {"name": %q, "domain_id": "default"}}`, c.Project)).Project.ID
	for _, name := range []string{"admin", "member"} {
		user, role := keystone("GET", "/users?name="+name, "").Users[0], keystone("GET", "/roles?name="+name, "").Roles[0]
		keystone("PUT", "/projects/"+c.projectID+"/users/"+user.ID+"/roles/"+role.ID, "")
	}
}

// Nova sends a request as a user, with none of wattflow's code and past the Tap.
func (c *Cloud) Nova(user, method, path, body string) (answer Answer) {
	c.t.Helper()
	for range 2 {
		token, _ := c.own.Load(user)
		response := c.send(method, c.nova+"/v2.1"+path, fmt.Sprint(token), body)
		_ = json.NewDecoder(response.Body).Decode(&answer) // many answers are empty
		c.must(response.Body.Close())
		if answer.Status = response.StatusCode; answer.Status != http.StatusUnauthorized {
			break
		}
		c.own.Store(user, c.signIn(user, c.Project))
	}
	return answer
}

// Act posts an action to a server, and returns the status of the answer.
func (c *Cloud) Act(id, body string) int {
	return c.Nova("member", "POST", "/servers/"+id+"/action", body).Status
}

// AddFlavor gives the project a flavor until the test ends. Tests that overlap need different IDs.
// Its properties are JSON's key-value pairs.
func (c *Cloud) AddFlavor(id string, vcpus, memoryGB, diskGB int, properties ...string) {
	c.t.Helper()
	body := fmt.Sprintf(`{"flavor": {"id": %q, "name": %[1]q, "vcpus": %d, "ram": %d, "disk": %d, "os-flavor-access:is_public": false}}`,
		id, vcpus, memoryGB*1024, diskGB)
	if status := c.Nova("admin", "POST", "/flavors", body).Status; status != http.StatusOK {
		c.t.Fatalf("creating flavor %s gave %d", id, status)
	}
	c.t.Cleanup(func() { c.Nova("admin", "DELETE", "/flavors/"+id, "") })
	if status := c.Nova("admin", "POST", "/flavors/"+id+"/action", fmt.Sprintf(`{"addTenantAccess": {"tenant": %q}}`, c.projectID)).Status; status != http.StatusOK {
		c.t.Fatalf("granting flavor %s gave %d", id, status)
	}
	if len(properties) == 0 {
		return
	}
	if status := c.Nova("admin", "POST", "/flavors/"+id+"/os-extra_specs", `{"extra_specs": {`+strings.Join(properties, ",")+`}}`).Status; status != http.StatusOK {
		c.t.Fatalf("setting the properties of flavor %s gave %d", id, status)
	}
}

// AddServer runs a server that is not wattflow's until the test ends. Its metadata is JSON's key-value pairs.
func (c *Cloud) AddServer(name, flavor string, metadata ...string) (id string) {
	c.t.Helper()
	answer := c.Nova("member", "POST", "/servers", fmt.Sprintf(
		`{"server": {"name": %q, "flavorRef": %q, "imageRef": %q, "networks": "none", "metadata": {%s}}}`, name, flavor, Image, strings.Join(metadata, ",")))
	if id = answer.Server.ID; id == "" {
		c.t.Fatalf("creating server %s gave %d", name, answer.Status)
	}
	c.t.Cleanup(func() {
		c.own.Delete("admin") // a token that expired during the deletion could leave the server in ERROR
		c.Nova("admin", "DELETE", "/servers/"+id, "")
		c.Await(id, "")
	})
	c.Await(id, "ACTIVE")
	return id
}

// Server reads a server. One that is gone has no status.
func (c *Cloud) Server(id string) Server { return c.Nova("member", "GET", "/servers/"+id, "").Server }

// Servers lists the project's servers.
func (c *Cloud) Servers() []Server { return c.Nova("member", "GET", "/servers/detail", "").Servers }

// Await returns when a server has a status and no task.
func (c *Cloud) Await(id, status string) Server {
	c.t.Helper()
	for deadline := time.Now().Add(2 * longestWait * time.Second); ; c.Pause() {
		server := c.Server(id)
		if server.Status == status && server.Task == "" {
			return server
		}
		if time.Now().After(deadline) || server.Status == "" {
			c.t.Fatalf("waiting for %q, and the server is %+v", status, server)
		}
	}
}

// Pause is the time between two looks at the cloud.
func (c *Cloud) Pause() {
	if c.fake == nil {
		time.Sleep(2 * time.Second)
	}
}

// Actions returns what Nova has done to a server, in order, as words.
func (c *Cloud) Actions(id string) string {
	var actions []string
	for _, action := range slices.Backward(c.Nova("member", "GET", "/servers/"+id+"/os-instance-actions", "").InstanceActions) {
		actions = append(actions, action.Action)
	}
	return strings.Join(actions, " ")
}

// Inventory describes the project's servers with their actions, and each flavor
// that the project sees or that a call through the Tap has named.
func (c *Cloud) Inventory() string {
	var lines []string
	seen := c.Nova("member", "GET", "/flavors/detail", "").Flavors
	for _, flavor := range c.Nova("admin", "GET", "/flavors/detail?is_public=None", "").Flavors {
		if slices.ContainsFunc(seen, func(f Flavor) bool { return f.ID == flavor.ID }) || len(c.Calls("POST /v2.1/flavors ", flavor.ID)) > 0 {
			lines = append(lines, "flavor "+flavor.ID)
		}
	}
	for _, server := range c.Servers() {
		lines = append(lines, fmt.Sprintf("server %+v: %s", server, c.Actions(server.ID)))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// MustStayAsItIs fails the test if, at its end, anything has been left behind or touched.
func (c *Cloud) MustStayAsItIs() {
	before := c.Inventory()
	c.t.Cleanup(func() {
		if after := c.Inventory(); after != before {
			c.t.Errorf("the cloud had:\n%s\nand now has:\n%s", before, after)
		}
	})
}

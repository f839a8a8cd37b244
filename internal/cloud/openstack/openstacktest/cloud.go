// Package openstacktest gives tests an OpenStack on loopback: the real one that
// scripts/devcloud starts, or a small fake. The same contract tests hold both.
//
// Either has the users admin and member, the image tiny, and the flavors small,
// medium and large (1, 2 and 4 vCPUs, with 1 GB each). The quota is 20 vCPUs,
// and the one host has 16. Each test has a project of its own, so tests can overlap.
package openstacktest

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/testenv"
)

// folderVariable names the folder of a devcloud that is up.
const folderVariable = "WATTFLOW_TEST_DEVCLOUD"

// Cloud is a cloud for one test. The entries admin and member of its clouds.yaml
// go through a Tap; the entry direct is the member, without it.
type Cloud struct {
	*Tap
	Password   string
	CloudsYAML string
	Project    string

	t                 *testing.T
	fake              *fake
	folder, projectID string
	keystone, nova    string
	own               sync.Map // the tokens of the test itself, by user
}

// Fake starts the fake.
func Fake(t *testing.T) *Cloud {
	c := &Cloud{t: t, Password: "fake-cloud-password", Project: "demo", projectID: "demo"}
	c.fake = newFake(c.Password)
	server := httptest.NewServer(c.fake)
	t.Cleanup(server.Close)
	c.keystone, c.nova = server.URL, server.URL
	c.open(server.URL)
	return c
}

// Real returns the devcloud, and skips the test if there is none.
func Real(t *testing.T) *Cloud {
	c := &Cloud{t: t, folder: os.Getenv(folderVariable)}
	if c.folder == "" {
		t.Skipf("this needs real OpenStack services: run scripts/test-cloud, or set %s", folderVariable)
	}
	c.Password = c.setting("settings", "PASSWORD")
	port := c.number("settings", "BASE_PORT")
	service := func(offset int) string { return fmt.Sprint("http://127.0.0.1:", port+offset) }
	c.keystone, c.nova = service(0), service(1)
	c.moveToNewProject()
	c.open(c.keystone, c.nova, service(3), service(4))
	return c
}

// Best returns the devcloud if there is one, and else the fake.
func Best(t *testing.T) *Cloud {
	if os.Getenv(folderVariable) == "" {
		return Fake(t)
	}
	return Real(t)
}

// Each runs a test on the fake, and on the devcloud if there is one.
func Each(t *testing.T, test func(*testing.T, *Cloud)) {
	t.Run("fake", func(t *testing.T) { test(t, Fake(t)) })
	t.Run("devcloud", func(t *testing.T) { test(t, Real(t)) })
}

func (c *Cloud) open(services ...string) {
	c.Tap = newTap(c.t, services)
	text := "clouds:\n"
	for _, entry := range [][3]string{{"admin", "admin", c.AuthURL}, {"member", "member", c.AuthURL}, {"direct", "member", c.keystone + "/v3"}} {
		text += fmt.Sprintf(`  %s:
    auth: {username: %s, auth_url: %q, password: %q, project_name: %s, user_domain_name: Default, project_domain_name: Default}
`, entry[0], entry[1], entry[2], c.Password, c.Project)
	}
	c.CloudsYAML = filepath.Join(c.t.TempDir(), "clouds.yaml")
	c.must(os.WriteFile(c.CloudsYAML, []byte(text), 0o600))
}

// Use makes this cloud the only one that the test's process, and those that it starts, can find.
func (c *Cloud) Use() *Cloud {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OS_") {
			c.t.Setenv(name, "")
		}
	}
	c.t.Setenv("OS_CLIENT_CONFIG_FILE", c.CloudsYAML)
	return c
}

func (c *Cloud) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *Cloud) setting(file, key string) string {
	text, err := os.ReadFile(filepath.Join(c.folder, file))
	c.must(err)
	match := regexp.MustCompile(`(?m)^` + key + ` ?= ?(\S+)`).FindSubmatch(text)
	if match == nil {
		c.t.Fatalf("the devcloud's %s has no %s", file, key)
	}
	return string(match[1])
}

func (c *Cloud) number(file, key string) int {
	n, err := strconv.Atoi(c.setting(file, key))
	c.must(err)
	return n
}

// longestWait is the most that a test waits for a token to expire, or for Nova to confirm.
const longestWait = 300

// ExpireTokens returns when every token given so far has expired.
func (c *Cloud) ExpireTokens() {
	if c.fake != nil {
		c.fake.with(func() { clear(c.fake.tokens) })
		return
	}
	seconds := c.number("etc/keystone.conf", "expiration")
	if seconds > longestWait {
		c.t.Skip("this needs a devcloud with a short DEVCLOUD_TOKEN_SECONDS")
	}
	time.Sleep(time.Until(c.lastToken().Add(time.Duration(seconds+2) * time.Second)))
}

// AutoConfirm returns when the cloud has confirmed a server's resize by itself.
func (c *Cloud) AutoConfirm(id string) {
	if c.fake == nil {
		if window := c.number("etc/nova.conf", "resize_confirm_window"); window == 0 || window > longestWait {
			c.t.Skip("this needs a devcloud with a short DEVCLOUD_CONFIRM_WINDOW")
		}
	}
	c.Await(id, "VERIFY_RESIZE")
	if c.fake != nil {
		c.fake.with(func() { c.fake.confirm(c.fake.servers[id]) })
	}
	c.Await(id, "ACTIVE")
}

// RestartAPI kills the devcloud's nova-api, and returns when it is back. No other test may be running.
// It stays away for longer than a workflow's slowest poll.
func (c *Cloud) RestartAPI() {
	output, err := exec.Command(filepath.Join(testenv.Root(), "scripts", "devcloud"), "restart-api", c.folder, "15").CombinedOutput()
	if err != nil {
		c.t.Fatalf("restarting nova-api: %v: %s", err, output)
	}
}

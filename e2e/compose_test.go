package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/testenv"
)

type composeService struct {
	Image, Restart     string
	Build, Healthcheck any
	Command            []string
	Ports              []struct {
		HostIP    string `json:"host_ip"`
		Published string
	}
}

type composeFile struct {
	Services map[string]composeService
	Configs  map[string]struct{ Content string }
}

// composeKeys are what a user must choose.
var composeKeys = []string{"WATTFLOW_S3_KEY=a-key", "WATTFLOW_S3_SECRET=a-secret", "WATTFLOW_POSTGRES_PASSWORD=a-password"}

// compose starts a command of Docker Compose that needs no engine.
func compose(tb testing.TB, keys []string, args ...string) *process {
	tb.Helper()
	s, file := newSite(tb), filepath.Join(testenv.Root(), "docker-compose.yml")
	s.env = keys
	_, err := os.Stat(file) // or Go's test cache would miss an edit
	s.must(err)
	return s.launch(testenv.Program(s, "docker-compose"), append([]string{"-f", file, "--env-file", os.DevNull}, args...)...)
}

func readCompose(s *site) (file composeFile) {
	s.Helper()
	s.must(json.Unmarshal([]byte(compose(s.TB, composeKeys, "config", "--format", "json").wait(0).stdout.String()), &file))
	return file
}

func TestComposeHasNoDefaultKeys(t *testing.T) {
	t.Parallel()
	for i, key := range composeKeys {
		name, _, _ := strings.Cut(key, "=")
		compose(t, slices.Delete(slices.Clone(composeKeys), i, i+1), "config").wait(1).says(name + " is missing")
	}
}

func TestComposeFile(t *testing.T) {
	t.Parallel()
	services := readCompose(newSite(t)).Services
	equal(t, "services", len(services), 8)
	for name, service := range services {
		if _, tag, _ := strings.Cut(service.Image, ":"); service.Build == nil && !strings.Contains(tag, ".") {
			t.Errorf("the image of %s is not pinned: %s", name, service.Image)
		}
		if service.Restart == "unless-stopped" && service.Healthcheck == nil {
			t.Errorf("%s has no health check", name)
		}
		for _, port := range service.Ports {
			equal(t, "the address that "+name+" publishes on", port.HostIP, "127.0.0.1")
		}
	}
}

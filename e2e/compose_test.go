package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/testenv"
)

type composeService struct {
	Image, Restart     string
	Build, Healthcheck any
	Ports              []struct {
		HostIP    string `json:"host_ip"`
		Published string
	}
}

// compose runs a command of Docker Compose that needs no engine.
func compose(s *site, args ...string) *process {
	s.Helper()
	file := filepath.Join(testenv.Root(), "docker-compose.yml")
	return s.launch(testenv.Program(s, "docker-compose"), append([]string{"-f", file}, args...)...).wait(0)
}

func composeServices(s *site) map[string]composeService {
	s.Helper()
	var file struct{ Services map[string]composeService }
	s.must(json.Unmarshal([]byte(compose(s, "config", "--format", "json").stdout.String()), &file))
	return file.Services
}

func TestComposeFile(t *testing.T) {
	t.Parallel()
	services := composeServices(newSite(t))
	equal(t, "services", len(services), 7)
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

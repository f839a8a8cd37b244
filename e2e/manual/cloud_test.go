//go:build unix

package manual

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/cloud/openstack/openstacktest"
)

func TestCloudManual(t *testing.T) {
	t.Parallel()
	cloud, r := openstacktest.Best(t), NewReader(t, cloudPage)
	credentials, err := os.ReadFile(cloud.CloudsYAML)
	r.must(err)
	adminAs := func(name string) string { return strings.Replace(string(credentials), "  admin:", "  "+name+":", 1) }
	r.write("clouds.yaml", adminAs("mycloud"))
	server := cloud.AddServer("db-1", "small")
	// The other tests need room on the same host.
	r.Replace("--memory-gb 16", "--memory-gb 3")
	r.Added["run examples/rightsize.yaml"] = sets("sweep={}", "params.phases=[{name: solve, need: {vcpus: 3, memory_gb: 3}, work_s: 9000}]",
		"params.max_size={vcpus: 4, memory_gb: 4}", "params.start_size={vcpus: 1, memory_gb: 1}", "params.min_size={vcpus: 1, memory_gb: 1}", "params.probes=1")

	r.StandIns = map[string]func(context.Context, []string) error{
		// The test's cloud is up already, under the entry that the script would write.
		"scripts/devcloud": func(_ context.Context, args []string) error {
			if args[1] != "up" {
				return nil
			}
			folder, err := filepath.Rel(r.dir, args[2])
			r.write(filepath.Join(folder, "clouds.yaml"), adminAs("devcloud-admin"))
			return err
		},
	}
	r.Follow()

	if vcpus, left := cloud.Server(server).Flavor.VCPUs, len(cloud.Servers()); vcpus != 4 || left != 1 {
		t.Errorf("db-1 has %d vCPUs, and %d servers are left; want 4 and 1", vcpus, left)
	}
}

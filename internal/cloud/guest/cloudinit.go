package guest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/internal/cloud"
)

// The worker is a service, since a resize restarts the guest and cloud-init runs only once.
const userData = `#cloud-config
write_files:
  - path: /etc/systemd/system/wattflow-worker.service
    content: |
      [Unit]
      Description=wattflow worker
      Wants=network-online.target
      After=network-online.target
      [Service]
      StateDirectory=wattflow
      Environment=WATTFLOW_HOME=/var/lib/wattflow TMPDIR=/var/tmp
      EnvironmentFile=-/etc/wattflow/worker.env
      ExecStart=%s
      Restart=always
      RestartSec=5
      [Install]
      WantedBy=multi-user.target
runcmd:
  - [systemctl, daemon-reload]
  - [systemctl, enable, --now, --no-block, wattflow-worker.service]
`

// systemdEscapes keeps systemd from expanding anything in a word.
var systemdEscapes = strings.NewReplacer("%", "%%", "$", "$$")

// UserData returns the cloud-init document that starts a server's worker on a
// task queue. It holds no credential: the image has those in /etc/wattflow/worker.env.
func UserData(g cloud.Guest, namespace, queue string) string {
	words := []string{g.Program, "--allow-commands", "--namespace=" + namespace, "--task-queue=" + queue}
	if g.Address != "" {
		words = append(words, "--address="+g.Address)
	}
	if g.Store != "" {
		words = append(words, "--store="+g.Store)
	}
	for i, word := range words {
		words[i] = strconv.Quote(systemdEscapes.Replace(word))
	}
	return fmt.Sprintf(userData, strings.Join(words, " "))
}

package slurmtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/testenv"
)

// Programs lets other processes reach the fake until the test ends. It returns their
// PATH, which begins with a squeue, a scontrol and a sacct, and their SLURM_CONF.
func (c *Cluster) Programs(tb testing.TB) (path, conf string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var command slurm.Command
		if err := json.NewDecoder(r.Body).Decode(&command); err != nil {
			return // the program was killed
		}
		if out, err := c.runAs(r.Context(), os.Getuid(), command); err == nil {
			_ = json.NewEncoder(w).Encode(out)
		}
	}))
	tb.Cleanup(server.Close)
	folder, program := tb.TempDir(), testenv.Built(tb, "internal/slurm/slurmtest/fakeslurm")
	conf = filepath.Join(folder, "slurm.conf")
	if err := os.WriteFile(conf, []byte(server.URL), 0o600); err != nil {
		tb.Fatal(err)
	}
	for _, name := range []string{"squeue", "scontrol", "sacct"} {
		if err := os.Symlink(program, filepath.Join(folder, name+filepath.Ext(program))); err != nil {
			tb.Fatal(err)
		}
	}
	return folder + string(os.PathListSeparator) + os.Getenv("PATH"), conf
}

// Fakeslurm stands in for squeue, scontrol or sacct, whichever it is named. It hands
// its command to the test's fake cluster, whose address is in the file SLURM_CONF.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// output mirrors slurm.Output, as forward's request does slurm.Command, so that this program links in a moment.
type output struct {
	Stdout, Stderr string
	ExitCode       int
}

func main() {
	out, err := forward()
	if err != nil {
		out = output{Stderr: err.Error() + "\n", ExitCode: 1}
	}
	fmt.Fprint(os.Stdout, out.Stdout)
	fmt.Fprint(os.Stderr, out.Stderr)
	os.Exit(out.ExitCode)
}

func forward() (out output, err error) {
	address, err := os.ReadFile(os.Getenv("SLURM_CONF"))
	if err != nil {
		return out, err
	}
	stdin, err := io.ReadAll(os.Stdin)
	if err != nil {
		return out, err
	}
	program := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	request, err := json.Marshal(map[string]any{"Program": program, "Args": os.Args[1:], "Env": os.Environ(), "Stdin": string(stdin)})
	if err != nil {
		return out, err
	}
	reply, err := http.Post(string(address), "application/json", bytes.NewReader(request))
	if err != nil {
		return out, err
	}
	defer reply.Body.Close()
	err = json.NewDecoder(reply.Body).Decode(&out)
	return out, err
}

package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/results"
)

// quickSpec has all four stages, with a network that trains in a moment.
const quickSpec = `name: quick
study: solar
inputs:
  solar: {generate: {days: 10, step: 1h}}
  tasks: {generate: {per_day: 40, work_s: 900}}
policies: [reactive, predictive, forward]
seeds: 2
params:
  forecast: {model: deepar-paper, hidden: 8, batch_size: 8, batches: 20, samples: 10}
`

// trainingSpec trains for a second or two.
const trainingSpec = `name: training
study: solar
inputs:
  solar: {generate: {days: 10, step: 30m}}
  tasks: {generate: {per_day: 200}}
policies: [reactive, forward]
params:
  forecast: {model: deepar-paper, batches: 100, samples: 20}
`

// gatedSpec has a second seed that cannot finish until the test creates a file.
// The path of that file is its last line's option.
const gatedSpec = `name: gated
study: solar
inputs:
  solar: {generate: {days: 10, step: 1h}}
  tasks: {generate: {per_day: 10}}
seeds: 2
params:
  forecast: {model: empirical}
policies:
  - reactive
  - name: gated
    command: [python3, gated.py]
    timeout: 1h
    options:
      gate: `

const gatedPolicy = `import json, os, sys, time
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        gate = message["options"]["gate"]
        if message["seed"] == 2:
            open(gate + ".reached", "w").close()
            while not os.path.exists(gate):
                time.sleep(0.02)
        print(json.dumps({"protocol": 1}))
    elif message["type"] == "start":
        print(json.dumps({"starts_early": False}))
    else:
        print(json.dumps({"admit": True}))
`

// writeGated writes gated.yaml, whose run stands still until openGate.
func (s *site) writeGated() {
	s.Helper()
	needPython(s)
	s.write("gated.py", gatedPolicy)
	s.write("gated.yaml", gatedSpec+"'"+s.path("gate")+"'\n")
	s.env = append(s.env, "WATTFLOW_ALLOW_COMMANDS=true", "WATTFLOW_THREADS=2")
}

func (s *site) awaitGate() {
	s.Helper()
	eventually(s, "the gated trial", func() bool { return os.Remove(s.path("gate.reached")) == nil })
}

func (s *site) openGate() { s.write("gate", "") }

func (s *site) stored(folder string) []string {
	s.Helper()
	paths, err := filepath.Glob(filepath.Join(s.home, "store", folder, "*"))
	s.must(err)
	return paths
}

func (s *site) checkpointedSince(when time.Time) bool {
	return slices.ContainsFunc(s.stored("checkpoints"), func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.ModTime().After(when)
	})
}

// sameTables checks that two results folders have the same bytes in every table but timings.
func sameTables(s *site, a, b string) {
	s.Helper()
	manifest, err := results.ReadManifest(a)
	s.must(err)
	for _, table := range manifest.Tables {
		first, err := os.ReadFile(filepath.Join(a, table.File))
		s.must(err)
		second, err := os.ReadFile(filepath.Join(b, table.File))
		s.must(err)
		if table.Name != "timings" && !bytes.Equal(first, second) {
			s.Errorf("%s differs between %s and %s", table.File, a, b)
		}
	}
}

// column returns a column of a results folder's table, as text.
func column(s *site, folder, table, name string) (cells []string) {
	s.Helper()
	manifest, err := results.ReadManifest(folder)
	s.must(err)
	described, _ := manifest.Table(table)
	s.must(results.ReadRows(folder, described, func(row results.Row) error {
		cells = append(cells, row.Text(name))
		return nil
	}))
	return cells
}

// smallTrials take about a millisecond each, for each of four policies.
const smallTrials = `name: small
study: solar
inputs:
  solar: builtin:greensboro
  tasks: {generate: {per_day: 1000}}
policies: [reactive, predictive, forward, lazy]
params:
  forecast: {model: empirical}
detail: none
`

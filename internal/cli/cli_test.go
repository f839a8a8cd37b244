package cli

import (
	"os"
	"strings"
	"testing"
)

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

func TestMistakesAreNamedWithNoServer(t *testing.T) {
	s := newUser(t)
	s.write("quick.yaml", quickSpec)
	s.write("typos.yaml", strings.NewReplacer("predictive", "predictiv", "seeds: 2", "seeds: 2.7", "hidden", "hiden").Replace(quickSpec))
	s.write("bad.csv", "timestamp,power_w\n2025-06-01T00:00:00Z,1\n2025-06-01T01:00:00Z,lots\n")
	s.write("mine/notes.txt", "keep me")
	s.run(2, "run", "typos.yaml").says(`line 6: .*did you mean "predictive"`, `line 7: .*whole number`, `line 9: .*did you mean "hidden"`)
	s.run(2, "run", "quick.yaml", "--set", "inputs.solar=bad.csv").says(`bad\.csv.*3.*lots`)
	s.run(2, "run", "quick.yaml", "--set", "inputs.solar=bat.csv").says(`did you mean "bad.csv"`)
	s.run(2, "run", "quick.yaml", "--set", "seeds=10000000").says("limit is ten million")
	s.run(2, "run", "quick.yaml", "--out", "mine").says("holds other files")
	s.run(2, "run", "quick.yaml", "--set", "policies=[{name: mine, command: [echo]}]").says("--allow-commands")
	s.run(2, "run", "quick.yaml", "--thread", "2").says("unknown flag")
	s.run(2, "run", "quick.yaml", "--threads=-1").says("at least 1")
	s.run(2, "run").says("a spec file")
	s.run(2, "rnu").says("unknown command")
	s.run(2, "init", "sloar").says(`did you mean "solar"`)
	s.run(2, "status", "nothing").says("no experiment")
	s.run(2, "run", "absent.yaml", "--json").says(`"status":"invalid"`)
	notes, err := os.ReadFile("mine/notes.txt")
	s.must(err)
	equal(t, "the user's file", string(notes), "keep me")
}

func TestCommandsThatOnlyPrint(t *testing.T) {
	s := newUser(t)
	s.run(0, "--version").says(`go1\.\d+`)
	s.run(0, "completion", "bash").says("__start_starter")
	s.run(0, "__complete", "init", "so").says("solar")
	s.run(0, "studies").says(`params\.forward_window .*default: 8h`, `params\.node\.max_w .*in W`, "solar_utilisation")
	s.run(0, "schema").says(`"forward_window"`)
	s.write("solar.yaml", s.run(0, "init", "solar").stdout.String())
	s.run(0, "validate", "solar.yaml").says(`valid: \d+ trials`, `train +[1-9]`)
}

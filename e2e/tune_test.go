//go:build unix

package e2e

import (
	"slices"
	"testing"
)

const tuningSpec = `name: tuning
study: solar
inputs:
  solar: {generate: {days: 10, step: 1h}}
  tasks: {generate: {per_day: 10}}
seeds: 2
params:
  forecast: {model: empirical}
policies: [reactive, forward]
tune:
  policy: forward
  budget: 8
  space:
    params.quantile: {from: 0.05, to: 0.95}
`

// tunedProgram admits the tasks that are shorter than an option. It counts its starts in a file, and
// the seventh waits at the gate.
const tunedProgram = `import json, os, sys, time
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        options = message["options"]
        gate = options["gate"]
        with open(gate + ".starts", "a") as starts:
            starts.write(".")
        if os.path.getsize(gate + ".starts") >= 7 and not os.path.exists(gate):
            open(gate + ".reached", "w").close()
            while not os.path.exists(gate):
                time.sleep(0.02)
        print(json.dumps({"protocol": 1}))
    elif message["type"] == "start":
        print(json.dumps({"starts_early": False}))
    else:
        print(json.dumps({"admit": message["data"]["task"]["work_s"] < options["longest"]}))
`

// writeTunedProgram returns the command that tunes it.
func (s *site) writeTunedProgram() func(more ...string) []string {
	needPython(s)
	s.env = append(s.env, "WATTFLOW_ALLOW_COMMANDS=true")
	s.write("tuning.yaml", tuningSpec)
	s.write("mine.py", tunedProgram)
	return func(more ...string) []string {
		return append([]string{
			"run", "tuning.yaml", "--json", "--set", "tune.policy=mine",
			"--set", "policies=[reactive, {name: mine, command: [python3, mine.py], timeout: 1h, options: {gate: '" + s.path("gate") + "'}}]",
			"--set", "tune.space={policies.mine.options.longest: {from: 10.0, to: 20000, log: true}}",
		}, more...)
	}
}

func TestACancelledTuningResumesToTheSameTables(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	run := s.writeTunedProgram()
	cancelled := s.start(run("--threads", "1")...)
	s.awaitGate()
	equal(t, "the status", s.run(0, "cancel", "tuning", "--json").outcome().Status, "cancelled")
	cancelled.wait(1)
	s.openGate()
	resumed := s.run(0, "resume", "tuning", "--json").outcome()
	sameTables(s, resumed.Out, s.run(0, run("--out", "fresh", "--fresh")...).outcome().Out)
}

func TestTuningAProgramSurvivesAKillAndGoesOn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	run := s.writeTunedProgram()
	killed := s.start(run("--threads", "1")...)
	s.awaitGate()
	killed.await("tuning: 4/8 points")
	killed.kill()
	s.run(0, "status", "tuning").says("interrupted", "4/8 points, best solar_utilisation")
	s.run(0, "results", "tuning", "--out", "part")
	equal(t, "points of the unfinished run", len(column(s, s.path("part"), "tuning", "point")), 4)

	s.openGate()
	s.run(0, "prune", "--all")
	short := s.run(0, "resume", "tuning", "--json").outcome()
	before := len(s.read("gate.starts"))
	long := s.run(0, run("--set", "tune.budget=12", "--out", "long", "--threads", "2")...).says("going on from the earlier search's 8 points").outcome()
	equal(t, "starts for 2 checks, 4 more points and the comparison", len(s.read("gate.starts"))-before, 7)
	if first, second := column(s, short.Out, "tuning", "mine_longest"), column(s, long.Out, "tuning", "mine_longest"); !slices.Equal(first, second[:8]) {
		t.Errorf("the points were %v, and then %v", first, second)
	}
	s.run(0, run("--set", "tune.budget=12", "--out", "fresh", "--threads", "3", "--fresh")...)
	sameTables(s, long.Out, s.path("fresh"))
}

func TestADetachedTuningIsWatchedAndItsTrialsOutlastAPrune(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("tuning.yaml", tuningSpec)
	s.run(0, "validate", "tuning.yaml").says("up to 8 points for solar_utilisation", "on seed 1; the policies then meet on seed 2")
	address, _ := s.serve()
	first := s.run(0, "run", "tuning.yaml", "--detach", "--json").outcome()
	s.run(0, "watch", "tuning").says("8/8 points")
	if *record != "" {
		s.saveHistories(address, *record)
	}
	s.run(0, "run", "tuning.yaml", "--set", "tune.budget=12").says(`- \{name: forward, params: \{quantile: 0\.\d+\}\}`)
	s.run(0, "prune", first.ID)
	longest := s.run(0, "run", "tuning.yaml", "--set", "tune.budget=16", "--json").outcome()
	if scheduled := longest.Stages["schedule"]; scheduled.Cached < 13 || scheduled.Computed > 5 {
		t.Errorf("four more points gave %s", longest.counts())
	}
}

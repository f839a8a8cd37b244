package e2e

import (
	"encoding/json"
	"os"
	"testing"
)

const sharedSpec = `name: shared
study: solar
inputs:
  solar: {generate: {days: 10, step: 1h}}
  tasks: {generate: {per_day: 20}}
seeds: 3
params:
  forecast: {model: empirical}
policies:
  - reactive
  - {name: mine, command: [python3, code/mine.py], files: [answer.json]}
`

// sharedPolicy admits no task where the machine has a certain variable.
const sharedPolicy = `import json, os, sys
answer = json.load(open("answer.json"))
for line in sys.stdin:
    greeting = json.loads(line)["type"]
    refuses = {"admit": False} if "REFUSE" in os.environ else answer
    print(json.dumps({"hello": {"protocol": 1}, "start": {"starts_early": False}}.get(greeting, refuses)), flush=True)
`

func TestABundleGivesTheSameTablesElsewhereOrSaysWhatChanged(t *testing.T) {
	t.Parallel()
	author, colleague := newSite(t), newSite(t)
	needPython(author)
	author.write("shared.yaml", sharedSpec)
	author.write("code/mine.py", sharedPolicy)
	author.write("answer.json", `{"admit": true}`)
	id := author.run(0, "run", "shared.yaml", "--allow-commands", "--json").outcome().ID
	author.write("answer.json", "edited after the run")
	author.run(0, "bundle", "shared", "--out", colleague.path("shared.zip")).says("2 file", "needs python3 on the PATH")
	author.run(2, "bundle", "shared", "--out", "shared.yaml").says("ends in .zip")
	author.run(0, "compare", id, "results/shared").says("specs, inputs, builds and tables are the same")
	author.run(2, "compare", id, "code").says("code is not a results folder")
	author.must(os.RemoveAll(author.dir))

	colleague.run(2, "run", "shared.zip").says("--allow-commands")
	again := colleague.run(0, "run", "shared.zip", "--allow-commands", "--json").says(`reproduced: every table has the same rows as the bundle's\n`, `"reproduced":true`)
	equal(t, "the ID", again.outcome().ID, id)

	colleague.env = append(colleague.env, "REFUSE=1")
	colleague.run(0, "run", "shared.zip", "--allow-commands").says("not reproduced: .*trials", "starter compare shared.zip results/shared")
	colleague.run(0, "compare", "shared.zip", "results/shared").says(`solar_utilisation +mine .* 3 +worse`, "No metric changed for reactive")

	var comparison struct {
		Spec    []struct{ Key, A, B string }
		Changes []struct{ Pairs int }
	}
	colleague.run(0, "run", "shared.zip", "--allow-commands", "--set", "seeds=2", "--out", "fewer")
	colleague.must(json.Unmarshal([]byte(colleague.run(0, "compare", "shared.zip", "fewer", "--json").stdout.String()), &comparison))
	equal(t, "what differs", comparison.Spec[0].Key, "seeds")
	equal(t, "pairs", comparison.Changes[0].Pairs, 2)
}

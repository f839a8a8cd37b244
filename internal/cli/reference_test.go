package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/cli.md")

const cliIntroduction = `# The command line

This page is generated from the starter's own help. Progress and messages go to standard error. A setting such as ` + "`--task-queue`" + ` is also
` + "`WATTFLOW_TASK_QUEUE`, and `task-queue:` in the [state folder](durability.md#the-state-folder)'s `config.yaml`" + `.

Every command with a SPEC takes ` + "`--set` and `--files`" + `, which [the spec's page](spec.md) explains. Every one but
` + "`init` and `schema` takes `--json`" + `, and then prints one object on standard output. That of a command on an experiment has these fields:

| Field | Holds |
|---|---|
| id, name, study, submitted | the experiment |
| status | completed, failed, cancelled, running, interrupted, or unknown (the server has no run of it); invalid, with exit code 2 |
| out | the results folder |
| trials, failed, infeasible | all trials; those that are not ok; and the infeasible among those |
| stages | for train, forecast, schedule and evaluate: the counts of distinct stages, computed and cached |
| stored | whether the result was there already |
| silences | while it runs, a line for each solver or program that has long owed an answer |
| error, url | the cause of a failure; the page in the Web UI |
`

const workerSection = `
## worker

It computes stages for a Temporal server, by default 127.0.0.1:7233. It takes the starter's global flags but ` + "`--port`, `--ui-port` and `--ui-url`" + `, and
also ` + "`--listen HOST:PORT`" + `, for [its health and metrics](cluster.md#the-worker).
`

var (
	subcommands = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	helpNoise   = regexp.MustCompile(`(?s)\n*Global Flags:.*|\n*Use "starter.*|(?m:^) +(-h, --help|--json|--files folder|--set key=value +override)[^\n]*\n?`)
	usage       = regexp.MustCompile(`Usage:\n(?:  .* \[flags\]\n(  .* \[command\])|(  .*?)(?: \[flags\])?)\n`)
)

func describeCommand(s user, page *strings.Builder, path ...string) {
	help := s.run(0, append(path, "--help")...).stdout.String()
	text := usage.ReplaceAllString(helpNoise.ReplaceAllString(help, ""), "$1$2\n")
	text = strings.TrimSuffix(strings.TrimSpace(text), "\n\nFlags:")
	if len(path) > 0 && subcommands.MatchString(help) {
		text, _, _ = strings.Cut(text, "\n") // each of its commands has a section
	}
	fmt.Fprintf(page, "\n## %s\n\n```text\n%s\n```\n", strings.Join(append([]string{"starter"}, path...), " "), text)
	if listed := subcommands.FindStringSubmatch(help); listed != nil {
		for line := range strings.Lines(listed[1]) {
			if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
				describeCommand(s, page, append(path[:len(path):len(path)], name)...)
			}
		}
	}
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	s, path := newUser(t), filepath.Join(testenv.Root(), "docs", "cli.md")
	var page strings.Builder
	page.WriteString(cliIntroduction)
	describeCommand(s, &page)
	page.WriteString(workerSection)
	if *update {
		s.must(os.WriteFile(path, []byte(page.String()), 0o644))
	}
	if written, err := os.ReadFile(path); string(written) != page.String() {
		t.Errorf("docs/cli.md is out of date (%v); run this test with -update", err)
	}
}

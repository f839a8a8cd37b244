// Command papers reproduces the five papers: it runs the specs in examples/papers through
// the starter, and rewrites the tables of docs/papers.md from their results. From the
// repository's root:
//
//	go run ./bench/papers
//
// The starter takes its settings from the WATTFLOW_* variables, as usual, so a second run
// reuses the first one's stages.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

type options struct {
	starter, out, page string
	threads            int
}

func main() {
	var o options
	flag.StringVar(&o.starter, "starter", "", "the starter to use (default: go run ./starter)")
	flag.StringVar(&o.out, "out", filepath.Join("results", "papers"), "folder of the results folders")
	flag.StringVar(&o.page, "page", filepath.Join("docs", "papers.md"), "page whose tables are rewritten")
	flag.IntVar(&o.threads, "threads", 0, "the most threads to compute on (default: all cores)")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 || o.threads < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := reproduce(o); err != nil {
		log.Fatal(err)
	}
}

func reproduce(o options) error {
	page, err := os.ReadFile(o.page)
	if err != nil {
		return fmt.Errorf("%w; run this from the repository's root", err)
	}
	found := map[string]trials{}
	for _, e := range experiments {
		if e.needsSolver && !haveSolver() {
			log.Printf("leaving out %s: neither highs nor cbc is on PATH", e.name)
			continue
		}
		if found[e.name], err = e.run(o); err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
	}
	text, err := rewrite(string(page), blocks(found))
	if err != nil {
		return fmt.Errorf("%s: %w", o.page, err)
	}
	if err := os.WriteFile(o.page, []byte(text), 0o666); err != nil {
		return err
	}
	log.Printf("wrote %s; the reports are under %s", o.page, o.out)
	return nil
}

// An experiment is a spec in examples/papers, with some of its keys replaced.
type experiment struct {
	name, spec  string
	sets        []string
	needsSolver bool
}

var experiments = []experiment{
	{name: "forecast", spec: "forecast.yaml"},
	{name: "solar", spec: "solar.yaml"},
	{name: "dag", spec: "dag.yaml"},
	{name: "rightsize", spec: "rightsize.yaml"},
	{name: "placement", spec: "placement.yaml"},
	{name: "placement-milp", spec: "placement.yaml", needsSolver: true,
		sets: []string{"policies=[best-fit, milp, search]", "sweep.params.energy_price=[0.09, 0.45]", "seeds=3"}},
	{name: "grid", spec: "grid.yaml"},
}

func (e experiment) path() string { return filepath.Join("examples", "papers", e.spec) }

func (e experiment) run(o options) (trials, error) {
	folder := filepath.Join(o.out, e.name)
	args := []string{"run", e.path(), "--out", folder}
	for _, set := range e.sets {
		args = append(args, "--set", set)
	}
	if o.threads > 0 {
		args = append(args, "--threads", strconv.Itoa(o.threads))
	}
	cmd := exec.Command(o.starter, args...)
	if o.starter == "" {
		// Go caches the program that it runs, so only the first spec waits for it.
		cmd = exec.Command("go", append([]string{"run", "./starter"}, args...)...)
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return readTrials(folder)
}

func haveSolver() bool {
	for _, name := range []string{"highs", "cbc"} {
		if _, err := exec.LookPath(name); err == nil {
			return true
		}
	}
	return false
}

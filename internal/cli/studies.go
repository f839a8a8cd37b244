package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study"
)

type studyListing struct {
	Name     string              `json:"name"`
	Summary  string              `json:"summary"`
	Policies []study.PolicyInfo  `json:"policies"`
	Inputs   []param.Description `json:"inputs"`
	Params   []param.Description `json:"params"`
	Metrics  []study.Column      `json:"metrics"`
	Tables   []study.Schema      `json:"tables"`
}

func studiesCommand(a *app) *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:       "studies [STUDY]",
		Short:     "List the studies with their policies, parameters and metrics",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: studies.All.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			listed := studies.All
			if len(args) == 1 {
				s, err := findStudy(args[0])
				if err != nil {
					return err
				}
				listed = study.Registry{s}
			}
			var listings []studyListing
			for _, s := range listed {
				listings = append(listings, studyListing{
					s.Name, s.Summary, s.Policies, param.Describe("inputs", s.Inputs), param.Describe("params", s.Params), s.Metrics, s.Tables,
				})
			}
			if a.json {
				return a.printJSON(map[string]any{"studies": listings})
			}
			for _, listing := range listings {
				if err := a.printListing(listing, len(args) == 1); err != nil {
					return err
				}
			}
			if len(args) == 0 {
				fmt.Fprintln(a.Stdout, "`starter studies STUDY` adds the options of each input, and the detail tables.")
			}
			return nil
		},
	})
}

func (a *app) printListing(l studyListing, full bool) error {
	rows := [][]string{{l.Name + ": " + l.Summary}, {"  Policies"}}
	for _, policy := range l.Policies {
		rows = append(rows, []string{"    " + policy.Name, policy.Summary})
	}
	rows = append(rows, []string{"  Inputs"})
	for _, input := range l.Inputs {
		if full || strings.Count(input.Key, ".") == 1 {
			rows = append(rows, parameterRow(input))
		}
	}
	rows = append(rows, []string{"  Parameters"})
	for _, parameter := range l.Params {
		rows = append(rows, parameterRow(parameter))
	}
	tables := []study.Schema{{Name: "Metrics", Columns: l.Metrics}}
	if full {
		for _, table := range l.Tables {
			tables = append(tables, study.Schema{Name: "Table " + table.Name + ": " + table.Doc, Columns: table.Columns})
		}
	}
	for _, table := range tables {
		rows = append(rows, []string{"  " + table.Name})
		for _, column := range table.Columns {
			rows = append(rows, []string{"    " + column.Name, column.Doc})
		}
	}
	return a.printTable(append(rows, nil))
}

func parameterRow(p param.Description) []string {
	var facts []string
	if strings.Contains(p.Type, "|") {
		facts = append(facts, p.Type)
	}
	if p.Unit != "" {
		facts = append(facts, "in "+p.Unit)
	}
	if p.Default == "required" {
		facts = append(facts, p.Default)
	} else if p.Default != "" {
		facts = append(facts, "default: "+p.Default)
	}
	if len(facts) > 0 {
		p.Doc += " (" + strings.Join(facts, "; ") + ")"
	}
	return []string{"    " + p.Key, p.Doc}
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/studies"
)

func schemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a spec, for editors",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := config.Schema(studies.All, feeds.Schemas)
			if err == nil {
				_, err = fmt.Fprintf(a.Stdout, "%s\n", schema)
			}
			return err
		},
	}
}

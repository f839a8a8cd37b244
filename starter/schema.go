package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/study/all"
)

func schemaCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a spec, for editors",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := config.Schema(all.Studies)
			if err == nil {
				_, err = fmt.Printf("%s\n", schema)
			}
			return err
		},
	}
}

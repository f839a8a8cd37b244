package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/study/all"
)

func initCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use:       "init STUDY",
		Short:     "Print a commented spec that runs as it is",
		Args:      oneArgument("one of " + strings.Join(all.Studies.Names(), ", ")),
		ValidArgs: all.Studies.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			s, err := findStudy(args[0])
			if err == nil {
				_, err = fmt.Print(s.Example)
			}
			return err
		},
	}
}

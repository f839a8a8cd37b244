package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/studies"
)

func initCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:       "init STUDY",
		Short:     "Print a commented spec that runs as it is",
		Args:      oneArgument("one of " + strings.Join(studies.All.Names(), ", ")),
		ValidArgs: studies.All.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			s, err := findStudy(args[0])
			if err == nil {
				_, err = fmt.Fprint(a.Stdout, s.Example)
			}
			return err
		},
	}
}

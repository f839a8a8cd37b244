package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
)

func serveCommand(a *app) *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "serve",
		Short: "Keep the embedded Temporal, its Web UI and a worker up",
		Long: `Keep the embedded Temporal server, its Web UI and a worker up, until Ctrl-C.

It carries detached and interrupted experiments. The server listens on loopback, and lets in
only those who can read the state folder.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			l, err := a.openLab(command)
			if err != nil {
				return err
			}
			if l.Settings.Address != "" {
				return lab.Wrong(errors.New("serve runs the embedded server, and an address is set; use `worker` with another server"))
			}
			err = l.Work(command.Context(), func(link *lab.Link) {
				a.console.Say("Temporal: %s\nWeb UI: %s\nstore: %s", link.Endpoint.Address, link.UI(), l.Settings.Store)
				if a.json {
					_ = a.printJSON(map[string]string{"address": link.Endpoint.Address, "ui": link.UI()}) // serving goes on
				}
			})
			if command.Context().Err() != nil {
				return nil // being stopped is how a server ends
			}
			return err
		},
	})
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/cli/console"
	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/workflows"
)

func resizeCommand(a *app) *cobra.Command {
	var request workflows.ResizeRequest
	command := &cobra.Command{
		Use:   "resize SERVER",
		Short: "Resize one OpenStack server; this restarts its guest",
		Long: `Resize an OpenStack server, given by name or ID. This restarts its guest.

It finds or creates the flavor, resizes, checks the server and confirms. Credentials come from
the worker's clouds.yaml or OS_* variables. Ctrl-C reverts the resize. After a crash, the same
command continues it.

The server keeps its flavor's properties and the size of its disks. If no flavor allows that,
and none may be created, the resize is refused.`,
		Example: "  starter resize db-1 --vcpus 4 --memory-gb 16 --cloud mycloud",
		Args:    oneArgument("a server's name or ID"),
		RunE: func(command *cobra.Command, args []string) error {
			request.Server = args[0]
			if err := checkResize(request, command.Flags().Changed); err != nil {
				return lab.Wrong(err)
			}
			l, err := a.openLab(command)
			if err != nil {
				return err
			}
			resize, err := l.Resize(command.Context(), request)
			if err != nil {
				return err
			}
			if err := a.printResize(resize); err != nil || resize.State == lab.Completed {
				return err
			}
			if resize.Error != "" && command.Context().Err() != nil {
				a.console.Say("error: %s", resize.Error) // an interrupted command prints none
			}
			return errors.New(cmp.Or(resize.Error, "the resize was cancelled"))
		},
	}
	flags := command.Flags()
	flags.IntVar(&request.Size.VCPUs, "vcpus", 0, "the new number of vCPUs (default: as it is)")
	flags.Float64Var(&request.Size.MemoryGB, "memory-gb", 0, "the new memory, in GB of 1024 MB (default: as it is)")
	flags.StringVar(&request.Cloud, "cloud", "", "the `name` of an entry of clouds.yaml (default: OS_CLOUD, or else the other OS_* variables)")
	flags.BoolVar(&request.Allow.PropertyChange, "allow-property-change", false, "if need be, take a flavor with other extra specs or swap")
	flags.BoolVar(&request.Allow.DiskGrowth, "allow-disk-growth", false, "if need be, take a flavor with a larger disk, which cannot shrink again")
	flags.BoolVar(&request.DryRun, "dry-run", false, "say what would be done, and change nothing")
	flags.DurationVar(&request.Timeout, "timeout", 30*time.Minute, "the longest wait for each step of the resize")
	return a.addJSONFlag(command)
}

func checkResize(request workflows.ResizeRequest, given func(flag string) bool) error {
	const mostVCPUs, leastGB, mostGB = 1 << 16, 1.0 / 1024, 1 << 20
	vcpus, memory := request.Size.VCPUs, request.Size.MemoryGB
	soundMemory := memory >= leastGB && memory <= mostGB
	switch {
	case strings.TrimSpace(request.Server) == "":
		return errors.New("the server's name is empty")
	case !given("vcpus") && !given("memory-gb"):
		return errors.New("give --vcpus, --memory-gb or both")
	case given("vcpus") && (vcpus < 1 || vcpus > mostVCPUs):
		return fmt.Errorf("--vcpus must be from 1 to %d, and is %d", mostVCPUs, vcpus)
	case given("memory-gb") && !soundMemory:
		return fmt.Errorf("--memory-gb must be from 0.001 to %d, and is %g", mostGB, memory)
	case request.Timeout <= 0:
		return errors.New("--timeout must be above 0")
	}
	return nil
}

func (a *app) printResize(r lab.Resize) error {
	if r.State == lab.Cancelled {
		a.console.Say("%s was cancelled, and the server has its old size", r.ID)
	}
	if a.json {
		return a.printJSON(r)
	}
	if r.State == lab.Completed {
		fmt.Fprintln(a.Stdout, console.Printable(describeResize(r)))
	}
	return nil
}

func describeResize(r lab.Resize) string {
	from := fmt.Sprintf("%v (%s)", r.From.Size, r.From.Name)
	switch {
	case !r.Changed:
		return fmt.Sprintf("%s already has %s, and no flavor fits better: nothing to do%s", r.Name, from, describeBarred(r))
	case !r.DryRun:
		return fmt.Sprintf("resized %s from %s to %s; it is %s", r.Name, from, describeFlavor(r.From, r.To), r.Status)
	case r.To.ID != "":
		return fmt.Sprintf("would resize %s from %s to %s", r.Name, from, describeFlavor(r.From, r.To))
	}
	otherwise := "it would fail, as no flavor fits" + describeBarred(r)
	if r.To.StandIn != nil {
		otherwise = "to the closest that fits: " + describeFlavor(r.From, *r.To.StandIn)
	} else if r.From.Size.Covers(r.To.Size) {
		otherwise = "it would do nothing, as no flavor fits better" + describeBarred(r)
	}
	return fmt.Sprintf("would resize %s from %s to a new flavor with %v; without the right to create one, %s", r.Name, from, r.To.Size, otherwise)
}

func describeFlavor(from, to cloud.Flavor) string {
	text := fmt.Sprintf("%v (%s)", to.Size, to.Name)
	if changes := cloud.Changes(from, to); changes != "" {
		text += ", " + changes
	}
	return text
}

// describeBarred names the flavor that only a flag stands in the way of.
func describeBarred(r lab.Resize) string {
	barred := r.To.Barred
	if barred == nil {
		return ""
	}
	return fmt.Sprintf(". The flavor %s (%v) %s", barred.Name, barred.Size, cloud.FlavorOrder{Want: r.From}.Objection(*barred))
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
)

func (c *cli) releaseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "release INSTANCE [NAME]",
		Short: "End holds early",
		Long: `End a hold before it expires, or before it starts. NAME can be left out where
there is only one. With INSTANCE, --all ends every hold on it. Without, --all
chooses every resource and --project one project's, and NAME may follow.

Before it ends different holds on different instances, it lists them and asks.

` + instanceHelp,
		Example: `  autoscaler release orders backfill
  autoscaler release orders --all
  autoscaler release 'shop-*/orders-*' backfill
  autoscaler release --all --name outage`,
		Args:    cobra.MaximumNArgs(2),
		PreRunE: c.refuseRepeatedFlags,
	}
	selection, yes := c.addSelectionFlags(command), addYesFlag(command)
	command.Flag("all").Usage = "every hold on INSTANCE; without INSTANCE, every resource"
	name := command.Flags().String("name", "", "the hold to end, in place of NAME")

	command.RunE = c.quiet(func(ctx context.Context, a *app.App, args []string) error {
		order, named := fleet.ReleaseOrder{Name: *name, All: selection.all}, command.Flags().Changed("name")
		switch {
		case len(args) == 2 && named:
			return usage("give NAME or --name, not both")
		case len(args) == 2:
			args, order.Name, named = args[:1], args[1], true
		}
		switch err := selection.require(args); {
		case err != nil:
			return err
		case named && order.Name == "":
			return usage("the hold's name is empty")
		case named && order.All && len(args) > 0:
			return usage("give a NAME or --all, not both")
		}
		read, err := selection.read(ctx, a)
		if err != nil {
			return err
		}
		chosen, err := selection.from(a, read, args)
		unmatched := err
		if errors.Is(err, fleet.ErrNoMatch) && len(args) == 1 && args[0] != "" && !named && selection.require(nil) == nil {
			// The flags choose the resources, so the argument may be the hold.
			order.Name = args[0]
			chosen, err = selection.from(a, read, nil)
		}
		if err != nil {
			return err
		}

		order.Author = c.author(ctx, chosen)
		release := fleet.PlanRelease(ctx, a, chosen, order)
		if lines := release.ToConfirm(); lines != nil && !*yes {
			if err := c.confirm(command, "Release these?", lines); err != nil {
				return err
			}
		}
		changes := release.Do(ctx, a)
		if unmatched != nil && changes.NoSuchHold {
			return fmt.Errorf("no hold has that name, and %w", unmatched)
		}
		return c.reportChanges(ctx, chosen, changes, describeRelease)
	})
	return command
}

func describeRelease(change fleet.Change) string {
	var names []string
	for _, e := range change.Events {
		names = append(names, e.Hold.Name)
	}
	if names == nil {
		return "nothing to release"
	}
	return "released " + strings.Join(names, ", ")
}

package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
)

func (c *cli) schedulesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "schedules [INSTANCE...]",
		Short: "List the schedules' windows of the next 7 days",
		Long: `List each window that is open now or opens in the next 7 days, in its own time
zone and in UTC. It needs only the payloads.

` + instanceHelp,
		Example: `  autoscaler schedules --config payload.json
  autoscaler schedules --deployment shop orders --from 2027-11-22T00:00Z`,
	}
	selection, output := c.addSelectionFlags(command), addFormatFlag(command)
	var from timeFlag
	command.Flags().Var(&from, "from", "list the 7 days from this time (default: now)")

	command.RunE = c.quiet(func(ctx context.Context, a *app.App, args []string) error {
		chosen, err := selection.choose(ctx, a, args)
		if err != nil {
			return err
		}
		week := fleet.Schedules(chosen, cmp.Or(from.Time, a.Now()))
		return c.show(*output, &week, week.Notes, week.Errors)
	})
	return command
}

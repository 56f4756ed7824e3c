package cli

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/demo"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/recommend"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

// fleetFlags are `demo --recommend`, and the flags that go with it.
type fleetFlags struct {
	reportFiles

	recommend bool
}

func addFleetFlags(command *cobra.Command) *fleetFlags {
	f := new(fleetFlags)
	command.Flags().BoolVar(&f.recommend, "recommend", false, "instead show what 'recommend' reports for a simulated fleet")
	f.addFlags(command.Flags())
	command.MarkFlagsMutuallyExclusive("recommend", "config", "deployment")
	return f
}

// demoRecommend is `recommend`, with its defaults, against the sandbox.
func (c *cli) demoRecommend(ctx context.Context, flags *fleetFlags, as format) error {
	if err := flags.checkPaths(nil); err != nil {
		return err
	}
	fleet, err := demo.StartFleet()
	if err != nil {
		return err
	}
	defer fleet.Close()
	endpoints := gcp.Endpoints{Sandbox: fleet.Addr()}
	a, inventory := app.New(app.Options{Endpoints: endpoints, Now: fleet.Now, Log: slog.New(slog.DiscardHandler)}), recommend.NewInventory(endpoints)
	defer a.Close()         //nolint:errcheck // Only connections to the sandbox are open.
	defer inventory.Close() //nolint:errcheck // Likewise.

	fmt.Fprintln(c.stderr, "This fleet is simulated. Nothing leaves this process, and nothing is charged.")
	study := recommend.Study{Advisor: recommend.Advisor{Model: backtest.DefaultModel, Config: a.Config, MaxHot: recommend.DefaultMaxHot}}
	found, err := c.studyLive(ctx, a, study, inventory, demo.FleetDays, demo.FleetProjects)
	if err != nil {
		return err
	}
	found.Notes = append(found.Notes, "This fleet and its load are simulated.")
	return c.reportFindings(study, found, nil, as, flags.reportFiles, a.Now())
}

package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/identity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/pipeline"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
)

func addYesFlag(command *cobra.Command) *bool {
	return command.Flags().BoolP("yes", "y", false, "do not ask before changing several instances")
}

// confirm lists what is about to change, and returns an error unless standard input says yes.
func (c *cli) confirm(command *cobra.Command, question string, lines []string) error {
	c.note(lines)
	fmt.Fprintf(c.stderr, "%s (%d in all) [y/N] ", question, len(lines))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n') // No answer is no.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-command.Context().Done():
	}
	fmt.Fprintln(c.stderr)
	return errors.New("nothing was changed; answer y, or add --yes")
}

// author returns who is changing the holds. Emulators take no credentials, so for them none are looked for.
func (c *cli) author(ctx context.Context, chosen fleet.Selection) string {
	return identity.Author(ctx, !slices.ContainsFunc(chosen.Entries, func(e config.Entry) bool {
		service := gcp.Firestore
		if e.StateLocation().InSpanner() {
			service = gcp.Spanner
		}
		return c.options.Endpoints.Emulator(service) == "" && c.options.Store == nil
	}))
}

// reportChanges writes a line and a log record for each change, and then the errors.
func (c *cli) reportChanges(ctx context.Context, chosen fleet.Selection, changes fleet.Changes, describe func(fleet.Change) string) error {
	for _, change := range changes.Done {
		for _, e := range change.Events {
			c.options.Log.LogAttrs(ctx, slog.LevelInfo, e.Explain(), append(telemetry.Subject(change.ID), e.Attrs(change.Scale)...)...)
		}
	}
	for _, change := range changes.Done {
		fmt.Fprintf(c.stdout, "%s: %s (state in %s)\n", change.ID, report.Printable(describe(change)), change.Store)
	}
	return c.complain(append(report.Errors(chosen.Errors(), pipeline.Outcome{}), changes.Errors...))
}

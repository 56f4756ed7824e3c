package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/pipeline"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/recommend"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
)

func (c *cli) recommendCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "recommend",
		Short: "Find what autoscaling would save, and write the payload; changes nothing",
		Long: `Find every Spanner instance and Bigtable cluster in the projects, and compare
what each really cost with the cheapest entry that would have kept it cool. The
entry is chosen on the earlier two thirds of the history, and judged on the rest.

It needs roles/monitoring.viewer, roles/spanner.viewer and roles/bigtable.viewer.`,
		Example: `  autoscaler recommend --project shop-prod --project shop-data --html report.html --out payload.json
  autoscaler recommend --config payload.json     # could this payload do better?
  autoscaler recommend --trace grafana.csv       # needs no account`,
		Args: cobra.NoArgs,
	}
	flags := c.addRecommendFlags(command)

	command.RunE = c.quiet(func(ctx context.Context, a *app.App, _ []string) error {
		if err := flags.check(command.Flags(), a.Config); err != nil {
			return err
		}
		own, err := flags.readConfig(ctx, a)
		if err != nil {
			return err
		}
		inventory := recommend.NewInventory(c.options.Endpoints)
		defer inventory.Close() //nolint:errcheck // It was only read from.

		study := recommend.Study{Advisor: flags.advisor(a), Configured: own.Entries}
		var found recommend.Findings
		if flags.trace.path != "" {
			found, err = flags.studyTrace(ctx, study)
		} else {
			found, err = c.studyLive(ctx, a, study, inventory, flags.days, flags.projects)
		}
		if err != nil {
			return err
		}
		return c.reportFindings(study, found, own.Errors(), *flags.format, flags.reportFiles, a.Now())
	})
	return command
}

// reportFiles are --out and --html.
type reportFiles struct {
	out, html string
	force     bool
}

func (f *reportFiles) addFlags(set *pflag.FlagSet) {
	set.StringVar(&f.out, "out", "", "write the recommended payload to this `file`")
	set.StringVar(&f.html, "html", "", "also write the recommendation as a page, to this `file`")
	set.BoolVar(&f.force, "force", false, "let --out and --html replace files that exist")
}

func (f *reportFiles) checkPaths(inputs []string) error {
	if err := checkOutputs(inputs, f.out, f.html); err != nil {
		return err
	}
	for _, path := range []string{f.out, f.html} {
		if _, err := os.Lstat(path); err == nil && !f.force {
			return usage("%q exists, and would be overwritten; choose another name, or give --force", path)
		}
	}
	return nil
}

func (c *cli) reportFindings(study recommend.Study, found recommend.Findings, refused []config.Problem, as format, files reportFiles, now time.Time) (err error) {
	result := report.Recommendation{Advisor: study.Advisor, Fleet: found.Fleet, Notes: found.Notes, Errors: report.Errors(refused, pipeline.Outcome{})}
	for _, f := range found.Failures {
		result.Errors = append(result.Errors, report.Error{Instance: f.Name, Error: f.Name + ": " + f.Err.Error()})
	}
	if len(result.Fleet) == 0 && len(result.Errors) == 0 {
		return errors.New("there is nothing to judge, since DIRECT entries do not follow the load; give --project, or another payload")
	}
	switch as {
	case formatJSON:
		err = result.WriteJSON(c.stdout)
	case formatCSV:
		err = result.WriteCSV(c.stdout)
	default:
		err = result.WriteText(c.stdout)
	}
	// A file that cannot be written does not cost the user the rest.
	if files.out != "" {
		err = errors.Join(err, c.writePayload(files, study, found.Fleet))
	}
	if files.html != "" && len(found.Fleet) > 0 {
		err = errors.Join(err, writeFile(files.html, files.force, func(w io.Writer) error { return result.WriteHTML(w, now) }))
	}
	return cmp.Or(err, c.complain(result.Errors))
}

func (c *cli) writePayload(files reportFiles, study recommend.Study, fleet []*recommend.Advice) error {
	payload, err := study.Payload(fleet)
	switch {
	case err != nil:
		return err
	case payload == nil:
		return fmt.Errorf("%s was not written, since no resource has a proposal", files.out)
	}
	if err := writeFile(files.out, files.force, func(w io.Writer) error { return report.JSON(w, payload) }); err != nil {
		return err
	}
	fmt.Fprintf(c.stderr, "Wrote %s to %s.\n", report.Count(len(payload), "entry", "entries"), report.Printable(files.out))
	if !slices.ContainsFunc(payload, func(e *recommend.Entry) bool { return !e.DryRun }) {
		fmt.Fprintln(c.stderr, "No change is recommended, so each is a dry run.")
	}
	return nil
}

// studyLive judges the last days of what the projects hold.
func (c *cli) studyLive(ctx context.Context, a *app.App, study recommend.Study, inventory *recommend.Inventory, days int, projects []string) (recommend.Findings, error) {
	entries, found := study.Find(ctx, inventory, projects)
	history := survey(ctx, a, days, entries)
	c.announce(history, days)
	return study.Live(ctx, inventory, history, found)
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/pipeline"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

func (c *cli) backtestCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "backtest [INSTANCE]",
		Short: "Replay past load under a config; changes nothing",
		Long: `Replay past load through the Scaler's own decisions, and report the cost, the
hot minutes and the resizes. The load comes from Cloud Monitoring, or from a CSV
with the columns time, CPU and size, as Grafana and Metrics Explorer export them.
Demand may stand for the last two: the processing units (Spanner) or the nodes
(Bigtable) that the CPU load would fill. A CSV may hold up to 1 GiB, 5,000,000
minutes and 40,000,000 values.

` + instanceHelp,
		Example: `  autoscaler backtest --config payload.json --compare --save load.csv
  autoscaler backtest --config now.json --config new.json --trace load.csv --html report.html`,
		Args: cobra.MaximumNArgs(1),
	}
	flags, output := c.addBacktestFlags(command), addFormatFlag(command)

	command.RunE = c.quiet(func(ctx context.Context, a *app.App, args []string) error {
		if err := flags.check(command.Flags()); err != nil {
			return err
		}
		all, err := flags.source.read(ctx, a)
		if err != nil {
			return err
		}
		chosen, err := narrow(a.Config, all, args)
		if err != nil {
			return err
		}
		results := &backtestResults{flags: flags}
		failures, err := c.eachResource(ctx, a, flags, chosen.Entries, func(cases []backtest.Case) { results.replay(ctx, cases) })
		if err != nil {
			return err
		}
		results.sort(chosen.Entries)

		result, errs := report.Backtest{Model: *flags.model, Resources: results.comparisons}, report.Errors(chosen.Errors(), pipeline.Outcome{})
		for _, f := range slices.Concat(failures, results.failures) {
			errs = append(errs, report.ErrorOf(f.Settings, f.Err))
		}
		if *output == formatJSON {
			err = result.WriteJSON(c.stdout, errs)
		} else {
			err = result.WriteText(c.stdout)
		}
		// A file that cannot be written does not cost the user the result.
		if len(results.traces) > 0 {
			err = errors.Join(err, writeFile(flags.save, true, func(w io.Writer) error { return trace.Write(w, results.traces) }))
		}
		if flags.html != "" && len(result.Resources) > 0 {
			err = errors.Join(err, writeFile(flags.html, true, func(w io.Writer) error { return result.WriteHTML(w, errs) }))
		}
		return cmp.Or(err, c.complain(errs))
	})
	return command
}

func (c *cli) eachResource(ctx context.Context, a *app.App, flags *backtestFlags, entries []config.Entry, do func([]backtest.Case)) ([]backtest.Failure, error) {
	if flags.trace.path != "" {
		traces, err := flags.trace.read()
		if err != nil {
			return nil, err
		}
		cases, failures := backtest.Match(entries, traces, !flags.trace.multiRegion)
		return failures, backtest.EachResource(ctx, cases, do)
	}
	history := survey(ctx, a, flags.days, entries)
	if most := trace.MaxMinutes / (flags.days * 24 * 60); flags.save != "" && history.Resources > most {
		return nil, fmt.Errorf("the file of --save holds %d resources for so many days, and these are %d; leave it out, or give fewer --days", most, history.Resources)
	}
	c.announce(history, flags.days)
	return history.Each(ctx, do)
}

// backtestResults gathers what is kept of each resource.
type backtestResults struct {
	flags *backtestFlags

	mu          sync.Mutex
	comparisons []report.Comparison
	failures    []backtest.Failure
	// traces are kept only for --save.
	traces []*trace.Trace
}

// replay runs the cases of one resource.
func (r *backtestResults) replay(ctx context.Context, cases []backtest.Case) {
	if r.flags.compare {
		cases = backtest.WithAlternatives(cases)
	}
	runs, failures, _ := r.flags.model.Replay(ctx, cases) // The caller reports a context that has ended.
	var comparisons []report.Comparison
	if len(runs) > 0 {
		comparisons = append(comparisons, report.Compare(runs, r.flags.model.Actual(runs[0].Case, runs[0].Terms), r.flags.html != ""))
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.comparisons, r.failures = append(r.comparisons, comparisons...), append(r.failures, failures...)
	if r.flags.save != "" {
		r.traces = append(r.traces, cases[0].Trace)
	}
}

// sort puts the resources in the order of their first entries.
func (r *backtestResults) sort(entries []config.Entry) {
	rank := map[resource.ID]int{}
	for i, e := range slices.Backward(entries) {
		rank[e.Instance()] = i
	}
	compare := func(a, b resource.ID) int {
		return cmp.Or(rank[a.WithCluster("")]-rank[b.WithCluster("")], resource.Compare(a, b))
	}
	slices.SortFunc(r.comparisons, func(a, b report.Comparison) int { return compare(a.ID, b.ID) })
	slices.SortFunc(r.traces, func(a, b *trace.Trace) int { return compare(a.Resource, b.Resource) })
	slices.SortStableFunc(r.failures, func(a, b backtest.Failure) int { return compare(a.Settings.ID(), b.Settings.ID()) })
}

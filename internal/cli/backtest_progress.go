package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/billing"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
)

// survey finds what there is to read of the entries' last days.
func survey(ctx context.Context, a *app.App, days int, entries []config.Entry) *backtest.Survey {
	end := a.Now().UTC().Truncate(time.Minute)
	fetcher := backtest.Fetcher{Targets: a.Poller.Targets, Metrics: a.Poller.Metrics, Start: end.AddDate(0, 0, -days), End: end}
	return fetcher.Survey(ctx, entries)
}

// announce says what reading the history will cost, and has its progress shown.
func (c *cli) announce(s *backtest.Survey, days int) {
	if s.Steps == 0 {
		return
	}
	price := "under $0.01"
	if cost := float64(s.Series) * billing.SeriesRead; cost >= 0.01 {
		price = fmt.Sprintf("about $%.2f", cost)
	}
	fmt.Fprintf(c.stderr, "Reading %s of %s: some %s time series, which cost %s beyond Cloud Monitoring's free million a month.\n",
		report.Count(days, "day", "days"), report.Count(s.Resources, "resource", "resources"), humanize.Comma(int64(s.Series)), price)
	s.Progress = c.progress(s.Steps)
}

// progress draws a bar on standard error. Away from a terminal it is redrawn seldom, so as not to fill a log.
func (c *cli) progress(steps int) func(int) {
	pause := 10 * time.Second
	if file, ok := c.stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		pause = 100 * time.Millisecond
	}
	bar := progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(c.stderr), progressbar.OptionSetDescription("Reading the history"),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionThrottle(pause),
		progressbar.OptionOnCompletion(func() { _, _ = io.WriteString(c.stderr, "\n") }))
	return func(done int) { _ = bar.Add(done) } // The bar is no part of the result.
}

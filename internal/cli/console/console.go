// Package console serves read-only pages about a fleet. It shows what the commands plan,
// status, history and schedules return, and is given nothing that can write.
package console

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
)

// Source is all that the console can reach.
type Source struct {
	// Payloads returns the entries to show. It is called before each Plan, so that a new deployment shows.
	Payloads func(context.Context) (config.Config, error)
	// Plan returns the decisions, and the status of each state record that they were made from.
	Plan func(context.Context, fleet.Selection) (report.Plan, report.Fleet)
	// Metrics reads a resource's past.
	Metrics *monitoring.Reader
	Now     func() time.Time

	// Name tells the viewer where the payloads come from, and Flags tell a command.
	Name  string
	Flags []string
	// Simulated says that the fleet is the demo's.
	Simulated bool
}

type console struct {
	Source

	fleet *sharedRead[*snapshot]
	pasts *pastReads
}

// Serve shows the source to whom the access lets in, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, access Access, source Source, log *slog.Logger) error {
	// Ages go by the wall clock. The monotonic one stands still while a laptop sleeps, and would call last night's data new.
	now := source.Now
	source.Now = func() time.Time { return now().Round(0) }
	c := &console{Source: source, pasts: newPastReads(ctx, &source)}
	c.fleet = newSharedRead(ctx, fleetPace, source.Now, source.read)

	routes := http.NewServeMux()
	routes.Handle("GET /{$}", c.handle(fleetTemplate, c.fleetPage))
	routes.Handle("GET /schedule", c.handle(scheduleTemplate, c.schedulePage))
	routes.Handle("GET /resource/{service}/{project}/{instance}", c.handle(resourceTemplate, c.resourcePage))
	routes.Handle("GET /resource/{service}/{project}/{instance}/{cluster}", c.handle(resourceTemplate, c.resourcePage))
	routes.Handle("GET /assets/{file...}", http.HandlerFunc(serveAsset))
	routes.Handle("GET /", c.handle(messageTemplate, func(_ *http.Request, p *page) { p.notFound("There is no such page.") }))

	server := &http.Server{
		Handler:           access.guard(routes),
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       90 * time.Second,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	// No request changes anything, so none is worth waiting for.
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

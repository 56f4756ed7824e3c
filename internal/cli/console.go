package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/console"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/pipeline"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
)

func (c *cli) uiCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve a read-only console, for your browser",
		Long: `Serve pages that show what needs you now, why each resource has its size, and
what will happen this week. They only read, with your own credentials.

The console has no login, so it listens on loopback unless you say that a proxy
authenticates. 'autoscaler demo --ui' shows it over a simulated fleet.`,
		Example: `  autoscaler ui --deployment shop
  autoscaler ui --config payloads/ --listen 127.0.0.1:9000`,
		Args: cobra.NoArgs,
	}
	source, access := c.addSourceFlags(command), addAccessFlags(command)

	command.RunE = c.quiet(func(ctx context.Context, a *app.App, _ []string) error {
		listener, err := access.listen(ctx)
		if err != nil {
			return err
		}
		defer listener.Close() //nolint:errcheck // Serving closes it too.

		// A wrong file or deployment is told here, where it was typed.
		first, err := source.merged(ctx, a)
		if err != nil {
			return err
		}
		if errs := first.Errors(); len(first.Entries) == 0 && len(errs) > 0 {
			return c.complain(report.Errors(errs, pipeline.Outcome{}))
		}
		shown := consoleSource(a, func(ctx context.Context) (config.Config, error) {
			if slices.ContainsFunc(source.files(), isPipe) {
				return first, nil
			}
			return source.merged(ctx, a)
		})
		if shown.Name, shown.Flags, err = source.describe(); err != nil {
			return err
		}
		return c.serveConsole(ctx, listener, access, shown)
	})
	return command
}

// consoleSource gives the console the reading halves of an App.
func consoleSource(a *app.App, payloads func(context.Context) (config.Config, error)) console.Source {
	return console.Source{Payloads: payloads, Plan: fleet.NewReader(a).PlanWithStatus, Metrics: a.Poller.Metrics, Now: a.Now}
}

func (c *cli) serveConsole(ctx context.Context, listener net.Listener, access *accessFlags, source console.Source) error {
	fmt.Fprintf(c.stdout, "The console is at http://%s/ (Ctrl+C stops it)\n", listener.Addr())
	return console.Serve(ctx, listener, access.Access, source, c.options.Log)
}

// merged is read without its notes, which the pages show.
func (f *sourceFlags) merged(ctx context.Context, a *app.App) (config.Config, error) {
	payloads, err := f.payloads(ctx, a)
	return fleet.Merge(payloads), err
}

// describe returns the source in words, and as the flags of a command that may be run in another folder.
func (f *sourceFlags) describe() (name string, flags []string, err error) {
	paths, deployed, err := f.resolve()
	if deployed != nil {
		return "Deployment " + deployed.String(), []string{"--deployment", deployed.String()}, nil
	}
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return "", nil, err
		}
		flags = append(flags, "--config", absolute)
	}
	return strings.Join(paths, ", "), flags, err
}

// isPipe reports whether a file can be read only once, as standard input can.
func isPipe(file string) bool {
	info, err := os.Stat(file)
	return err == nil && !info.Mode().IsRegular()
}

// accessFlags say who may reach the console.
type accessFlags struct {
	console.Access

	command *cobra.Command
}

func addAccessFlags(command *cobra.Command) *accessFlags {
	f, flags := &accessFlags{command: command}, command.Flags()
	flags.StringVar(&f.Address, "listen", "127.0.0.1:8484", "serve the console on `HOST:PORT`; port 0 is any free one")
	flags.BoolVar(&f.Proxied, "behind-auth-proxy", false, "a proxy authenticates every request, so --listen may be other than loopback")
	flags.StringSliceVar(&f.Hosts, "allow-host", nil, "a host `name` that the proxy is reached by; it may be repeated")
	return f
}

func (f *accessFlags) given() bool {
	return slices.ContainsFunc([]string{"listen", "behind-auth-proxy", "allow-host"}, f.command.Flags().Changed)
}

func (f *accessFlags) listen(ctx context.Context) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(f.Address); err != nil {
		return nil, usage("--listen %q is not HOST:PORT; write it as 127.0.0.1:8484", f.Address)
	}
	if f.Hosts != nil && !f.Proxied {
		return nil, usage("--allow-host needs --behind-auth-proxy, since the console has no login")
	}
	if i := slices.IndexFunc(f.Hosts, func(host string) bool { return host == "" || strings.ContainsAny(host, "/* ") }); i >= 0 {
		return nil, usage("--allow-host %q is not a host name; write it as autoscaler.example.com", f.Hosts[i])
	}
	switch listener, err := f.Listen(ctx); {
	case errors.Is(err, console.ErrExposed):
		return nil, usage("--listen %s: %w; use 127.0.0.1, or add --behind-auth-proxy if a proxy authenticates every request", f.Address, err)
	case err != nil:
		return nil, fmt.Errorf("%w; give --listen another address, such as 127.0.0.1:0 for any free port", err)
	default:
		return listener, nil
	}
}

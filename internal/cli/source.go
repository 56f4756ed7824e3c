package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/deployment"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/payload"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
)

const (
	configVariable     = "AUTOSCALER_CONFIG"
	deploymentVariable = "AUTOSCALER_DEPLOYMENT"
	defaultConfigPath  = "/etc/autoscaler-config/autoscaler-config.yaml"
)

// sourceFlags say where the payloads come from: files and folders, or a deployment's Scheduler jobs.
type sourceFlags struct {
	command   *cobra.Command
	endpoints gcp.Endpoints

	paths      []string
	deployment string
}

func (c *cli) addSourceFlags(command *cobra.Command) *sourceFlags {
	f := &sourceFlags{command: command, endpoints: c.options.Endpoints}
	command.Flags().StringArrayVarP(&f.paths, "config", "c", nil,
		"a JSON, YAML or ConfigMap `file`, or a folder of them; repeat it for several (default $"+configVariable+", else "+defaultConfigPath+")")
	command.Flags().StringVar(&f.deployment, "deployment", "",
		"take the payloads of the Cloud Scheduler jobs in `PROJECT[/REGION]` (default $"+deploymentVariable+")")
	command.MarkFlagsMutuallyExclusive("config", "deployment")
	must(command.MarkFlagFilename("config", payload.Extensions...))
	checkArgs := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) > 0 && payload.HasExtension(args[0]) {
			return usage("%q looks like a payload file; put --config before it", args[0])
		} else if checkArgs == nil {
			return nil
		}
		return checkArgs(command, args)
	}
	return f
}

// repeatConfigFlag puts --config before each payload file that follows that flag's own, as a shell makes of "-c *.json".
func repeatConfigFlag(args []string) []string {
	spread, listing := make([]string, 0, len(args)), false
	for i, arg := range args {
		isFile := payload.HasExtension(arg)
		if listing && isFile && !strings.HasPrefix(arg, "-") {
			spread = append(spread, "--config")
		} else {
			listing = isFile && (strings.HasPrefix(arg, "--config=") || i > 0 && (args[i-1] == "--config" || args[i-1] == "-c"))
		}
		spread = append(spread, arg)
	}
	return spread
}

// given reports whether the command line names a source, so that no default applies.
func (f *sourceFlags) given() bool {
	return f.paths != nil || f.command.Flags().Changed("deployment")
}

// resolve returns the paths or the deployment in force. A flag beats the environment.
func (f *sourceFlags) resolve() (paths []string, deployed *deployment.Deployment, err error) {
	name, path := f.deployment, os.Getenv(configVariable)
	if !f.given() {
		name = os.Getenv(deploymentVariable)
	}
	switch {
	case slices.Contains(f.paths, ""):
		return nil, nil, usage("--config is empty; give a file or a folder")
	case f.paths != nil:
		return f.paths, nil, nil
	case !f.given() && name == "":
		return []string{cmp.Or(path, defaultConfigPath)}, nil, nil
	case !f.given() && path != "":
		return nil, nil, usage("both $%s and $%s are set; unset one, or give --config or --deployment", configVariable, deploymentVariable)
	}
	parsed, err := deployment.Parse(name)
	if err != nil {
		return nil, nil, usageError{err}
	}
	return nil, &parsed, nil
}

// files returns the files that read would open.
func (f *sourceFlags) files() []string {
	paths, _, _ := f.resolve() // Reading reports the error.
	files, _ := payload.ListFiles(paths)
	return files
}

// payloads returns one payload for each deployed job, or one for all the files.
func (f *sourceFlags) payloads(ctx context.Context, a *app.App) ([]fleet.Payload, error) {
	paths, deployed, err := f.resolve()
	if err != nil {
		return nil, err
	}
	if deployed == nil {
		return []fleet.Payload{{Config: payloadReader(a).ReadFiles(paths...)}}, nil
	}
	jobs, err := deployed.Jobs(ctx, f.endpoints)
	return fleet.PayloadsOf(payloadReader(a), jobs), err
}

func payloadReader(a *app.App) payload.Reader {
	return payload.Reader{Services: a.Config, Now: a.Now()}
}

// read returns every payload as one config, and says on standard error what it left out.
func (f *sourceFlags) read(ctx context.Context, a *app.App) (config.Config, error) {
	payloads, err := f.payloads(ctx, a)
	c := fleet.Merge(payloads)
	for _, p := range c.Skipped {
		fmt.Fprintln(f.command.ErrOrStderr(), report.Printable(p.Error()))
	}
	return c, err
}

// readJob returns the payloads as one job that is to run now. It logs what it left out.
func (f *sourceFlags) readJob(ctx context.Context, a *app.App) (config.Config, error) {
	payloads, err := f.payloads(ctx, a)
	c := fleet.ToRun(payloads)
	for _, p := range c.Skipped {
		a.Log.LogAttrs(ctx, slog.LevelWarn, "Skipped: "+p.Error(), telemetry.Subject(p.Written)...)
	}
	return c, err
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/recommend"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

type recommendFlags struct {
	projects []string
	source   *sourceFlags
	trace    *traceFlags
	model    *backtest.Model
	format   *format
	service  string
	reportFiles
	days       int
	maxHot     share
	configured bool
}

func (c *cli) addRecommendFlags(command *cobra.Command) *recommendFlags {
	f, set := &recommendFlags{maxHot: recommend.DefaultMaxHot}, command.Flags()
	set.SortFlags = false
	set.StringSliceVar(&f.projects, "project", nil, "judge everything in the project with this `ID`; repeat it for more")
	f.addFlags(set)
	f.format = addFormatFlag(command, formatCSV)
	set.Var(&f.maxHot, "max-hot", "the most of the time that a proposal may be hot")
	set.IntVar(&f.days, "days", backtest.MaxDays, "days to read from Cloud Monitoring")
	f.source = c.addSourceFlags(command)
	set.Lookup("config").Usage = "compare with the payloads in this `file` or folder"
	set.Lookup("deployment").Usage = "compare with the payloads of the Cloud Scheduler jobs in `PROJECT[/REGION]`"
	f.trace = addTraceFlags(command)
	set.StringVar(&f.service, "service", config.DefaultService, "with --trace: spanner or bigtable, if neither the trace nor --config says")
	f.model = addModelFlags(command)
	command.MarkFlagsMutuallyExclusive("trace", "days")
	return f
}

// share is a flag that takes a percentage.
type share float64

func (s *share) String() string { return recommend.Percent(float64(*s)) }
func (*share) Type() string     { return "percent" }

func (s *share) Set(value string) error {
	percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(value, "%")), 64)
	if err != nil || !within(percent, 0, 100) {
		return errors.New("use a percentage from 0 to 100, such as 0.5%")
	}
	*s = share(percent / 100)
	return nil
}

// check refuses flags that make no sense, and files that cannot be written, before anything is read.
func (f *recommendFlags) check(set *pflag.FlagSet, services config.Reader) error {
	f.configured = f.source.given()
	f.projects = slices.Compact(slices.Sorted(slices.Values(f.projects)))
	switch {
	case len(f.projects) == 0 && !f.configured && f.trace.path == "":
		return usage("say what to judge, with --project, --config or --trace")
	case f.trace.path != "" && len(f.projects) > 1:
		return usage("with --trace, one --project names the project of the proposed entry")
	case f.trace.path == "" && set.Changed("service"):
		return usage("--service is for --trace; a project is searched for every service")
	case services[f.service] == nil:
		return usage("--service takes spanner or bigtable")
	}
	for _, project := range f.projects {
		if _, err := recommend.Blank(services, resource.ID{Service: config.DefaultService, Project: project, Instance: "any"}); err != nil {
			return usage("--project takes a project's ID, such as shop-prod, and %q is not one", project)
		}
	}
	inputs := []string{f.trace.path}
	if f.configured {
		inputs = append(inputs, f.source.files()...)
	}
	return cmp.Or(checkDays(f.days), checkModel(f.model, set), f.trace.check(), f.checkPaths(inputs))
}

func (f *recommendFlags) readConfig(ctx context.Context, a *app.App) (config.Config, error) {
	if !f.configured {
		return config.Config{}, nil
	}
	return f.source.read(ctx, a)
}

func (f *recommendFlags) advisor(a *app.App) recommend.Advisor {
	return recommend.Advisor{Model: *f.model, Config: a.Config, MaxHot: float64(f.maxHot)}
}

var notInIDs = regexp.MustCompile(`[^a-z0-9]+`)

func (f *recommendFlags) studyTrace(ctx context.Context, study recommend.Study) (recommend.Findings, error) {
	traces, err := f.trace.read()
	if err != nil {
		return recommend.Findings{}, err
	}
	var instances []resource.ID
	var notes []string
	for _, t := range traces {
		if t.Resource != (resource.ID{}) {
			instances = append(instances, t.Resource.WithCluster(""))
		} else if !f.configured {
			name := strings.ToLower(strings.TrimSuffix(filepath.Base(f.trace.path), filepath.Ext(f.trace.path)))
			name = strings.Trim(fmt.Sprintf("%.30s", notInIDs.ReplaceAllString(name, "-")), "-")
			id := resource.ID{Service: f.service, Project: append(f.projects, "my-project")[0], Instance: cmp.Or(name, "my-instance")}
			instances = append(instances, id)
			notes = append(notes, fmt.Sprintf("The trace names no resource, so the entry says %s. Put in the real names before you deploy it.", id))
		}
	}
	found, err := study.Offline(ctx, instances, traces, !f.trace.multiRegion)
	if slices.ContainsFunc(found.Fleet, func(a *recommend.Advice) bool { return a.Entry != nil }) {
		found.Notes = append(found.Notes, notes...)
	}
	return found, err
}

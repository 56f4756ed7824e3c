package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/schedule"
)

const (
	longestHold   = 30 * schedule.Day
	latestStart   = 366 * schedule.Day
	longestName   = 100
	longestReason = 500
)

type holdFlags struct {
	hold        decide.Hold
	duration    durationFlag
	from, until timeFlag
	min         float64
	units       string
}

func (c *cli) holdCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "hold INSTANCE...",
		Short: "Set a floor, forbid scale-in or freeze instances, for a while",
		Long: `Place a hold, which every job obeys from its next poll until the hold expires
or is released. A floor waits for no cooldown and no metric, and may exceed
maxSize. A freeze beats everything. Holds never replace one another, and the
same command can be run again without doubling its hold.

A hold on several instances lists them and asks first. The exit code is 1 if
any hold was not placed, or if no job seems to be there to obey it.

` + instanceHelp,
		Example: `  autoscaler hold orders --for 2h --min 10 --reason "checkout incident"
  autoscaler hold 'shop-*/orders-*' --for 2d --no-scale-in --reason "backfill" --name backfill
  autoscaler hold --all --for 30m --freeze --reason "regional outage" --yes
  autoscaler hold orders --from 2027-11-26T07:00Z --until 2027-11-29T23:00Z --min 30 --reason "sale"`,
		PreRunE: c.refuseRepeatedFlags,
	}
	selection, yes := c.addSelectionFlags(command), addYesFlag(command)

	var f holdFlags
	flags := command.Flags()
	flags.Var(&f.duration, "for", "how long the hold lasts, such as 90m, 6h or 2d; 30 days at most")
	flags.Var(&f.from, "from", "when it starts, "+timeExample+" (default: now)")
	flags.Var(&f.until, "until", "when it ends, in place of --for")
	flags.StringVar(&f.hold.Reason, "reason", "", "why, for whoever finds it")
	flags.StringVar(&f.hold.Name, "name", "", "a name to release it by (default: one made from the order)")
	flags.Float64Var(&f.min, "min", 0, "keep at least this `size`, in the entry's units")
	flags.StringVar(&f.units, "units", "", "the units of --min on Spanner, if not the entry's: NODES or PROCESSING_UNITS")
	flags.BoolVar(&f.hold.NoScaleIn, "no-scale-in", false, "allow only scale-outs")
	flags.BoolVar(&f.hold.Freeze, "freeze", false, "allow no resize at all")
	must(command.MarkFlagRequired("reason"))
	command.MarkFlagsOneRequired("for", "until")
	command.MarkFlagsMutuallyExclusive("for", "until")
	command.MarkFlagsMutuallyExclusive("freeze", "min")
	command.MarkFlagsMutuallyExclusive("freeze", "no-scale-in")

	command.RunE = c.quiet(func(ctx context.Context, a *app.App, args []string) error {
		hasMin := flags.Changed("min")
		if err := cmp.Or(selection.require(args), f.check(hasMin), f.setTimes(a.Now())); err != nil {
			return err
		}
		chosen, err := selection.choose(ctx, a, args)
		var floors map[string]capacity.Size
		if err == nil && hasMin {
			floors, err = fleet.Floor(chosen, f.min, f.units)
		}
		if err == nil && !*yes && chosen.Instances() > 1 {
			// The answer may take a while, and a hold lasts from when it is placed.
			err = cmp.Or(c.confirm(command, "Hold these?", chosen.Names()), f.setTimes(a.Now()))
		}
		if err != nil {
			return err
		}
		f.hold.Author = c.author(ctx, chosen)
		return c.reportChanges(ctx, chosen, fleet.Hold(ctx, a, chosen, f.hold, floors), describeHold)
	})
	return command
}

func (f *holdFlags) check(hasMin bool) error {
	f.units = strings.ToUpper(f.units)
	switch h := &f.hold; {
	case !hasMin && !h.NoScaleIn && !h.Freeze:
		return usage("say what to hold: --min SIZE, --no-scale-in or --freeze")
	case strings.TrimSpace(h.Reason) == "" || utf8.RuneCountInString(h.Reason) > longestReason:
		return usage("--reason must have from 1 to %d characters", longestReason)
	case utf8.RuneCountInString(h.Name) > longestName:
		return usage("--name must have at most %d characters", longestName)
	case !utf8.ValidString(h.Reason + h.Name):
		return usage("--reason and --name must be UTF-8; check the terminal's encoding")
	case f.units != "" && f.units != config.Nodes && f.units != config.ProcessingUnits:
		return usage("--units must be NODES or PROCESSING_UNITS")
	case f.units != "" && !hasMin:
		return usage("--units is for --min; add that, or remove this")
	}
	return nil
}

func (f *holdFlags) setTimes(now time.Time) error {
	start := cmp.Or(f.from.Time, now.UTC().Truncate(time.Second))
	f.hold.From, f.hold.Until = f.from.Time, cmp.Or(f.until.Time, start.Add(f.duration.Duration))
	switch length := f.hold.Until.Sub(start); {
	case !f.until.IsZero() && length <= 0:
		return usage("--until must be later than the hold's start, which is %s", start.Format(time.RFC3339))
	case length < time.Second || length > longestHold:
		return usage("a hold must last more than 0 and at most 30 days, since every hold expires; change --for or --until")
	case !f.hold.Until.After(now):
		return usage("the hold would have ended at %s, which has passed", f.hold.Until.Format(time.RFC3339))
	case start.Sub(now) > latestStart:
		return usage("--from must be within a year")
	}
	return nil
}

func describeHold(change fleet.Change) string {
	h, already := change.Events[0].Hold, ""
	if change.Repeated {
		already = "already "
	}
	text := fmt.Sprintf("hold %q is %sin place until %s", h.Name, already, h.Until.UTC().Format(time.RFC3339))
	if !h.From.IsZero() {
		text = fmt.Sprintf("hold %q is %sset for %s until %s", h.Name, already, h.From.UTC().Format(time.RFC3339), h.Until.UTC().Format(time.RFC3339))
	}
	if limits := change.Managed; limits != nil && h.Min > limits.Max {
		text += ", but the maximum of Google's autoscaler holds it to " + change.Scale.Format(limits.Max)
	}
	if freeze := change.Freeze; freeze != nil && h.Min > 0 {
		text += fmt.Sprintf(", but hold %q forbids every resize until %s", freeze.Name, freeze.Until.UTC().Format(time.RFC3339))
	}
	if change.ResizingTo > 0 && h.From.IsZero() {
		text += "; a resize to " + change.Scale.Format(change.ResizingTo) + " had already begun, and goes on"
	}
	return text
}

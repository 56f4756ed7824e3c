package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/holds"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Changes is what came of placing or releasing holds.
type Changes struct {
	Done   []Change
	Errors []report.Error
	// NoSuchHold says that a release found no hold of its name anywhere, in place or past.
	NoSuchHold bool
}

// Change is what was done to one state record.
type Change struct {
	ID    resource.ID
	Store resource.Database
	Scale capacity.Scale
	// Events are empty if there was nothing to release.
	Events []decide.HoldEvent
	// Repeated says that an earlier command had made the events already.
	Repeated bool
	// Managed is the limits of Google's autoscaler, if that was seen to be on.
	Managed *decide.ManagedLimits
	// Freeze is a freeze that is in force when a new hold begins, and so beats it.
	Freeze *decide.Hold
	// ResizingTo is the size of a resize that was seen to be under way, which no hold cancels.
	ResizingTo capacity.Size
}

// Floor returns the size that --min stands for on every chosen resource, by service. A floor
// may exceed maxSize, so a slip of the units is caught here or nowhere.
func Floor(chosen Selection, size float64, units string) (map[string]capacity.Size, error) {
	floors := map[string]capacity.Size{}
	inUnits := map[string]bool{}
	stated := map[resource.ID]bool{}
	for _, e := range chosen.Entries {
		// Large sizes are meant only where an entry states its units and has room for such sizes.
		stated[e.ID()] = stated[e.ID()] || e.UnitsWritten && size <= 2*e.MaxSize
	}
	for _, e := range chosen.Entries {
		s := e.Settings
		switch {
		case units != "" && s.Units == "":
			return nil, misuse("--units means nothing for %s, which counts only nodes; remove it, or choose by service, as in 'spanner:*'", e.ID().Qualified())
		case units == "" && s.Units == config.Nodes && size >= config.SuspectNodes && !stated[e.ID()]:
			return nil, misuse("--min %v means %v nodes for %s; add --units PROCESSING_UNITS, or --units NODES if that is meant", size, size, e.ID())
		}
		s.Units = cmp.Or(units, s.Units)
		scale := s.Scale()
		if inUnits[scale.Unit] = true; len(inUnits) > 1 {
			return nil, misuse("the chosen entries differ in their units; add --units")
		}
		if cause, fix := config.CheckSize(scale, size); cause != "" {
			return nil, misuse("--min: %s; %s", cause, fix)
		}
		floors[s.Product.Name] = scale.RoundUp(size)
	}
	return floors, nil
}

// Hold places a hold on each chosen resource, with its service's floor. Run again, it doubles nothing.
// A hold that would bind nothing is an error, whether or not it was stored.
func Hold(ctx context.Context, a *app.App, chosen Selection, hold decide.Hold, floors map[string]capacity.Size) Changes {
	if hold.Name == "" {
		// The same order always gets the same name, on every resource and on every try.
		sum := sha256.Sum256(fmt.Append(nil, hold.Reason, floors, hold.NoScaleIn, hold.Freeze, hold.From.Unix()))
		hold.Name = fmt.Sprintf("hold-%x", sum[:3])
	}
	now := a.Now()
	if !hold.From.After(now) {
		hold.From = time.Time{}
	}
	hold.Placed = now.UTC().Truncate(time.Millisecond)

	records, errs := findRecords(ctx, a, chosen, true)
	named := func(h decide.Hold) bool { return h.Name == hold.Name }
	byStore(records, func(together []*record) {
		state.Load(ctx, a.Store, stored(together)...)
		for _, r := range together {
			r.repeated = slices.ContainsFunc(r.State.OpenHolds(now), named)
		}
		update(ctx, a, together, func(r *record, s *decide.State) error {
			own := hold
			own.Min = floors[r.ID.Service]
			if err := r.checkBinds(hold); err != nil {
				return fmt.Errorf("no hold was placed: %w", err)
			}
			return holds.Place(s, own, now)
		})
	})

	changes := Changes{Errors: errs}
	for i, r := range records {
		if r.err == nil {
			open := r.State.OpenHolds(now)
			change := r.change(open[slices.IndexFunc(open, named)].Events())
			change.Freeze = decide.LongestFreeze(r.State.ActiveHolds(cmp.Or(hold.From, now)))
			changes.Done = append(changes.Done, change)
			// A dry run never writes to its store, so that looks unused. This is no fault if a live job's store has the hold too.
			if trial := r.entry.DryRun && i > 0 && records[i-1].ID == r.ID; !trial {
				r.err = wrap("the hold is stored, but may bind nothing", cmp.Or(r.checkRunning(), r.checkUsed(now)))
			}
		}
		if r.err != nil {
			changes.Errors = append(changes.Errors, report.ErrorAbout(r.ID, r.err))
		}
	}
	return changes
}

func wrap(text string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", text, err)
}

func (r *record) change(events []decide.HoldEvent) Change {
	change := Change{ID: r.ID, Store: r.Location, Scale: r.scale, Events: events, Repeated: r.repeated}
	if r.found != nil {
		change.Managed = r.found.Observation.Managed
		if running, ok := r.State.Running(r.scale); ok && !running.Steered && running.To != r.found.Observation.Size {
			change.ResizingTo = running.To
		}
	}
	return change
}

var errFreezeSteered = errors.New("Google's autoscaler sizes it, and moving its minimum cannot keep a freeze; use --no-scale-in") //nolint:staticcheck // It begins with a name.

// checkBinds says why the hold would bind nothing, if that is known. A resource that is not ready will be.
func (r *record) checkBinds(hold decide.Hold) error {
	if r.found == nil && hold.Freeze && r.State.Pacing.Seen.Steered {
		return errFreezeSteered
	} else if r.found == nil {
		return nil
	}
	switch policy, status := policyOf(r.entry, r.found), r.found.Observation.Status; {
	case policy.Steers(status) && hold.Freeze:
		return errFreezeSteered
	case !policy.Skips(status) || status.Condition == decide.NotReady:
		return nil
	case status.Condition == decide.ManagedAutoscaling:
		return errors.New("it is skipped, since Google's managed autoscaling is on (MANAGED_AUTOSCALING); raise that autoscaler's minimum, or set steerManaged")
	default:
		return fmt.Errorf("it is skipped, since it cannot be resized (%s)", status.Condition)
	}
}

func (r *record) checkRunning() error {
	if r.paused {
		return fmt.Errorf("its job, %s, is paused; resume it", r.entry.Place.File)
	}
	return nil
}

// checkUsed says why no job seems to use the record, if none does.
func (r *record) checkUsed(now time.Time) error {
	switch last := r.State.Pacing.Seen.At; {
	case !report.Unpolled(last, now):
		return nil
	case r.entry.DryRun:
		return errors.New("its only entry is a dry run, and no other job has polled it in the last 2 hours")
	default:
		return fmt.Errorf("no job has used the store %s for it in the last 2 hours; check that the jobs are running, "+
			"and that this payload names their store (--deployment takes theirs)", r.Location)
	}
}

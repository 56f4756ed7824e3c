package console

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// fleetPace keeps up with the samples, which come once a minute.
var fleetPace = pace{lifetime: 30 * time.Second, firstWait: 15 * time.Second}

// snapshot is one read of the fleet. Nothing changes it afterwards.
type snapshot struct {
	payloads fleet.Selection
	// rows are in the order of their names.
	rows []*row
	// errors are those that belong to no one resource.
	errors []string
	notes  []string
}

func (s *Source) read(ctx context.Context) (*snapshot, error) {
	read, err := s.Payloads(ctx)
	if err != nil {
		return nil, err
	}
	payloads := fleet.Selection{Config: read}
	plan, status := s.Plan(ctx, payloads)
	shot := &snapshot{payloads: payloads, notes: plan.Notes}
	for _, skipped := range payloads.Skipped {
		shot.notes = append(shot.notes, skipped.Error())
	}

	type record struct {
		id    resource.ID
		store resource.Database
	}
	statuses := map[record]*report.Status{}
	for i := range status.Instances {
		s := &status.Instances[i]
		statuses[record{s.ID(), s.Message.StateLocation()}] = s
	}

	byID := map[resource.ID][]*row{}
	add := func(r *row) { shot.rows, byID[r.ID] = append(shot.rows, r), append(byID[r.ID], r) }
	for i := range plan.Decisions {
		d := &plan.Decisions[i]
		add(&row{ID: d.ID(), Decision: d, Status: statuses[record{d.ID(), d.Message.StateLocation()}]})
	}
	for _, e := range plan.Errors {
		id := e.ID
		if id.Instance == "" {
			shot.errors = append(shot.errors, e.Error)
			continue
		}
		if id.Service = cmp.Or(id.Service, config.DefaultService); byID[id] == nil {
			add(&row{ID: id})
		}
		for _, r := range byID[id] {
			r.Errors = append(r.Errors, strings.TrimPrefix(e.Error, id.String()+": "))
		}
	}
	for _, r := range shot.rows {
		r.describe(status.At)
	}
	slices.SortStableFunc(shot.rows, func(a, b *row) int { return resource.Compare(a.ID, b.ID) })
	return shot, nil
}

// find returns a resource's row. It has two if it has both a live entry and a dry run.
func (s *snapshot) find(id resource.ID, dryRun bool) (found *row) {
	for _, r := range s.rows {
		if r.ID == id && (found == nil || r.DryRun() == dryRun) {
			found = r
		}
	}
	return found
}

// entryOf returns the entry that a row's decision followed, or nil if it has no decision.
func (s *snapshot) entryOf(r *row) (found *config.Entry) {
	for i := range s.payloads.Entries {
		e := &s.payloads.Entries[i]
		if r.Decision != nil && e.ID().Covers(r.ID) && e.DryRun == r.DryRun() && e.Method == r.Decision.Method && (found == nil || e.ID() == r.ID) {
			found = e
		}
	}
	return found
}

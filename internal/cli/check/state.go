package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// use is a record, and the entry that is to keep it up to date, if any is.
type use struct {
	state.Record

	entry *config.Entry
}

// checkState reads the records of the entries. scaled has the resources that the Scaler would act on, if they are known.
func (c *checker) checkState(ctx context.Context, scaled map[resource.ID][]resource.ID) {
	if c.caller.acts()&asScaler == 0 {
		c.add(Finding{OK, State, "", "the state and the clock are not checked as the Poller, since the Scaler keeps the state", ""})
		return
	}
	uses := map[resource.Database][]*use{}
	for _, e := range c.entries {
		store, ids := e.StateLocation(), scaled[e.Instance()]
		if scaled == nil && e.NamesResource() {
			ids = []resource.ID{e.ID()}
		}
		ids = slices.DeleteFunc(slices.Clone(ids), func(id resource.ID) bool { return e.DryRun || !e.ID().Covers(id) })
		for _, id := range ids {
			uses[store] = append(uses[store], &use{state.Record{Location: store, ID: id}, e})
		}
		if len(ids) == 0 {
			uses[store] = append(uses[store], &use{Record: state.Record{Location: store, ID: e.ID()}})
		}
	}

	var clock sync.Once
	eachOf(uses, func(store resource.Database, uses []*use) {
		state.Load(ctx, c.Store, lo.Map(uses, func(u *use, _ int) *state.Record { return &u.Record })...)
		if u, timed := lo.Find(uses, func(u *use) bool { return !u.ReadAt.IsZero() }); timed {
			clock.Do(func() { c.add(c.clock(u.Snapshot)) })
		}
		c.checkStore(store, uses)
	})
	clock.Do(func() {
		c.add(Finding{Warn, Clock, "", "could not be checked, since no state store gave its time", "check again once the state can be read"})
	})
}

func (c *checker) clock(r state.Snapshot) Finding {
	if _, wrong := errors.AsType[state.ClockError](r.Err); wrong {
		return Failure(Clock, "", r.Err)
	}
	return Finding{OK, Clock, "", fmt.Sprintf("this host's is within %s of the state store's", max(c.Now().Sub(r.ReadAt).Abs().Round(time.Second), time.Second)), ""}
}

func (c *checker) checkStore(store resource.Database, uses []*use) {
	var readable bool
	for _, u := range uses {
		if _, wrongClock := errors.AsType[state.ClockError](u.Err); wrongClock {
			return
		}
		if err := cmp.Or(u.Err, u.Unwritable); err != nil {
			c.add(storeFailure(store, err))
		} else if readable = true; u.entry != nil {
			c.add(c.lastUse(u))
		}
	}
	if readable {
		c.add(Finding{OK, State, store.String(), "it can be read, and has every field", ""})
	}
}

func storeFailure(store resource.Database, err error) Finding {
	f := Failure(State, store.String(), err)
	if f.Check == State && errors.Is(err, state.ErrNoStore) && !store.InSpanner() {
		f.Fix = fmt.Sprintf("correct stateProjectId and stateDatabase, or run: gcloud firestore databases create --database '%s' --location REGION --project %s", store.Name, store.Project)
	}
	return f
}

// lastUse says whether a Scaler has kept the record up to date. It must have if the entry's job has been running.
func (c *checker) lastUse(u *use) Finding {
	seen, job := u.State.Pacing.Seen.At, c.jobs[u.entry.Place.File]
	running := job != nil && job.Enabled() && !job.LastRun.IsZero()
	due := c.Now()
	if running {
		due = job.LastRun
	}
	if !report.Unpolled(seen, due) {
		return Finding{OK, State, u.ID.String(), "a Scaler has used its record lately", ""}
	}
	detail := "no Scaler has used its record in " + u.Location.String() + " in the last 2 hours"
	if running {
		return Finding{
			Fail, State, u.ID.String(), detail + " of job " + job.ID + "'s runs",
			"if the job is new, check again in a few minutes; if not, read the Poller's and the Scaler's logs, and check as each with --impersonate-service-account",
		}
	}
	return Finding{Warn, State, u.ID.String(), detail, "if a job is already running, make stateProjectId and stateDatabase match its payload's"}
}

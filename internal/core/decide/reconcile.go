package decide

import (
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

const (
	// claimLifetime is how long a claim without an operation blocks other resizes.
	claimLifetime = 5 * time.Minute
	// longestResize is how long Spanner says that an extended operation may take.
	longestResize = time.Hour
	// longestUnanswered is how long an operation counts as running while its lookup gets no answer.
	longestUnanswered = 3 * longestResize
	// seenInterval is how often an unchanged size is written, which shows that a job uses the record.
	seenInterval = time.Hour
	// sampleLag is how long after a resize its size may first show in the samples.
	sampleLag = 5 * time.Minute
)

// Operation is a resize as its service reports it.
type Operation struct {
	ID     string
	Lookup Lookup
	// Outcome is empty while it runs.
	Outcome Outcome
	// Ended is zero and Size Unknown where the service does not say. Size may be less than was asked for.
	Ended time.Time
	Size  capacity.Size
	// Error is why it failed. Refusal is SizeRefused or Quota, if another size might have been had.
	Error   string
	Refusal Reason
	// Slow says that the service expects to need up to an hour.
	Slow bool
}

// Lookup is how asking for an operation went.
type Lookup int

// The results of a lookup.
const (
	LookupAnswered Lookup = iota
	LookupUnanswered
	LookupRefused
)

func (t *Step) reconcile(p *Policy, o *Observation, op Operation, now time.Time) {
	if running, ok := t.State.Running(p.Scale); ok {
		if result := t.State.resultOf(running, o, op, now); result.Outcome != "" {
			t.end(running, result, now)
		}
	}
	if n := len(t.State.History); n > 0 {
		// The size itself confirms a resize whose operation was never recorded, or is forgotten.
		if r := t.State.History[n-1]; r.Outcome.unknown() && r.Started.Equal(t.State.LastStart) && r.arrived(o) {
			t.end(r, r.arrival(o), now)
		}
	}

	s, steered := &t.State, p.Steers(o.Status)
	_, busy := s.Running(p.Scale)
	// An observation that predates a resize, or the news of its end, may show the size from before it.
	current := !busy && o.At.After(s.LastResize()) && !p.Skips(o.Status)
	if current && len(t.Ended) == 0 && o.Size != capacity.Unknown && !o.At.Before(s.Pacing.Seen.At) {
		t.noticeSize(o, steered)
	}
	if o.At.Sub(s.Pacing.Seen.At) >= seenInterval {
		s.Pacing.Seen.At, t.changed = o.At, true
	}
	if size := s.DeferredSize(now); size > 0 && current && o.Condition != InProgress && s.assuredSize(o, steered, now) >= size {
		s.Pacing.Deferred, t.changed = Deferred{}, true
	}
}

// resultOf says how the running resize ended. Its Outcome is empty if it has not.
func (s *State) resultOf(running Resize, o *Observation, op Operation, now time.Time) Operation {
	age := now.Sub(running.Started)
	switch {
	case s.OperationID == "" && age >= claimLifetime:
		return Operation{Outcome: Unconfirmed}
	case s.OperationID == "" || op.ID != s.OperationID:
		return Operation{}
	case (op.Lookup != LookupAnswered || op.Outcome == Forgotten) && running.arrived(o):
		return running.arrival(o)
	case op.Lookup == LookupRefused && age > longestResize, op.Lookup == LookupUnanswered && age > longestUnanswered:
		// A broken lookup must not stop all scaling. The service would refuse a resize during another.
		return Operation{Outcome: Forgotten}
	default:
		return op
	}
}

func (r Resize) arrived(o *Observation) bool {
	return o.At.After(r.Started) && o.Condition != InProgress && o.setting(r.Steered) == r.To
}

// arrival is the end of a resize that is known only from the size.
func (r Resize) arrival(o *Observation) Operation {
	return Operation{Outcome: Succeeded, Ended: changeTime(o, r.Steered, r.Started)}
}

// changeTime dates a change that was made after a given time: by the observation if it can, and else to the poll.
func changeTime(o *Observation, steered bool, after time.Time) time.Time {
	at := o.Resized.At
	if steered {
		at = o.UpdatedAt
	}
	if at.IsZero() || at.Before(after) || at.After(o.At) {
		return o.At
	}
	return at
}

func (t *Step) end(r Resize, result Operation, now time.Time) {
	t.Ended, t.changed = append(t.Ended, t.State.End(r, result, now)), true
}

// noticeSize stores the observed size if it is new, and a resize by someone else if that is why.
func (t *Step) noticeSize(o *Observation, steered bool) {
	s, size := &t.State, o.setting(steered)
	last := s.Pacing.Seen
	from, since := last.Size, changeTime(o, steered, last.At)
	switch {
	case last.Size == size && last.Steered == steered:
		return
	case last.Size != capacity.Unknown && last.Steered == steered:
	case steered:
		from = capacity.Unknown
	case o.Resized.At.After(s.LastResize().Add(sampleLag)):
		// There is no earlier size to compare with, but the samples may show one.
		from, since = o.Resized.From, o.Resized.At
	default:
		from, since = capacity.Unknown, time.Time{}
	}
	if from != capacity.Unknown {
		r := Resize{Started: since, Ended: since, From: from, To: size, Steered: steered, Outcome: External, Why: "someone else made it"}
		s.History, t.Ended = remember(s.History, r), append(t.Ended, r)
		s.Pacing.forgetFailures()
	}
	s.Pacing.Seen, t.changed = SeenSize{Size: size, Steered: steered, At: o.At, Since: since}, true
}

package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

// HistoryLength is how many past resizes the state keeps.
const HistoryLength = 20

// Touched stamps a state that is about to be written, and drops what has expired.
func (s State) Touched(now time.Time) State {
	s.CreatedOn, s.UpdatedOn = cmp.Or(s.CreatedOn, now), now
	if !now.Before(s.Pacing.Deferred.Until) {
		s.Pacing.Deferred = Deferred{}
	}
	return s
}

// claim reserves the decision's resize, and starts its cooldown.
func (s *State) claim(d *Decision, token string, now time.Time) {
	// The original rewrites its timestamps in milliseconds, and the claim must still match after that.
	now = now.Truncate(time.Millisecond)
	s.Pacing.Claim = Claim{
		Resize:     Resize{Started: now, From: d.Current, To: d.Wanted, Steered: d.Steered, Method: string(d.Method), Why: d.Why()},
		Token:      token,
		PriorStart: s.LastStart,
		PriorEnd:   s.LastEnd,
	}
	s.LastStart, s.LastEnd = now, time.Time{}
	s.Method = string(d.Method)
	s.PreviousSize, s.RequestedSize = int64(d.Scale.Units(d.Current)), int64(d.Scale.Units(d.Wanted))
	if d.standInFrom != 0 && d.Wanted > d.Current {
		s.Pacing.StandIn = StandInGrowth{From: d.standInFrom, Last: now}
	}
}

// End records how the running resize r ended, and returns r completed with that.
func (s *State) End(r Resize, result Operation, now time.Time) Resize {
	asked := r.To
	r.Outcome, r.Ended, r.Error = result.Outcome, result.Ended, result.Error
	attempts, nearer := &s.Pacing.ScaleOut, func(a, b capacity.Size) bool { return a < b }
	if asked < r.From {
		attempts, nearer = &s.Pacing.ScaleIn, func(a, b capacity.Size) bool { return a > b }
	}
	switch r.Outcome {
	case Succeeded:
		if !r.Steered {
			r.To = cmp.Or(result.Size, asked)
		}
		s.LastEnd = r.Ended
		attempts.Last = s.LastResize()
		if r.To == r.From {
			// It gave nothing. A floor waits for no cooldown, so only this keeps it from asking at every poll.
			*attempts = attempts.failed(asked, "", attempts.Last, nearer)
			break
		}
		s.Pacing.forgetFailures()
		s.Pacing.Seen = SeenSize{Size: r.To, Steered: r.Steered, At: lo.Latest(s.Pacing.Seen.At, attempts.Last), Since: attempts.Last}
		if r.To >= s.Pacing.Deferred.Size {
			s.Pacing.Deferred = Deferred{}
		}
	case Failed:
		r.Ended = cmp.Or(r.Ended, now)
		*attempts = attempts.failed(asked, result.Refusal, r.Ended, nearer)
		s.Withdraw()
	case Unconfirmed:
		// It may have begun, so the cooldown stays; it may not, so calls that always time out still slow down.
		*attempts = attempts.failed(asked, "", r.Started, nearer)
		attempts.Last = r.Started
	default:
		attempts.Last = r.Started
	}
	s.unclaim()
	s.History = remember(s.History, r)
	return r
}

// forgetFailures ends both back-offs, since what failed from one size says little about another.
func (p *Pacing) forgetFailures() {
	p.ScaleOut, p.ScaleIn = Attempts{Last: p.ScaleOut.Last}, Attempts{Last: p.ScaleIn.Last}
}

// Withdraw gives up the running resize as if it had never been claimed, and puts the earlier cooldown back.
func (s *State) Withdraw() {
	var prior Claim
	if s.claimed() {
		prior = s.Pacing.Claim
	}
	s.LastStart, s.LastEnd = prior.PriorStart, prior.PriorEnd
	s.unclaim()
}

func (s *State) unclaim() {
	s.OperationID, s.Method, s.PreviousSize, s.RequestedSize = "", "", 0, 0
	s.Pacing.Claim = Claim{}
}

// remember adds r to the history. A run of failures takes one place, so that it cannot push out the real resizes.
func remember(history []Resize, r Resize) []Resize {
	if n := len(history); n > 0 {
		last := history[n-1]
		if last.Outcome == Failed && r.Outcome == Failed || last.Outcome.unknown() && last.Started.Equal(r.Started) {
			history = history[:n-1]
		}
	}
	return append(slices.Clip(history[max(0, len(history)-HistoryLength+1):]), r)
}

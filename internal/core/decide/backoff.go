package decide

import (
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

const (
	firstBackoff   = time.Minute
	longestBackoff = 30 * time.Minute
	// longestHalvingWait caps the back-off while an overloaded resource has a smaller step left to try.
	// At 30 minutes each, four halvings would leave it overloaded for two hours.
	longestHalvingWait = 8 * time.Minute
	// failureMemory is how long failures still count once nothing has been tried again.
	failureMemory = 3 * time.Hour
	// mostTried bounds Attempts.Tried, with room for every hold.
	mostTried = MaxHolds + 12
)

// recent returns the attempts without failures that are too old to say anything about the next try.
func (a Attempts) recent(now time.Time) Attempts {
	if now.After(a.RetryAt.Add(failureMemory)) {
		return Attempts{Last: a.Last}
	}
	return a
}

// failed adds a resize that did not reach its size. Refusal is SizeRefused, Quota or empty.
func (a Attempts) failed(to capacity.Size, refusal Reason, at time.Time, nearer func(a, b capacity.Size) bool) Attempts {
	a = a.recent(at)
	a.Failures++
	a.RetryAt = at.Add(a.backoff())
	if !slices.Contains(a.Tried, to) {
		a.Tried = append(slices.Clip(a.Tried[max(0, len(a.Tried)-mostTried+1):]), to)
	}
	if refusal != "" && (a.Refused == 0 || !nearer(a.Refused, to)) {
		a.Refused, a.Quota = to, refusal == Quota
	}
	return a
}

// backoff is how long the last failure is waited out.
func (a Attempts) backoff() time.Duration {
	wait := firstBackoff
	for i := 1; i < a.Failures && wait < longestBackoff; i++ {
		wait *= 2
	}
	return min(wait, longestBackoff)
}

// retryScaleOut lowers the wanted size to one that may be had, and returns when it may be asked for.
func (c *deliberation) retryScaleOut() time.Time {
	past := c.state.Pacing.ScaleOut.recent(c.now)
	if past.RetryAt.IsZero() {
		return time.Time{}
	}
	// Without a refused size, only a back-off that still runs is a reason to ask for less than is wanted.
	waiting := c.now.Before(past.RetryAt)
	var untried request
	for _, floor := range c.unmet {
		if size := min(floor.size, c.Wanted); !slices.Contains(past.Tried, size) && (past.Refused != 0 || waiting && floor.by.Code == ByHold) {
			untried.raise(size, floor.by)
		}
	}
	switch {
	case untried.size > 0:
		if untried.size < c.Wanted {
			c.Wanted, c.Driver, c.Limit = untried.size, untried.by, Factor{}
		}
	case past.Refused != 0 && c.Wanted >= past.Refused:
		half := max(c.Scale.RoundDown(c.Scale.Units(c.Current+past.Refused)/2), c.Scale.Fit(c.Current+1))
		c.settleFor(min(half, c.Wanted), past)
		if c.Overloaded && !slices.Contains(past.Tried, c.Wanted) {
			return past.RetryAt.Add(min(0, longestHalvingWait-past.backoff()))
		}
		return past.RetryAt
	}
	// The back-off is for asking the same again, which a new hold or a size below all that were refused is not.
	if untried.by.Code == ByHold || c.Wanted < past.Refused && !slices.Contains(past.Tried, c.Wanted) {
		return time.Time{}
	}
	return past.RetryAt
}

// retryScaleIn is retryScaleOut for the other direction, in which nothing is urgent.
func (c *deliberation) retryScaleIn() time.Time {
	past := c.state.Pacing.ScaleIn.recent(c.now)
	if c.Wanted <= past.Refused {
		half := min(c.Scale.RoundUp(c.Scale.Units(c.Current+past.Refused)/2), c.Scale.Below(c.Current))
		c.settleFor(max(half, c.Wanted), past)
	}
	return past.RetryAt
}

func (c *deliberation) settleFor(size capacity.Size, past Attempts) {
	c.Wanted, c.Limit, c.refused = size, Factor{Code: SizeRefused}, past.Refused
	if past.Quota {
		c.Limit.Code = Quota
	}
}

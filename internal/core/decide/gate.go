package decide

import (
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

const (
	// scaleInMaxAge is how old the metrics behind a scale-in may be. The load may have returned since.
	scaleInMaxAge = 3 * time.Minute
	// A scale-in that waits for the end of the hour starts in these minutes, so that it is over before the next is billed.
	hourEndOpens, hourEndCloses = 50 * time.Minute, 55 * time.Minute
)

// gate decides whether the wanted size can be asked for now.
func (c *deliberation) gate() {
	running, busy := c.state.Running(c.Scale)
	if c.Method == Direct {
		c.noteDirect(running, busy)
	}
	if due := c.state.Pacing.ScaleInDue; c.now.Before(due) || !c.policy.ScaleInAtHourEnd && c.Method != Predictive {
		c.scaleInDue = due
	}

	switch {
	case c.Wanted == c.Current:
		c.explainNoChange()
	case busy || c.seen.Condition == InProgress:
		c.Reason = InProgress
	case c.Wanted > c.Current:
		c.gateScaleOut()
	default:
		c.gateScaleIn()
	}
	switch {
	case c.Resizes() && c.policy.DryRun:
		c.Reason = DryRun
	case c.Steered && c.Reason == ScaleOut:
		c.Reason = RaiseMinimum
	case c.Steered && c.Reason == ScaleIn:
		c.Reason = LowerMinimum
	}
}

// noteDirect says what the state must remember of a DIRECT job, which may not fire again for a day.
func (c *deliberation) noteDirect(running Resize, busy bool) {
	c.ordered = c.Max
	if c.Steered {
		c.ordered = min(c.Max, c.Managed.Max)
	}
	// While a scale-in runs the service still shows the old size, which may look like enough.
	c.deferred = c.ordered > c.state.assuredSize(c.seen, c.Steered, c.now) || busy && c.ordered > running.To
}

func (c *deliberation) gateScaleOut() {
	c.Reason = ScaleOut
	cooldown := c.policy.ScaleOutCooldown
	if c.Overloaded {
		cooldown = c.policy.OverloadCooldown
	}
	cooled := c.state.LastResize().Add(cooldown)
	switch {
	case c.Method == Direct || c.Steered:
		cooled = time.Time{}
	case c.minimum.size > c.Current:
		// A floor is met at once, but what the load asks for beyond it still waits.
		if c.now.Before(cooled) && c.Wanted > c.minimum.size {
			c.Wanted, c.Driver, c.Limit = c.minimum.size, c.minimum.by, Factor{Code: WithinCooldown}
		}
		cooled = time.Time{}
	}
	if !c.wait(BackingOff, c.retryScaleOut()) {
		c.wait(WithinCooldown, cooled)
	}
}

func (c *deliberation) gateScaleIn() {
	c.Reason = ScaleIn
	switch {
	case c.wait(BackingOff, c.retryScaleIn()):
	case c.wait(WithinCooldown, c.lastChange().Add(c.policy.ScaleInCooldown)):
	case c.wait(DailyWriteQuota, c.nextWrite()):
	case c.now.Sub(c.seen.MeasuredAt) > scaleInMaxAge:
		c.Reason = StaleMessage
	case c.policy.ScaleInAtHourEnd && c.Method != Direct || c.keepsPaidHour():
		c.waitForHourEnd()
	}
}

// lastChange is when anyone last changed the size. One that the state does not know yet has only just been seen.
func (c *deliberation) lastChange() time.Time {
	if last := c.state.Pacing.Seen; last.Size != capacity.Unknown && last.Size != c.Current {
		return lo.Latest(c.state.LastChange(), c.seen.At)
	}
	return c.state.LastChange()
}

// nextWrite is when a service with a daily quota of writes can spare one for a scale-in.
func (c *deliberation) nextWrite() time.Time {
	pacing, limits := &c.state.Pacing, &c.policy.Constraints
	if limits.ScaleInSpacing == 0 {
		return time.Time{}
	}
	// None is spent on shrinking what has just failed to grow.
	return lo.Latest(pacing.ScaleIn.Last.Add(limits.ScaleInSpacing), limits.NextScaleInTurn, pacing.ScaleOut.RetryAt)
}

// waitForHourEnd stores when the wait is over, so that a job whose polls miss those minutes comes down at its next one.
func (c *deliberation) waitForHourEnd() {
	hour, due := c.now.Truncate(time.Hour), c.state.Pacing.ScaleInDue
	if due.IsZero() {
		if due = hour.Add(hourEndOpens); !c.now.Before(hour.Add(hourEndCloses)) {
			due = due.Add(time.Hour)
		}
	}
	if c.wait(PaidHour, due) {
		c.scaleInDue = due
	}
}

func (c *deliberation) wait(reason Reason, until time.Time) bool {
	if !c.now.Before(until) {
		return false
	}
	c.Reason, c.Until = reason, until
	return true
}

// explainNoChange picks the reason that an operator would most want to hear.
func (c *deliberation) explainNoChange() {
	byOrder := func(f Factor) bool { return f.Code == ByHold || f.Code == BySchedule }
	if c.Method != Direct && !c.Steered && !c.Capped() && !byOrder(c.Limit) && c.Limit.Code != AboveMax {
		if by, found := c.blocker(); found && (by.Code == NoData || by.Code == StaleData) {
			if c.Reason = by.Code; c.Limit.Code != StandInLimit {
				c.Limit = by
			}
			return
		}
		if by, found := c.noted(RecentScaleOut); found {
			c.Limit = by
		}
	}
	switch {
	case byOrder(c.Limit) || c.Limit.Code == ManagedLimit:
		c.Reason = c.Limit.Code
	case byOrder(c.Driver):
		c.Reason = c.Driver.Code
	case c.Current > c.Max && (c.Method != Direct || c.Limit.Code == DatabaseFloor):
		c.Reason = AboveMax
	case c.Limit.Code != "":
		c.Reason = c.Limit.Code
	case c.Current == c.Max:
		c.Reason = MaxSize
	default:
		c.Reason = CurrentSize
	}
}

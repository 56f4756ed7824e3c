package decide

import (
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

const (
	// deferralLifetime is how long a DIRECT scale-out that could not start stays wanted.
	deferralLifetime = 90 * time.Minute
	// A DIRECT order is dated a little ahead, so that a job which fires again by then needs no write.
	// One that keeps firing is dated further ahead.
	firstDirectLead, repeatedDirectLead = 2 * time.Minute, 15 * time.Minute
)

// Step is one poll's effect on one resource: the state brought up to date, and the decision made from it.
type Step struct {
	State    State
	Decision Decision
	// Ended are the resizes that were found to be over, ours or anyone's.
	Ended []Resize
	// HoldEvents are the holds and releases that no Scaler has logged yet.
	HoldEvents []HoldEvent

	polledAt        time.Time
	scaleInCooldown time.Duration
	// changed says that State is no longer what is stored.
	changed bool
}

// Advance brings State up to date with an observation and with its operation's lookup, and decides.
// A Step can be used again, as a backtest does for its millions of polls.
func (t *Step) Advance(p *Policy, o *Observation, op Operation, now time.Time) {
	t.Ended, t.HoldEvents, t.polledAt, t.changed = nil, nil, o.MeasuredAt, false
	t.scaleInCooldown = p.ScaleInCooldown
	t.reconcile(p, o, op, now)
	t.noticeHolds()
	t.Decision = Decide(p, o, &t.State, now)
}

// Next returns the state to store, if any. Where the decision is to resize, it holds the claim, under the given token.
func (t *Step) Next(now time.Time, token string) (next State, write bool) {
	next, write, d := t.State, t.changed, &t.Decision
	if d.Resizes() {
		next.claim(d, token, now)
		write = true
	}
	pacing := &next.Pacing
	if d.deferred && d.ordered > next.DeferredSize(now) {
		pacing.Deferred, write = Deferred{Size: d.ordered, Until: now.Add(deferralLifetime)}, true
	}
	// After a resize, its cooldown keeps the size.
	if d.ordered > 0 && (d.Steered || !d.deferred && !d.Resizes()) {
		order := pacing.Direct.renewed(d.ordered, t.polledAt)
		if d.Steered {
			order.Until = order.At.Add(t.scaleInCooldown)
		}
		pacing.Direct, write = order, write || order.Size != pacing.Direct.Size || !order.At.Equal(pacing.Direct.At)
	}
	if d.Driver.Code != "" && !d.scaleInDue.Equal(pacing.ScaleInDue) {
		pacing.ScaleInDue, write = d.scaleInDue, true
	}
	return next, write
}

func (o DirectOrder) renewed(size capacity.Size, fired time.Time) DirectOrder {
	switch {
	case size != o.Size || fired.Sub(o.At) > repeatedDirectLead:
		return DirectOrder{Size: size, At: fired.Add(firstDirectLead)}
	case fired.After(o.At):
		return DirectOrder{Size: size, At: fired.Add(repeatedDirectLead)}
	default:
		return o
	}
}

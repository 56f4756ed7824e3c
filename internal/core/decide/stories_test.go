package decide_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/holds"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// timeline takes one resource through the Scaler's steps.
type timeline struct {
	now    time.Time
	policy decide.Policy
	state  decide.State
	writes int
}

func newTimeline() *timeline {
	return &timeline{now: noon, policy: decide.Policy{
		Scale: nodes, Method: decide.Linear, Min: 1, Max: 40, Step: 2, OverloadStep: 5, OverloadThreshold: 90,
		ScaleOutCooldown: 5 * time.Minute, OverloadCooldown: 5 * time.Minute, ScaleInCooldown: 30 * time.Minute,
	}}
}

// step decides on an observation, and stores what the Scaler would.
func (l *timeline) step(policy decide.Policy, seen decide.Observation, op decide.Operation) *decide.Decision {
	step := decide.Step{State: l.state}
	step.Advance(&policy, &seen, op, l.now)
	if next, write := step.Next(l.now, "token"); write {
		l.state = next
		l.writes++
	}
	return &step.Decision
}

func (l *timeline) at(size capacity.Size, cpu float64) decide.Observation {
	return observed(l.now, size, measured("cpu", decide.Primary, 65, 5, cpu))
}

func (l *timeline) poll(size capacity.Size, cpu float64) *decide.Decision {
	return l.step(l.policy, l.at(size, cpu), decide.Operation{})
}

// handle is a poll of an idle resource by a job of its own, whose message is of some age.
func (l *timeline) handle(method decide.Method, least, most, size capacity.Size, age time.Duration) *decide.Decision {
	policy, seen := l.policy, l.at(size, 1)
	policy.Method, policy.Min, policy.Max = method, least, most
	seen.At, seen.MeasuredAt = l.now.Add(-age), l.now.Add(-age)
	return l.step(policy, seen, decide.Operation{})
}

// end ends the claimed resize now.
func (l *timeline) end(result decide.Operation) {
	result.Ended = l.now
	l.state.End(l.state.Pacing.Claim.Resize, result, l.now)
}

func (l *timeline) succeed(size capacity.Size) {
	l.end(decide.Operation{Outcome: decide.Succeeded, Size: size})
}

// playUnderQuota polls every two minutes under a steady demand, and returns the sizes asked for and the last decision.
func (l *timeline) playUnderQuota(size *capacity.Size, demand float64, quota capacity.Size, length time.Duration) (asked []capacity.Size, d *decide.Decision) {
	for end := l.now.Add(length); l.now.Before(end); l.pass(2 * time.Minute) {
		if d = l.poll(*size, 100*demand/float64(*size)); !d.Resizes() {
			continue
		}
		if asked = append(asked, d.Wanted); d.Wanted > quota {
			l.end(decide.Operation{Outcome: decide.Failed, Refusal: decide.Quota})
		} else {
			*size = d.Wanted
			l.succeed(d.Wanted)
		}
	}
	return asked, d
}

func (l *timeline) pass(d time.Duration) {
	l.now = l.now.Add(d)
}

func assertDecision(t *testing.T, d *decide.Decision, reason decide.Reason, wanted capacity.Size) {
	t.Helper()
	assert.Equal(t, []any{reason, wanted}, []any{d.Reason, d.Wanted}, d.Explain())
}

func TestAScaleOutThatGivesNothingBacksOff(t *testing.T) {
	l := newTimeline()
	for _, wait := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
		require.Equal(t, decide.ScaleOut, l.handle(decide.Linear, 8, 10, 3, 0).Reason)
		l.succeed(3)

		d := l.handle(decide.Linear, 8, 10, 3, 0)
		assert.Equal(t, decide.BackingOff, d.Reason)
		assert.Equal(t, l.now.Add(wait), d.Until)
		l.pass(wait)
	}

	l.handle(decide.Linear, 8, 10, 3, 0)
	l.succeed(4)
	assert.Equal(t, decide.ScaleOut, l.handle(decide.Linear, 8, 10, 4, 0).Reason, "any progress ends the back-off")
}

func TestDirectOutlastsAScaleInThatWasNeverRecorded(t *testing.T) {
	l := newTimeline()
	require.Equal(t, decide.ScaleIn, l.handle(decide.Linear, 1, 10, 9, 0).Reason)

	// The Scaler died. Its claim runs out while the operation still runs, and the service still shows the old size.
	l.pass(10 * time.Minute)
	require.False(t, l.handle(decide.Direct, 1, 9, 9, 0).Resizes())
	l.pass(10 * time.Minute)
	require.False(t, l.handle(decide.Linear, 1, 10, 9, 0).Resizes())

	l.pass(10 * time.Minute)
	d := l.handle(decide.Linear, 1, 10, 1, 0)
	assert.Equal(t, decide.ScaleOut, d.Reason)
	assert.EqualValues(t, 9, d.Wanted)
}

func TestDirectOutlastsAScaleInThatEndedAfterItsPoll(t *testing.T) {
	l := newTimeline()
	require.Equal(t, decide.ScaleIn, l.handle(decide.Linear, 1, 10, 9, 0).Reason)
	l.succeed(1)

	// The message shows the size from before, and the Scaler could not read it again.
	l.pass(time.Minute)
	require.False(t, l.handle(decide.Direct, 1, 9, 9, 2*time.Minute).Resizes())

	l.pass(time.Minute)
	d := l.handle(decide.Linear, 1, 10, 1, 0)
	assert.Equal(t, decide.ScaleOut, d.Reason)
	assert.EqualValues(t, 9, d.Wanted)
}

func TestARefusedSizeIsHalvedUntilTheQuotaIsReached(t *testing.T) {
	l, size := newTimeline(), capacity.Size(20)
	asked, d := l.playUnderQuota(&size, 20, 24, 40*time.Minute)
	assert.Equal(t, []capacity.Size{31, 25, 22, 31, 26, 24, 31, 27, 25, 25, 25}, asked)
	assert.Equal(t, decide.Quota, d.Limit.Code)
	assert.Contains(t, d.Explain(), "the quota holds it")

	l.playUnderQuota(&size, 20, 40, 30*time.Minute)
	assert.EqualValues(t, 31, size, "once the quota is raised")
}

func TestANewHoldIsTriedDuringABackOff(t *testing.T) {
	l, size := newTimeline(), capacity.Size(4)
	l.policy.Min = 24
	asked, d := l.playUnderQuota(&size, 2, 4, time.Hour)
	require.Contains(t, asked, capacity.Size(14))
	require.Equal(t, decide.BackingOff, d.Reason)

	require.NoError(t, holds.Place(&l.state, decide.Hold{Name: "h", Min: 14, Placed: l.now, Until: l.now.Add(time.Hour)}, l.now))
	assertDecision(t, l.poll(4, 50), decide.ScaleOut, 14)
	l.end(decide.Operation{Outcome: decide.Failed, Refusal: decide.Quota})
	assert.Equal(t, decide.BackingOff, l.poll(4, 50).Reason, "it is tried once")
}

func TestAResizeByHandDelaysOnlyScaleIns(t *testing.T) {
	l := newTimeline()
	l.poll(10, 65)
	l.pass(2 * time.Minute)
	assertDecision(t, l.poll(30, 21), decide.WithinCooldown, 10)
	assert.Equal(t, []any{decide.External, capacity.Size(10), capacity.Size(30)}, []any{l.state.History[0].Outcome, l.state.History[0].From, l.state.History[0].To})

	hot := *l
	assertDecision(t, hot.poll(30, 78), decide.ScaleOut, 36)
	l.pass(30 * time.Minute)
	assertDecision(t, l.poll(30, 21), decide.ScaleIn, 10)
}

func TestAnEditThatKeepsTheSizeIsNoResize(t *testing.T) {
	l := newTimeline()
	l.poll(10, 65)
	l.pass(10 * time.Minute)
	seen := l.at(10, 99)
	seen.Resized.At = l.now.Add(-time.Minute)
	seen.Metrics[0].Untimed, seen.Metrics[0].Points[0].Time = false, l.now.Add(-3*time.Minute)
	assertDecision(t, l.step(l.policy, seen, decide.Operation{}), decide.ScaleOut, 16)
}

func TestSizeSamplesThatNeverAgreeDelayAScaleOutOnlyForAWhile(t *testing.T) {
	l := newTimeline()
	poll := func() *decide.Decision {
		seen := l.at(10, 99)
		seen.Resized = decide.Change{At: l.now, From: 5}
		seen.Metrics[0].Untimed, seen.Metrics[0].Points[0].Time = false, l.now.Add(-4*time.Minute)
		return l.step(l.policy, seen, decide.Operation{})
	}
	assertDecision(t, poll(), decide.StaleData, 10)
	l.pass(16 * time.Minute)
	assertDecision(t, poll(), decide.ScaleOut, 16)
}

func TestASteadyResourceIsWrittenOnceAnHour(t *testing.T) {
	l := newTimeline()
	for range 90 {
		l.poll(10, 65)
		l.pass(2 * time.Minute)
	}
	assert.Equal(t, 3, l.writes)
}

func TestADirectJobKeepsASizeThatWasAlreadyRight(t *testing.T) {
	l := newTimeline()
	for range 30 {
		l.pass(2 * time.Minute)
		l.handle(decide.Direct, 1, 12, 12, 0)
	}
	assert.LessOrEqual(t, l.writes, 6)

	l.pass(29 * time.Minute)
	assertDecision(t, l.poll(12, 5), decide.RecentDirect, 12)
	other := *l
	assertDecision(t, other.handle(decide.Direct, 1, 4, 12, 0), decide.ScaleIn, 4)
	l.pass(16 * time.Minute)
	assertDecision(t, l.poll(12, 5), decide.ScaleIn, 1)
}

func TestTotalCPUAtMostDoublesTheSizeInADay(t *testing.T) {
	l, size := newTimeline(), capacity.Size(5)
	play := func(length time.Duration) {
		for end := l.now.Add(length); l.now.Before(end); l.pass(10 * time.Minute) {
			seen := l.at(size, 100)
			seen.Metrics[0].StandIn = true
			if d := l.step(l.policy, seen, decide.Operation{}); d.Resizes() {
				size = d.Wanted
				l.succeed(size)
			}
		}
	}
	play(24 * time.Hour)
	assert.EqualValues(t, 10, size)
	play(time.Hour)
	assert.EqualValues(t, 20, size)
}

func TestTheSizeEndsAnOperationThatCannotBeLookedUp(t *testing.T) {
	l := newTimeline()
	assertDecision(t, l.poll(10, 78), decide.ScaleOut, 12)
	l.state.OperationID = "op"
	failing := decide.Operation{ID: "op", Lookup: decide.LookupUnanswered}

	l.pass(10 * time.Minute)
	assertDecision(t, l.step(l.policy, l.at(10, 78), failing), decide.InProgress, 12)
	l.step(l.policy, l.at(12, 65), failing)
	assert.Empty(t, l.state.OperationID)
	assert.Equal(t, decide.Succeeded, l.state.History[0].Outcome)
}

func TestScaleInsWaitForTheEndOfTheHour(t *testing.T) {
	for interval, want := range map[time.Duration]string{2 * time.Minute: "12:50", 7 * time.Minute: "12:56", 15 * time.Minute: "13:00", time.Hour: "13:00"} {
		l := newTimeline()
		l.policy.ScaleInAtHourEnd = true
		for d := l.poll(10, 20); !d.Resizes(); d = l.poll(10, 20) {
			require.Equal(t, decide.PaidHour, d.Reason)
			l.pass(interval)
		}
		assert.Equal(t, want, l.now.Format("15:04"), "polled every %s", interval)
	}

	l := newTimeline()
	l.policy.ScaleInAtHourEnd = true
	l.poll(10, 20)
	l.pass(50 * time.Minute)
	l.poll(10, 65)
	l.pass(20 * time.Minute)
	assertDecision(t, l.poll(10, 20), decide.PaidHour, 4)
}

func TestSteeringRaisesAtOnceAndLowersAfterTheCooldown(t *testing.T) {
	l := newTimeline()
	l.policy.SteerManaged, l.policy.Min = true, 4
	poll := func(method decide.Method, most, minimum capacity.Size) *decide.Decision {
		policy, seen := l.policy, l.at(9, 99)
		policy.Method, policy.Max = method, most
		seen.Manage(decide.ManagedLimits{Min: minimum, Max: 30})
		return l.step(policy, seen, decide.Operation{})
	}
	assertDecision(t, poll(decide.Linear, 40, 4), decide.CurrentSize, 4)

	l.pass(time.Minute)
	d := poll(decide.Direct, 35, 4)
	assertDecision(t, d, decide.RaiseMinimum, 30)
	assert.Equal(t, decide.ManagedLimit, d.Limit.Code)
	l.succeed(9)

	l.pass(20 * time.Minute)
	assert.False(t, poll(decide.Linear, 40, 30).Resizes())
	l.pass(15 * time.Minute)
	assertDecision(t, poll(decide.Linear, 40, 30), decide.LowerMinimum, 4)
	l.succeed(9)

	l.pass(time.Hour)
	assertDecision(t, poll(decide.Linear, 40, 12), decide.WithinCooldown, 4)
}

package holds_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/holds"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

func TestAHoldGivenAgainIsNeverDoubledOrWeakened(t *testing.T) {
	now := time.Date(2027, time.March, 2, 12, 0, 0, 0, time.UTC)
	first := decide.Hold{Name: "sale", Reason: "sale", Min: 5000, Placed: now, Until: now.Add(time.Hour)}
	var held decide.State
	require.NoError(t, holds.Place(&held, first, now))

	for length, lasts := range map[time.Duration]time.Duration{time.Minute: time.Hour, 2 * time.Hour: 2 * time.Hour} {
		again := first
		again.Until = now.Add(length)
		next := held
		require.NoError(t, holds.Place(&next, again, now))
		require.Len(t, next.Holds, 1)
		assert.Equal(t, now.Add(lasts), next.Holds[0].Until)
	}
	assert.Equal(t, []decide.Hold{first}, held.Holds, "a copy shares nothing that changes")

	lower, later := first, first
	lower.Min, later.From = 1000, now.Add(time.Minute)
	for _, other := range []decide.Hold{lower, later} {
		require.ErrorContains(t, holds.Place(&held, other, now), "already in place")
	}

	holds.Release(&held, []string{"sale"}, "ann@example.com", now.Add(time.Minute))
	assert.Empty(t, held.ActiveHolds(now), "even for a host whose clock is behind")
	require.NoError(t, holds.Place(&held, lower, now.Add(time.Minute)))
	assert.Len(t, held.Holds, 2, "the name is free again, and the old hold is history")
}

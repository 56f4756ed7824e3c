package statetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/holds"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// Clock tests that a backend's replies give away a host's wrong clock. The backend's own must be right.
func Clock(t *testing.T, backend Backend) {
	t.Helper()
	p := backend.Place(t)
	p.Write(t, ID, Full())
	for off, want := range map[time.Duration]string{
		4 * time.Minute: "", -4 * time.Minute: "", 6 * time.Minute: "ahead of the state store's", -5 * time.Hour: "behind the state store's",
	} {
		host := Place{state.ClockChecked{Store: p, Now: func() time.Time { return time.Now().Add(off) }}, p.At}
		for _, record := range host.Records(t.Context(), append(IDs(1), ID)) {
			if want == "" {
				require.NoError(t, record.Err, off)
				continue
			}
			err := host.SwapAll(t.Context(), marked("skewed"), time.Now(), record)[0]
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, "NTP")
			assert.Equal(t, gcp.Permanent, gcp.KindOf(err))
		}
	}
	assert.Equal(t, Full(), p.Read(t, ID).State)

	stalled := time.Now().Add(-time.Hour)
	slow := state.ClockChecked{Store: p, Now: func() time.Time {
		defer func() { stalled = stalled.Add(2 * time.Hour) }()
		return stalled
	}}
	assert.Equal(t, Full(), Place{slow, p.At}.Read(t, ID).State, "a slow read is not a wrong clock")
}

// LostReplies tests that an update whose commit gets no answer is made at most once, and reported truly.
func LostReplies(t *testing.T, server *Server, backend Backend) {
	t.Helper()
	p := backend.Place(t)
	now := time.Now()
	hold := func(name string) error {
		return state.Update(t.Context(), p, now, func(_ int, s *decide.State) error {
			return holds.Place(s, decide.Hold{Name: name, Until: now.Add(time.Hour)}, now)
		}, p.Records(t.Context(), IDs(1))...)[0]
	}
	server.LoseReply()
	require.NoError(t, hold("stored"))

	server.Before(func(method string) error {
		if method == "Commit" {
			return status.Error(codes.Unavailable, "the request was lost")
		}
		return nil
	})
	err := hold("lost")
	require.ErrorContains(t, err, "may or may not have been stored")
	assert.Equal(t, gcp.Unanswered, gcp.KindOf(err))

	holds := p.Read(t, IDs(1)[0]).State.Holds
	require.Len(t, holds, 1)
	assert.Equal(t, "stored", holds[0].Name)
	assert.Equal(t, 3, server.TakeCalls()["Commit"], "the one that was stored, and two tries of the other")
}

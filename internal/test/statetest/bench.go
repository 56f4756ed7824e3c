package statetest

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Benchmark measures a backend on the server, which it makes delay every call by 20 ms.
func Benchmark(b *testing.B, server *Server, backend Backend) {
	b.Helper()
	filled := backend.Place(b)
	ids := IDs(10_000)
	seen := decide.State{Pacing: decide.Pacing{Seen: Full().Pacing.Seen}}
	require.NoError(b, filled.Create(b.Context(), ids, seen))
	server.Before(func(string) error {
		time.Sleep(20 * time.Millisecond)
		return nil
	})
	load := func(ids []resource.ID) func(*testing.B) {
		return func(b *testing.B) {
			b.Helper()
			for b.Loop() {
				require.NoError(b, filled.Load(b.Context(), filled.At, ids)[0].Err)
			}
		}
	}
	b.Run("load 1", load(ids[:1]))
	b.Run("load 10000", load(ids))
	records := filled.Records(b.Context(), ids[:1000])
	b.Run("swap 1000 together", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, errors.Join(filled.SwapAll(b.Context(), seen, time.Now(), records...)...))
		}
	})
	b.Run("swap 100 apart", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, errors.Join(together(100, func(i int) error { return filled.SwapAll(b.Context(), Full(), time.Now(), records[i])[0] })...))
		}
	})
}

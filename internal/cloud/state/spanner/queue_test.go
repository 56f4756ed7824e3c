package spanner

import (
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

func TestWritesThatArriveDuringATransactionShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls []int
		release := make(chan struct{})
		q := queue{transact: func(writes []state.Write) ([]state.Snapshot, error) {
			<-release
			calls = append(calls, len(writes))
			answers := make([]state.Snapshot, len(writes))
			for i, w := range writes {
				answers[i].State = w.Next
			}
			return answers, nil
		}}
		ask := func(name string) {
			answers, err := q.submit(t.Context(), []state.Write{{Next: decide.State{Method: name}}})
			assert.Equal(t, []state.Snapshot{{State: decide.State{Method: name}}}, answers)
			assert.NoError(t, err)
		}
		go ask("first")
		synctest.Wait()
		for i := range mostWrites + 20 {
			go ask(strconv.Itoa(i))
		}
		synctest.Wait()
		close(release)
		synctest.Wait()
		assert.Equal(t, []int{1, mostWrites, 20}, calls)
	})
}

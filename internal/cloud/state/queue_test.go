package state_test

import (
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

func TestWhatArrivesDuringACallSharesTheNextAndGetsItsOwnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls []int
		release := make(chan struct{})
		q := state.Queue[string]{Most: 50, Call: func(names []string) ([]state.Snapshot, error) {
			<-release
			calls = append(calls, len(names))
			answers := make([]state.Snapshot, len(names))
			for i, name := range names {
				answers[i].State.Method = name
			}
			return answers, nil
		}}
		ask := func(name string) {
			answers, err := q.Do(t.Context(), []string{name})
			assert.NoError(t, err)
			assert.Equal(t, []state.Snapshot{{State: decide.State{Method: name}}}, answers)
		}
		go ask("first")
		synctest.Wait()
		for i := range q.Most + 20 {
			go ask(strconv.Itoa(i))
		}
		synctest.Wait()
		close(release)
		synctest.Wait()
		assert.Equal(t, []int{1, q.Most, 20}, calls)
	})
}

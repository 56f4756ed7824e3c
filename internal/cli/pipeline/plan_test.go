package pipeline

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/spanner"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// slowLoader takes a minute over the records of the project "slow".
type slowLoader struct{}

func (slowLoader) Load(_ context.Context, at resource.Database, ids []resource.ID) []state.Snapshot {
	if at.Project == "slow" {
		<-time.After(time.Minute)
	}
	return make([]state.Snapshot, len(ids))
}

func TestARoundWaitsForASlowStoreButNotForAStalledPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		messages := newArrivals()
		send := func(project string) {
			m, err := message.Decode(fmt.Appendf(nil, `{"projectId":%q,"instanceId":"i","currentSize":3}`, project), config.Reader{"spanner": spanner.Product}, time.Now())
			require.NoError(t, err)
			require.NoError(t, messages.put(t.Context(), m))
		}
		rounds := make(chan []string, 2)
		done := eachRound(plan(t.Context(), scaler.Planner{States: slowLoader{}, Now: time.Now}, messages), func(r round) []*scaler.Job {
			jobs := r.jobs()
			rounds <- lo.Map(jobs, func(j *scaler.Job, _ int) string { return j.Message.ProjectID })
			return jobs
		})

		send("slow")
		send("quick")
		<-time.After(roundGap + time.Millisecond)
		send("straggler")
		close(messages)

		assert.Equal(t, []string{"straggler"}, <-rounds)
		assert.Equal(t, []string{"quick", "slow"}, <-rounds)
		assert.Len(t, <-done, 3)
	})
}

package gcp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

func TestWhereMonitoringIsAStandInSoAreSchedulerAndResourceManager(t *testing.T) {
	t.Setenv("MONITORING_EMULATOR_HOST", "127.0.0.1:1")
	t.Setenv("SCHEDULER_EMULATOR_HOST", "")
	t.Setenv("RESOURCEMANAGER_EMULATOR_HOST", "")
	e := gcp.EndpointsFromEnv()
	assert.Equal(t, []string{"127.0.0.1:1", "127.0.0.1:1"}, []string{e.Emulator(gcp.Scheduler), e.Emulator(gcp.ResourceManager)})

	t.Setenv("SCHEDULER_EMULATOR_HOST", "127.0.0.1:2")
	assert.Equal(t, "127.0.0.1:2", gcp.EndpointsFromEnv().Emulator(gcp.Scheduler))
}

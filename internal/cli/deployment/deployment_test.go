package deployment_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/deployment"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/testbed"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]deployment.Deployment{
		"shop":                          {Project: "shop"},
		"shop/us-central1":              {Project: "shop", Region: "us-central1"},
		"example.com:shop/europe-west1": {Project: "example.com:shop", Region: "europe-west1"},
	} {
		got, err := deployment.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, text, got.String())
	}
	for _, text := range []string{"", "shop/", "/us-central1", "projects/shop/locations/us-central1", "Shop", "shop\n"} {
		_, err := deployment.Parse(text)
		require.ErrorContains(t, err, "PROJECT/REGION", text)
	}
}

func TestJobs(t *testing.T) {
	bed := testbed.New(t)
	payload := []byte(`[{"projectId": "shop", "instanceId": "orders"}]`)
	for _, job := range []sandbox.Job{
		{Region: "us-central1", ID: "renamed", Topic: "projects/central/topics/scale", Payload: payload, LastRun: bed.Now(), LastCode: codes.NotFound},
		{Region: "us-central1", ID: "broken", Topic: testbed.PollerTopic, Payload: []byte("{"), Paused: true},
		{Region: "us-central1", ID: "backup", Topic: "projects/central/topics/backups", Payload: []byte(`{"instanceId": "orders"}`)},
		{Region: "us-central1", ID: "http"},
		{Region: "europe-west1", ID: "main", Topic: testbed.PollerTopic, Payload: payload, LastRun: bed.Now().Add(-time.Minute)},
	} {
		job.Project = "central"
		bed.PutJob(job)
	}
	list := func(project, region string) ([]deployment.Job, error) {
		return deployment.Deployment{Project: project, Region: region}.Jobs(t.Context(), gcp.Endpoints{Sandbox: bed.Addr()})
	}

	jobs, err := list("central", "")
	require.NoError(t, err)
	require.Len(t, jobs, 3)
	assert.Equal(t, "projects/central/locations/europe-west1/jobs/main", jobs[0].Name())
	assert.Equal(t, payload, jobs[0].Payload)
	assert.True(t, jobs[0].Enabled())
	require.NoError(t, jobs[0].LastError)
	assert.False(t, jobs[1].Enabled())
	assert.Zero(t, jobs[1].LastRun)
	require.NoError(t, jobs[1].LastError, "it has never run")
	assert.Equal(t, gcp.NotFound, gcp.KindOf(jobs[2].LastError))

	jobs, err = list("central", "europe-west1")
	require.NoError(t, err)
	assert.Len(t, jobs, 1)

	_, err = list("shop", "")
	require.ErrorContains(t, err, "no Cloud Scheduler job in shop")

	bed.Fail(codes.PermissionDenied, "ListJobs")
	_, err = list("central", "")
	require.ErrorContains(t, err, "roles/cloudscheduler.viewer")
}

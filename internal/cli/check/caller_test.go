package check_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/check"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/deployment"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/payload"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/testbed"
)

func TestWithoutCredentialsNothingElseIsTried(t *testing.T) {
	w := newWorld(t)
	// Without a stand-in for Monitoring, credentials are looked for.
	w.Options.Endpoints = gcp.Endpoints{Emulators: map[gcp.Service]string{}}
	for _, service := range []gcp.Service{gcp.Spanner, gcp.Bigtable, gcp.Firestore, gcp.PubSub, gcp.Scheduler, gcp.ResourceManager} {
		w.Options.Endpoints.Emulators[service] = w.Addr()
	}
	w.TakeCalls()
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "absent.json"))
	requireLine(t, w.check(), "FAIL", "credentials", "Fix: gcloud auth application-default login")

	testbed.Login{Expired: true}.Apply(t)
	requireLine(t, w.check(), "FAIL", "credentials", "invalid_grant", "Fix: gcloud auth application-default login")

	testbed.Login{Email: "oncall@example.com"}.Apply(t)
	requireLine(t, w.check("--impersonate-service-account", scalerAccount), "FAIL", "credentials",
		"add-iam-policy-binding "+scalerAccount+" --member user:oncall@example.com --role roles/iam.serviceAccountTokenCreator")
	assert.Empty(t, w.TakeCalls())
}

func printed(t *testing.T, findings []check.Finding) testbed.Output {
	t.Helper()
	var text strings.Builder
	report := check.NewReport(findings)
	require.NoError(t, report.Write(&text))
	return testbed.Output{Stdout: text.String(), Code: map[bool]int{false: 1}[report.Passed]}
}

func TestAPersonsCredentials(t *testing.T) {
	testbed.Login{Email: "scaler-team@example.com", MayActAs: pollerAccount}.Apply(t)
	person, findings := check.Identify(t.Context(), gcp.Endpoints{}, "")
	requireLine(t, printed(t, findings), "OK", "credentials", "scaler-team@example.com", "the Poller and the Scaler")
	requireLine(t, printed(t, findings), "WARN", "quota-project", "Fix: gcloud auth application-default set-quota-project")

	_, findings = check.Identify(t.Context(), gcp.Endpoints{}, pollerAccount)
	requireLine(t, printed(t, findings), "OK", "credentials", pollerAccount, "checked as the Poller")

	w := newWorld(t)
	w.Revoke("projects/shop/instances/orders", "spanner.instances.update")
	jobs, err := deployment.Deployment{Project: "central"}.Jobs(t.Context(), w.Options.Endpoints)
	require.NoError(t, err)
	payloads := fleet.PayloadsOf(payload.Reader{Services: app.New(w.Options).Config}, jobs)
	requireLine(t, printed(t, check.Run(t.Context(), w.Options, person, payloads, fleet.Merge(payloads))),
		"WARN", "permissions", "you lack spanner.instances.update", "--impersonate-service-account")
	requireLine(t, printed(t, check.Run(t.Context(), w.Options, person, nil, fleet.Merge(payloads))),
		"FAIL", "permissions", "--member user:scaler-team@example.com")
}

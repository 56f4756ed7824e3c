package check

import (
	"context"
	"strings"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/identity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

const setQuotaProject = "gcloud auth application-default set-quota-project PROJECT"

// component is the Poller, the Scaler, or as a set both.
type component int

const (
	asPoller component = 1 << iota
	asScaler
	asBoth = asPoller | asScaler
)

func (c component) String() string {
	return map[component]string{asPoller: "the Poller", asScaler: "the Scaler", asBoth: "the Poller and the Scaler"}[c]
}

// Caller is the account that the checks are made as.
type Caller struct {
	identity.Identity
}

// Identify finds the default credentials, and with them those of the account to impersonate, if one is given.
// If a finding is a failure, nothing else can be checked.
func Identify(ctx context.Context, endpoints gcp.Endpoints, impersonate string) (Caller, []Finding) {
	// Google has no emulator of Monitoring, and every poll needs it, so this means that nothing is real.
	if endpoints.Emulator(gcp.Monitoring) != "" {
		return Caller{identity.Identity{Email: impersonate}}, []Finding{{OK, Credentials, impersonate, "emulators need none", ""}}
	}
	own, err := identity.Find(ctx)
	if err != nil {
		return Caller{}, []Finding{{Fail, Credentials, "", "there are no credentials that work: " + err.Error(), "gcloud auth application-default login"}}
	}
	caller := Caller{own}
	if impersonate != "" {
		if caller.Identity, err = own.Impersonate(ctx, impersonate); err != nil {
			fix := "gcloud services enable iamcredentials.googleapis.com; gcloud iam service-accounts add-iam-policy-binding " + impersonate +
				" --member " + Caller{own}.member() + " --role roles/iam.serviceAccountTokenCreator"
			return Caller{}, []Finding{{Fail, Credentials, "", err.Error(), fix}}
		}
	}
	quota := Finding{OK, QuotaProject, "", "a service account needs none", ""}
	if caller.QuotaProject != "" {
		quota.Detail = "calls are counted against " + caller.QuotaProject
	} else if caller.User {
		quota = Finding{Warn, QuotaProject, "", "none is set, and some APIs refuse a person's credentials without one", setQuotaProject}
	}
	return caller, []Finding{{OK, Credentials, caller.Email, "the credentials work, and are checked as " + caller.acts().String(), ""}, quota}
}

// acts tells by a service account's name whether it runs only one of the components.
func (c Caller) acts() component {
	name, _, _ := strings.Cut(strings.ReplaceAll(c.Email, "autoscaler", ""), "@")
	switch poller, scaler := strings.Contains(name, "poller"), strings.Contains(name, "scaler"); {
	case c.User || poller == scaler:
		return asBoth
	case poller:
		return asPoller
	default:
		return asScaler
	}
}

// member returns the caller as an IAM policy names it.
func (c Caller) member() string {
	switch {
	case c.Email == "":
		return "MEMBER"
	case c.User:
		return "user:" + c.Email
	default:
		return "serviceAccount:" + c.Email
	}
}

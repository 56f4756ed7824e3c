// Package check finds out whether the autoscaler will work for some payloads, and if not why. It changes nothing.
package check

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/deployment"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

// concurrentCalls bounds the calls of one kind of check that are under way at once.
const concurrentCalls = 64

// checker is one run of the checks. Its methods may run concurrently.
type checker struct {
	*app.App

	caller  Caller
	entries []*config.Entry
	// jobs has each deployed job, by the Place.File of its entries. It is empty when the payloads are files.
	jobs map[string]*deployment.Job
	iam  *iamClients
	// countersProject is where a command's counters go, if the environment says.
	countersProject string

	mu       sync.Mutex
	findings []Finding
}

// Run checks the chosen entries of the payloads, with the caller's credentials.
func Run(ctx context.Context, options app.Options, caller Caller, payloads []fleet.Payload, chosen config.Config) []Finding {
	endpoints := options.Endpoints
	endpoints.Credentials = caller.Credentials
	c := &checker{
		App:    app.New(app.Options{Endpoints: endpoints, Now: options.Now, Store: options.Store, Log: slog.New(slog.DiscardHandler)}),
		caller: caller, jobs: map[string]*deployment.Job{}, iam: newIAMClients(endpoints),
	}
	if options.Counters != nil {
		c.countersProject = options.Counters.Project
	}
	defer c.Close()     //nolint:errcheck // It only read.
	defer c.iam.close() // Likewise.
	for i := range chosen.Entries {
		c.entries = append(c.entries, &chosen.Entries[i])
	}
	problems := chosen.Problems
	for _, p := range payloads {
		problems = slices.Concat(problems, p.Config.Skipped)
		if p.Job != nil {
			c.checkJob(p.Job)
			for _, e := range p.Config.Entries {
				c.jobs[e.Place.File] = p.Job
			}
		}
	}
	c.checkPayloads(problems)
	c.checkSharedResources()

	var checks sync.WaitGroup
	checks.Go(func() { c.checkPermissions(ctx) })
	checks.Go(func() { c.checkTopics(ctx) })
	checks.Go(func() { c.checkState(ctx, c.checkResources(ctx)) })
	checks.Wait()
	c.checkAPIs()
	return c.findings
}

func (c *checker) add(findings ...Finding) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.findings = append(c.findings, findings...)
}

func (c *checker) checkPayloads(problems []config.Problem) {
	for _, p := range problems {
		status := Fail
		if p.Warning {
			status = Warn
		}
		// Without these two, a problem's text is its place and its cause.
		fix := p.Fix
		p.Warning, p.Fix = false, ""
		c.add(Finding{status, Payloads, "", strings.TrimSuffix(p.Error(), "; "), fix})
	}
	for _, e := range c.entries {
		if c.jobs[e.Place.File] != nil && e.ScalerTopic == "" {
			c.add(Finding{
				Fail, Payloads, e.ID().String(), "the Poller function refuses an entry without scalerPubSubTopic",
				`add it in job ` + e.Place.File + `, as "projects/PROJECT/topics/TOPIC"`,
			})
		}
	}
	if len(c.entries) > 0 {
		c.add(Finding{OK, Payloads, "", report.Count(len(c.entries), "entry is", "entries are") + " valid", ""})
	}
}

func (c *checker) checkAPIs() {
	if !slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Check == APIs }) && len(c.entries) > 0 {
		c.add(Finding{OK, APIs, "", "no call found its API disabled", ""})
	}
}

// eachOf calls do for every key and value, a bounded number at once.
func eachOf[K comparable, V any](items map[K]V, do func(K, V)) {
	gcp.Each(lo.Keys(items), concurrentCalls, func(key K) { do(key, items[key]) })
}

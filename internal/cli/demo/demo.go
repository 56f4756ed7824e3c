// Package demo plays a simulated day through the real Poller and Scaler, against the sandbox.
package demo

import (
	"context"
	_ "embed"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/demo/memory"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/pipeline"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/poller"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// Payload is played when the user gives none.
//
//go:embed payload.yaml
var Payload []byte

// MaxEntries keeps a demo short, and its report readable.
const MaxEntries = 10

const (
	scalerTopic  = "projects/demo/topics/scaler-topic"
	pollInterval = 4 * time.Minute
	dayLength    = 24 * time.Hour
)

var (
	// midnight begins a Monday, so that weekday schedules open.
	midnight = time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)
	// The outage falls on the evening's decline, when there is most to gain by shrinking.
	outageStart, outageEnd = midnight.Add(18 * time.Hour), midnight.Add(20 * time.Hour)
)

// Day is what happened.
type Day struct {
	Resources []*Story       `json:"resources"`
	Errors    []report.Error `json:"errors"`
}

// Story is one resource's day.
type Story struct {
	report.Resource

	Resizes []Resize `json:"resizes"`
	// BlindPolls had no data, and BlindScaleIns is how many of them shrank it.
	BlindPolls    int `json:"pollsWithoutData"`
	BlindScaleIns int `json:"scaleInsWithoutData"`

	label    string
	decision *decide.Decision
	subject  subject
}

// Resize is one resize, with its reason.
type Resize struct {
	Time time.Time `json:"time"`
	decide.Summary

	Why string `json:"why"`
}

// Play runs the entries through a day.
func Play(ctx context.Context, entries []config.Entry) (*Day, error) {
	var elapsed atomic.Int64
	now := func() time.Time { return midnight.Add(time.Duration(elapsed.Load())) }

	services, err := sandbox.Start(sandbox.Options{Now: now})
	if err != nil {
		return nil, err
	}
	defer services.Close()
	a := app.New(app.Options{Endpoints: gcp.Endpoints{Sandbox: services.Addr()}, Now: now, Log: slog.New(slog.DiscardHandler), Store: memory.New()})
	defer a.Close() //nolint:errcheck // Only connections to the sandbox are open.

	entries = slices.Clone(entries)
	services.CreateTopic(scalerTopic)
	for i := range entries {
		entries[i].ScalerTopic, entries[i].DownstreamTopic = scalerTopic, ""
	}
	subjects, err := populate(services, entries)
	if err != nil {
		return nil, err
	}
	services.SetBlank(func(sandbox.Sample) bool { return !now().Before(outageStart) && now().Before(outageEnd) })

	day := new(Day)
	for ; now().Before(midnight.Add(dayLength)) && ctx.Err() == nil; elapsed.Add(int64(pollInterval)) {
		outcome := pipeline.Outcome{Failures: a.Poller.Poll(ctx, entries, poller.ToScale, a.Publish).Failures}
		for _, published := range services.Take(scalerTopic) {
			outcome.Results = append(outcome.Results, a.Scale(ctx, published.GetData(), now()))
		}
		day.record(outcome, subjects, now())
	}
	slices.SortFunc(day.Resources, func(a, b *Story) int { return a.subject.order - b.subject.order })
	return day, ctx.Err()
}

func (d *Day) record(outcome pipeline.Outcome, subjects map[string]subject, now time.Time) {
	for _, e := range report.Errors(nil, outcome) {
		if !slices.Contains(d.Errors, e) {
			d.Errors = append(d.Errors, e)
		}
	}
	for _, r := range outcome.Results {
		if r.Decision == nil {
			continue
		}
		story := d.story(r, subjects)
		if r.Decision.Resizes() {
			story.Resizes = append(story.Resizes, Resize{now, r.Decision.Summary(), r.Decision.Why()})
		}
		if r.Decision.MissingData() {
			story.BlindPolls++
			if r.Decision.Reason == decide.ScaleIn {
				story.BlindScaleIns++
			}
		}
	}
}

func (d *Day) story(r scaler.Result, subjects map[string]subject) *Story {
	resource := report.ResourceOf(&r.Message.Settings)
	if i := slices.IndexFunc(d.Resources, func(s *Story) bool { return s.Resource == resource }); i >= 0 {
		return d.Resources[i]
	}
	story := &Story{Resource: resource, label: r.Message.ID().String(), decision: r.Decision, subject: subjects[r.Message.ID().Name()]}
	d.Resources = append(d.Resources, story)
	return story
}

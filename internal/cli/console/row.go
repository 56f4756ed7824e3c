package console

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/billing"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// row is one resource, as every page shows it.
type row struct {
	ID resource.ID
	// Decision and Status are nil if the resource could not be read. It can have them and Errors too.
	Decision *report.Decision
	Status   *report.Status
	Errors   []string

	// Signs has the most urgent first, and is never empty.
	Signs []sign
	// Load is nil unless it was measured.
	Load *decide.Suggestion
	// Nodes is the size, in a unit that all resources share.
	Nodes float64
	// Price is nil unless the list price is known. Cost is that of an hour at the present size.
	Price *billing.Price
	Cost  float64

	// text is what a search looks through, in lower case.
	text string
}

// describe fills in all that follows from the decision, the status and the errors.
func (r *row) describe(now time.Time) {
	words := append([]string{r.ID.Qualified()}, r.Errors...)
	if d := r.Decision; d != nil {
		r.Load = report.MeasuredLoad(d.Whole)
		traits := d.Message.Facts.Traits(&d.Message.Settings, now)
		plan := billing.PlanOf(d.Message.Product, traits)
		r.Nodes = float64(d.Whole.Size) / float64(plan.Node)
		if price, known := plan.ListPrice(); d.Reason == decide.FreeInstance {
			r.Price = &billing.Price{Name: "Free instance"}
		} else if known {
			r.Price = &price
			r.Cost, _ = plan.Hourly(d.Whole.Size)
		}
		words = append(words, string(d.Method), string(d.Reason))
		for _, h := range r.Status.Holds {
			words = append(words, h.Name, h.Reason, h.Author)
		}
	}
	r.Signs = signsOf(r, now)
	for _, s := range r.Signs {
		words = append(words, s.Label)
	}
	r.text = strings.ToLower(strings.Join(words, "\n"))
}

// Sign returns the most urgent sign.
func (r *row) Sign() sign { return r.Signs[0] }

// DryRun reports whether the decision is that of a dry run.
func (r *row) DryRun() bool { return r.Decision != nil && r.Decision.Message.DryRun }

// NoLoad says why there is no Load.
func (r *row) NoLoad() string {
	if slices.ContainsFunc(r.Decision.Whole.Suggestions, func(s decide.Suggestion) bool { return s.Kind == decide.Primary && s.Note == decide.StaleData }) {
		return "just resized"
	}
	return "unknown"
}

// Next returns the next decision in a few words.
func (r *row) Next() string {
	d := r.Decision.Whole
	wanted := d.Scale.Format(d.Wanted)
	switch {
	case d.Reason == decide.ScaleOut:
		return "Scale out to " + wanted
	case d.Reason == decide.ScaleIn:
		return "Scale in to " + wanted
	case d.Resizes():
		return "Move Google's minimum to " + wanted
	case r.Status.Running != nil && !d.Steered:
		return "Resizing to " + d.Scale.Format(r.Status.Running.Resize.To)
	case d.Wanted != d.Current && d.Reason == decide.DryRun:
		return "Would go to " + r.Decision.Wanted()
	case d.Wanted != d.Current:
		return "Waiting to go to " + r.Decision.Wanted()
	case d.Steered:
		return "Keep Google's minimum at " + wanted
	case d.Reason == decide.ManagedAutoscaling:
		return "Left to Google's autoscaler"
	default:
		return "Stay at " + wanted
	}
}

// Link returns the address of the resource's page.
func (r *row) Link() string { return link(r.ID, r.query()) }

func (r *row) query() url.Values {
	if r.DryRun() {
		return url.Values{"entry": {dryRunEntry}}
	}
	return url.Values{}
}

const dryRunEntry = "dry-run"

func link(id resource.ID, query url.Values) string {
	return address(path.Join("/resource", url.PathEscape(id.Service), url.PathEscape(id.Project), url.PathEscape(id.Instance), url.PathEscape(id.Cluster)), query)
}

func address(page string, query url.Values) string {
	return strings.TrimSuffix(page+"?"+query.Encode(), "?")
}

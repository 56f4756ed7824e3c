package console

import (
	"net/http"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/schedule"
)

// timeRange is how far the chart looks back and ahead, and the time that each of its points sums up.
type timeRange struct {
	Key               string
	back, ahead, step time.Duration
}

var timeRanges = []timeRange{
	{"6h", 6 * time.Hour, 75 * time.Minute, time.Minute},
	{"24h", schedule.Day, 3 * time.Hour, 2 * time.Minute},
	{"3d", 3 * schedule.Day, 8 * time.Hour, 5 * time.Minute},
	{"7d", 7 * schedule.Day, 16 * time.Hour, 15 * time.Minute},
}

// resourcePage answers "why is it this size?". Without a decision, it has only the row and the commands.
type resourcePage struct {
	*row

	Commands []command
	Ranges   []choice
	// Chart is nil unless the resource's entry has a metric of its load.
	Chart *chart
	// Metrics has the cells of each metric's row in `plan`.
	Metrics [][]string
	// Events are newest first, and HistoryNotes say whether older ones are lost.
	Events       []event
	HistoryNotes []string
}

func (c *console) resourcePage(r *http.Request, p *page) {
	id := resource.ID{Service: r.PathValue("service"), Project: r.PathValue("project"), Instance: r.PathValue("instance"), Cluster: r.PathValue("cluster")}
	found := p.snapshot.find(id, r.URL.Query().Get("entry") == dryRunEntry)
	if found == nil && id.Cluster != "" {
		// The clusters of an instance that cannot be read are not known, but its error is.
		if whole := p.snapshot.find(id.WithCluster(""), false); whole != nil && whole.Decision == nil {
			found = whole
		}
	}
	if found == nil {
		p.notFound("The payloads have no resource " + id.Qualified() + ".")
		return
	}
	body := &resourcePage{row: found}
	// No command takes an entry that was refused.
	if slices.ContainsFunc(p.snapshot.payloads.Entries, func(e config.Entry) bool { return e.ID().Covers(found.ID) }) {
		body.Commands = commandsFor(found, c.Flags)
	}
	p.Title, p.Section, p.Body = id.String(), "fleet", body
	if found.Decision == nil {
		return
	}

	for _, s := range found.Decision.Whole.Suggestions {
		body.Metrics = append(body.Metrics, report.MetricRow(found.Decision.Whole, s))
	}
	history := (&report.Fleet{At: p.ReadAt, Instances: []report.Status{*found.Status}}).History(time.Time{})
	for _, e := range slices.Backward(history.Events) {
		body.Events = append(body.Events, event{&e})
	}
	body.HistoryNotes = history.Notes

	chosen := timeRanges[max(0, slices.IndexFunc(timeRanges, func(t timeRange) bool { return t.Key == r.URL.Query().Get("range") }))]
	for _, t := range timeRanges {
		query := found.query()
		query.Set("range", t.Key)
		body.Ranges = append(body.Ranges, choice{Key: t.Key, Link: link(id, query), Chosen: t == chosen})
	}
	body.Chart = c.chartFor(r, p, body, chosen)
}

// chartFor reads a resource's past, and draws it with the events and the orders of that time.
func (c *console) chartFor(r *http.Request, p *page, body *resourcePage, span timeRange) *chart {
	entry := p.snapshot.entryOf(body.row)
	if entry == nil {
		return nil
	}
	spec, err := entry.Spec(body.Decision.Message.Facts, p.Now)
	if err != nil {
		return nil // The entry does not suit the resource, which the page says.
	}
	primary := entry.Primary()
	read := c.pasts.get(r.Context(), body.ID, &entry.Settings, *primary, span.back)
	if read.Expires.Before(p.expires) {
		p.expires = read.Expires
	}
	drawn := newChart(body.row, spec.Targets[config.MetricIndex(entry.Metrics, primary.Name)], read, span, p.Now)

	orders := holdOrders(body.row)
	alone := fleet.Selection{Config: config.Config{Entries: []config.Entry{*entry}}}
	for from := drawn.From; from.Before(drawn.Until); {
		week := fleet.Schedules(alone, from)
		orders, from = append(orders, scheduleOrders(week.Windows)...), week.Until
	}
	drawn.Lanes = drawn.lanes(orders)
	drawn.mark(body.Events)
	return drawn
}

// event is an entry of the timeline.
type event struct{ *report.Event }

// Icon returns the name of the event's icon.
func (e event) Icon() string {
	switch {
	case e.Kind == string(decide.HoldReleased):
		return "released"
	case e.Hold != nil:
		return "held"
	case e.Outcome == string(decide.Failed):
		return "failing"
	case e.Outcome == string(decide.External):
		return "by-hand"
	case e.To > e.From:
		return "up"
	default:
		return "down"
	}
}

// Title returns what kind of event it is, in words.
func (e event) Title() string {
	if e.Kind == report.EventSteering {
		return "Steered"
	}
	return map[string]string{
		"released": "Released", "held": "Hold", "failing": "Resize", "by-hand": "By someone else", "up": "Scale-out", "down": "Scale-in",
	}[e.Icon()]
}

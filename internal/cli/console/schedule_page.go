package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/schedule"
)

// These keep the week of a large fleet readable. The page says what they leave out, and a search finds it.
const (
	mostTracks   = 100
	mostOpenings = 200
	mostNamed    = 6
)

// schedulePage answers "what will happen this week?".
type schedulePage struct {
	View view
	// Days divide the axis of the Tracks, which starts now.
	Days   []day
	Tracks []track
	// Resources counts those with a track, shown or not.
	Resources int
	Agenda    []*agendaDay
}

// day is the part of a day, in UTC, that lies on an axis.
type day struct {
	bar

	Date time.Time
}

// track is one resource's week.
type track struct {
	ID    resource.ID
	Link  string
	Lanes []*lane
}

// agendaDay is what opens on one day. The first may be what is open already, and then has no Date.
type agendaDay struct {
	Date     time.Time
	Openings []*opening
	More     int
}

// opening is an order, with all the resources that have the very same.
type opening struct {
	Kind, Name, Effect, Note string
	Start, End               time.Time
	Resources                []track
	More                     int
}

func (c *console) schedulePage(r *http.Request, p *page) {
	week := fleet.Schedules(p.snapshot.payloads, p.Now)
	along := axis{week.From, week.Until}
	body := &schedulePage{View: viewOf(r.URL.Query(), p.snapshot.rows), Days: along.days()}

	orders, links, unread := scheduleOrders(week.Windows), map[resource.ID]string{}, 0
	for _, r := range p.snapshot.rows {
		if r.Status == nil {
			unread++
		}
		if links[r.ID] == "" {
			orders = append(orders, holdOrders(r)...)
			// A schedule for a whole instance links to its clusters.
			links[r.ID.WithCluster("")] = view{Search: r.ID.WithCluster("").Qualified() + "/"}.link()
			links[r.ID] = link(r.ID, nil)
		}
	}
	orders = slices.DeleteFunc(orders, func(o order) bool {
		text := strings.ToLower(o.id.Qualified() + "\n" + o.name + "\n" + o.note)
		return !o.end.After(along.From) || !o.end.After(o.start) || !o.start.Before(along.Until) || !body.View.finds(o.id.Project, o.id.Service, text)
	})
	slices.SortStableFunc(orders, func(a, b order) int { return a.start.Compare(b.start) })

	byResource := map[resource.ID][]order{}
	for _, o := range orders {
		byResource[o.id] = append(byResource[o.id], o)
	}
	ids := slices.SortedFunc(maps.Keys(byResource), resource.Compare)
	for _, id := range ids[:min(len(ids), mostTracks)] {
		body.Tracks = append(body.Tracks, track{id, cmp.Or(links[id], "/"), along.lanes(byResource[id])})
	}
	body.Resources, body.Agenda = len(ids), agenda(orders, links, along.From)

	p.Title, p.Section, p.Body, p.Notes = "Schedule", "schedule", body, slices.Concat(p.Notes, week.Notes)
	if unread > 0 {
		p.Errors = append(slices.Clip(p.Errors), resources(unread)+" could not be read, so holds or schedules may be missing here. The fleet page says why.")
	}
}

func (a axis) days() (days []day) {
	for date := a.From.Truncate(schedule.Day); date.Before(a.Until); date = date.Add(schedule.Day) {
		b, _ := a.bar(date, date.Add(schedule.Day), "")
		days = append(days, day{b, date})
	}
	return days
}

// agenda groups orders, which are in the order of their starts, by day.
func agenda(orders []order, links map[resource.ID]string, now time.Time) (days []*agendaDay) {
	openings := map[order]*opening{}
	for _, o := range orders {
		id := o.id
		if o.id = (resource.ID{}); openings[o] == nil {
			openings[o] = &opening{Kind: o.kind, Name: o.name, Effect: o.effect, Note: o.note, Start: o.start, End: o.end}
			var date time.Time
			if o.start.After(now) {
				date = o.start.Truncate(schedule.Day)
			}
			if days == nil || !days[len(days)-1].Date.Equal(date) {
				days = append(days, &agendaDay{Date: date})
			}
			if today := days[len(days)-1]; len(today.Openings) < mostOpenings {
				today.Openings = append(today.Openings, openings[o])
			} else {
				today.More++
			}
		}
		if same := openings[o]; len(same.Resources) < mostNamed {
			same.Resources = append(same.Resources, track{ID: id, Link: cmp.Or(links[id], "/")})
		} else {
			same.More++
		}
	}
	return days
}

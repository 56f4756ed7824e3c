package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/holds"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// History is one timeline of some resources, oldest first.
type History struct {
	Events []Event `json:"events"`
	// Notes say where the state no longer holds all that was asked for.
	Notes  []string `json:"notes,omitempty"`
	Errors []Error  `json:"errors"`
}

// The kinds of event, beside the decide.HoldActions.
const (
	EventResize         = "RESIZE"
	EventExternalResize = "EXTERNAL_RESIZE"
	// These two move the minimum of Google's autoscaler, and not the size.
	EventSteering         = "STEERING"
	EventExternalSteering = "EXTERNAL_STEERING"
)

// Event is a resize by anyone, a hold or a release.
type Event struct {
	Time time.Time `json:"time"`
	Resource

	Kind string `json:"event"`
	// Author is known only for holds and releases.
	Author string `json:"author,omitzero"`
	Reason string `json:"reason"`
	Units  string `json:"units"`

	// These describe a resize.
	From    float64 `json:"from,omitzero"`
	To      float64 `json:"to,omitzero"`
	Outcome string  `json:"outcome,omitzero"`
	Method  string  `json:"method,omitzero"`

	Hold *Hold `json:"hold,omitzero"`
}

// History returns the events at or after since, as far as the resources' state holds them.
func (f *Fleet) History(since time.Time) History {
	history, cut := History{Errors: f.Errors}, 0
	for i := range f.Instances {
		s := &f.Instances[i]
		history.Events = append(history.Events, slices.DeleteFunc(s.events(), func(e Event) bool { return e.Time.Before(since) })...)
		if s.mayHaveForgotten(since, f.At) {
			cut++
		}
	}
	slices.SortStableFunc(history.Events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	if cut > 0 {
		history.Notes = []string{fmt.Sprintf("Earlier events of %s may be missing: the state keeps the last %d resizes and %d past holds. The Scaler's logs have the rest.",
			Count(cut, "resource", "resources"), decide.HistoryLength, holds.Past)}
	}
	return history
}

// events has the holds first, since a resize at the same time is likely to be their effect.
func (s *Status) events() []Event {
	var events []Event
	for _, h := range s.State.Holds {
		for _, e := range h.Events() {
			events = append(events, Event{
				Time: e.At.UTC(), Resource: s.Resource, Kind: string(e.Action), Author: e.Author, Reason: h.Reason, Units: s.Units, Hold: new(holdOf(h, s.Scale)),
			})
		}
	}
	resizes := s.Resizes
	if s.Running != nil {
		resizes = append([]Resize{*s.Running}, resizes...)
	}
	for _, r := range slices.Backward(resizes) {
		events = append(events, Event{
			Time: r.Started.UTC(), Resource: s.Resource, Kind: r.kind(), Reason: r.Explanation(), Units: s.Units,
			From: r.From, To: r.To, Outcome: r.Result(), Method: r.Method,
		})
	}
	return events
}

func (r Resize) kind() string {
	switch external := r.Outcome == decide.External; {
	case r.Steered && external:
		return EventExternalSteering
	case r.Steered:
		return EventSteering
	case external:
		return EventExternalResize
	default:
		return EventResize
	}
}

func (s *Status) mayHaveForgotten(since, now time.Time) bool {
	resizes, kept := s.State.History, s.State.Holds
	return len(resizes) >= decide.HistoryLength && resizes[0].Started.After(since) ||
		len(kept)-len(s.State.OpenHolds(now)) >= holds.Past && kept[0].Until.After(since)
}

// Change says in a few words what the event changed.
func (e *Event) Change() string {
	switch h := e.Hold; {
	case h == nil:
		change := number(e.From) + " to " + size(e.To, e.Units)
		if e.Kind == EventSteering || e.Kind == EventExternalSteering {
			change = "managed minimum " + change
		}
		if e.Outcome != string(decide.Succeeded) && e.Outcome != string(decide.External) {
			change += ", " + e.Outcome
		}
		return change
	case e.Kind == string(decide.HoldReleased) || h.Released && h.From.IsZero():
		// The end that was asked for is not kept, and the release has a row of its own.
		return h.Name + ": " + h.Effect
	case h.From.IsZero():
		return fmt.Sprintf("%s: %s until %s", h.Name, h.Effect, clock(h.Until))
	case h.Released:
		return fmt.Sprintf("%s: %s from %s", h.Name, h.Effect, clock(h.From))
	default:
		return fmt.Sprintf("%s: %s from %s until %s", h.Name, h.Effect, clock(h.From), clock(h.Until))
	}
}

// WriteText writes one row for each event.
func (h *History) WriteText(w io.Writer) error {
	if len(h.Events) == 0 && len(h.Errors) == 0 {
		_, err := fmt.Fprintln(w, "No event is on record.")
		return err
	} else if len(h.Events) == 0 {
		return nil
	}
	rows := [][]string{{"TIME", "INSTANCE", "EVENT", "CHANGE", "BY", "WHY"}}
	for i := range h.Events {
		e := &h.Events[i]
		rows = append(rows, []string{clock(e.Time), e.ID().String(), e.Kind, e.Change(), cmp.Or(e.Author, e.Method, none), e.Reason})
	}
	return Table(w, rows)
}

// WriteCSV writes one row for each event, safe to open in a spreadsheet.
func (h *History) WriteCSV(w io.Writer) error {
	rows := [][]string{{
		"time", "service", "projectId", "instanceId", "clusterId", "event", "from", "to", "units", "outcome", "method", "hold", "change", "author", "reason",
	}}
	for i := range h.Events {
		e := &h.Events[i]
		from, to, hold := number(e.From), number(e.To), ""
		if e.Hold != nil {
			from, to, hold = "", "", e.Hold.Name
		}
		rows = append(rows, []string{
			e.Time.Format(time.RFC3339), e.Service, e.ProjectID, e.InstanceID, e.ClusterID, e.Kind, from, to, e.Units, e.Outcome, e.Method, hold, e.Change(), e.Author, e.Reason,
		})
	}
	return CSV(w, rows)
}

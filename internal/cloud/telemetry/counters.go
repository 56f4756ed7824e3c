package telemetry

import (
	"cmp"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Prefix begins the name of every instrument.
const Prefix = "cloudspannerecosystem/autoscaler/"

type kind int

const (
	counter kind = iota
	// An alerting counter is one that alerts rest on, so it is never held back.
	alerting
	gauge
	histogram
)

type instrument struct {
	kind              kind
	name, description string
	// attributes are those beside the resource's own.
	attributes []string
}

const inUnits = ", in the service's finest unit, such as Spanner's processing units"

var (
	ofJob    = []string{"job_name", "team"}
	ofResize = []string{"scaling_method", "scaling_direction", "scaling_denied_reason"}

	// These hold the instrument of each outcome.
	payloads = map[bool]*instrument{
		true:  {alerting, "poller/requests-success", "Payloads that succeeded", nil},
		false: {alerting, "poller/requests-failed", "Payloads that failed", nil},
	}
	messages = map[bool]*instrument{
		true:  {alerting, "scaler/requests-success", "Messages that succeeded", nil},
		false: {alerting, "scaler/requests-failed", "Messages that failed", nil},
	}
	polls = map[bool]*instrument{
		true:  {counter, "poller/polling-success", "Polls of a resource that succeeded", nil},
		false: {alerting, "poller/polling-failed", "Polls of a resource that failed", nil},
	}
	resizes = map[decide.Outcome]*instrument{
		decide.Succeeded: {counter, "scaler/scaling-success", "Resizes that succeeded", ofResize},
		decide.Failed:    {alerting, "scaler/scaling-failed", "Resizes that failed", ofResize},
	}

	heartbeats  = &instrument{alerting, "poller/job-heartbeats", "Payloads of which a resource was polled", ofJob}
	jobErrors   = &instrument{alerting, "poller/job-errors", "Payloads that failed, by job", ofJob}
	denied      = &instrument{counter, "scaler/scaling-denied", "Decisions not to resize", ofResize}
	capped      = &instrument{alerting, "scaler/capped", "Decisions at the maximum while the load asked for more", nil}
	missingData = &instrument{alerting, "scaler/missing-data", "Decisions with a metric that had no data", nil}
	duration    = &instrument{histogram, "scaler/scaling-duration", "How long resizes took", ofResize}
	wanted      = &instrument{gauge, "scaler/wanted-size", "The wanted size" + inUnits, nil}
	needed      = &instrument{gauge, "scaler/needed-size", "The size that the load asks for, before any limit" + inUnits, nil}
	minimum     = &instrument{gauge, "scaler/min-size", "The minimum in force" + inUnits, nil}
	maximum     = &instrument{gauge, "scaler/max-size", "The maximum in force" + inUnits, nil}
	recommended = &instrument{gauge, "scaler/recommended-size", "The size that one metric asks for" + inUnits, []string{"metric"}}

	// bucketBounds are the histogram's, in milliseconds.
	bucketBounds = []float64{0, 10e3, 30e3, 60e3, 120e3, 180e3, 300e3, 600e3, 1200e3, 1800e3, 3600e3}
)

// Job says where a payload came from, as far as that is known.
type Job struct {
	Name, Team string
}

// PollerRequest counts one payload. It is a sign of its job's life if any of its resources was polled.
func (c *Counters) PollerRequest(job Job, polled, ok bool) {
	c.record(payloads[ok], resource.ID{}, 1)
	if polled {
		c.record(heartbeats, resource.ID{}, 1, job.Name, job.Team)
	}
	if !ok {
		c.record(jobErrors, resource.ID{}, 1, job.Name, job.Team)
	}
}

// ScalerRequest counts one message.
func (c *Counters) ScalerRequest(ok bool) {
	c.record(messages[ok], resource.ID{}, 1)
}

// Polled counts the poll of one resource.
func (c *Counters) Polled(id resource.ID, ok bool) {
	c.record(polls[ok], id, 1)
}

// Decided counts a decision. With sizeGauges, it also records the bounds and each metric's recommendation.
func (c *Counters) Decided(id resource.ID, d *decide.Decision, sizeGauges bool) {
	c.record(wanted, id, int64(d.Wanted))
	if d.Needed != capacity.Unknown {
		c.record(needed, id, int64(d.Needed))
	}
	if !d.Resizes() && d.Reason != decide.Refused {
		c.record(denied, id, 1, string(d.Method), direction(d.Current, d.Wanted), string(d.Reason))
	}
	if d.Capped() {
		c.record(capped, id, 1)
	}
	if d.MissingData() {
		c.record(missingData, id, 1)
	}
	if !sizeGauges {
		return
	}
	c.record(minimum, id, int64(d.Min))
	c.record(maximum, id, int64(d.Max))
	for _, m := range d.Suggestions {
		if m.Measured && m.Kind != decide.Veto && d.Method != decide.Direct {
			c.record(recommended, id, int64(m.Size), m.Name)
		}
	}
}

// Ended counts a resize whose outcome is known.
func (c *Counters) Ended(id resource.ID, r decide.Resize) {
	if outcome, known := resizes[r.Outcome]; known {
		c.record(outcome, id, 1, r.Method, direction(r.From, r.To))
	}
	if r.Outcome == decide.Succeeded && !r.Ended.IsZero() && !r.Started.IsZero() {
		c.record(duration, id, max(0, r.Ended.Sub(r.Started).Milliseconds()), r.Method, direction(r.From, r.To))
	}
}

func direction(from, to capacity.Size) string {
	return [...]string{"SCALE_DOWN", "SCALE_SAME", "SCALE_UP"}[1+cmp.Compare(to, from)]
}

package message

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/forecast"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

const (
	// Version goes up whenever a Scaler that ignored a new key could do harm. The original's messages state none.
	Version = 2
	// MaxBytes is the size limit of one message.
	MaxBytes = 1 << 20
)

var (
	// ErrInvalid marks a message that can never be acted on.
	ErrInvalid = errors.New("invalid message")
	// ErrTooLarge is the error for a message of more than MaxBytes.
	ErrTooLarge = errors.New("the message is over the limit of 1 MiB")
)

// observed is the keys of a message beside those of the settings and the facts. decide.Observation describes them.
type observed struct {
	Version          int       `json:"version"`
	MaxSizeDefaulted bool      `json:"maxSizeDefaulted,omitzero"`
	ObservedAt       time.Time `json:"observedAt,omitzero"`
	// CurrentSize is in the entry's units. Other sizes are in the service's finest.
	CurrentSize *float64              `json:"currentSize"`
	Condition   decide.Reason         `json:"obstacle,omitzero"`
	Managed     *decide.ManagedLimits `json:"managed,omitzero"`
	UpdatedAt   time.Time             `json:"updatedAt,omitzero"`
	ResizedAt   time.Time             `json:"resizedAt,omitzero"`
	ResizedFrom capacity.Size         `json:"resizedFrom,omitzero"`
	Metrics     []metric              `json:"metrics"`
	Gaps        []decide.Factor       `json:"gaps,omitempty"`
	Forecast    *forecast.Forecast    `json:"forecast,omitzero"`
}

// metric is the wire form of a decide.Metric.
type metric struct {
	Name      string  `json:"name"`
	Threshold float64 `json:"threshold"`
	// Margin is nil for the default.
	Margin *float64 `json:"margin,omitzero"`
	// Value is the highest point, and nil when there is no data.
	Value *float64 `json:"value,omitzero"`

	Scope  string         `json:"scope,omitzero"`
	Points []decide.Point `json:"points,omitempty"`
	// Period is in seconds, and left out for the usual 60.
	Period      uint32         `json:"period,omitzero"`
	StandIn     bool           `json:"upperBound,omitzero"`
	Unsmoothed  []decide.Point `json:"unsmoothed,omitempty"`
	Peak        float64        `json:"windowPeak,omitzero"`
	PeakUnknown bool           `json:"windowUnseen,omitzero"`
}

// Encode returns the message as JSON.
func (m *Message) Encode() ([]byte, error) {
	facts, err := json.Marshal(m.Facts)
	if err != nil {
		return nil, err
	}
	o := &m.Observation
	wire := observed{
		Version: Version, MaxSizeDefaulted: m.MaxSizeDefaulted, ObservedAt: o.MeasuredAt,
		CurrentSize: new(m.Scale().Units(o.Size)),
		Condition:   o.Condition, Managed: o.Managed, UpdatedAt: o.UpdatedAt, ResizedAt: o.Resized.At, ResizedFrom: o.Resized.From,
		Metrics: make([]metric, len(o.Metrics)), Gaps: o.Gaps, Forecast: o.Forecast,
	}
	for i := range o.Metrics {
		wire.Metrics[i] = encodeMetric(&o.Metrics[i])
	}
	return json.Marshal(&struct {
		*config.Settings
		*observed

		Facts jsontext.Value `json:",embed"` //nolint:staticcheck // The linter does not know this option of the JSON library.
	}{&m.Settings, &wire, facts})
}

func encodeMetric(m *decide.Metric) metric {
	wire := metric{
		Name: m.Name, Threshold: m.Threshold, Margin: &m.Margin,
		StandIn: m.StandIn, Unsmoothed: m.Unsmoothed, Peak: m.Peak, PeakUnknown: m.PeakUnknown,
	}
	if value, ok := decide.Highest(m.Points, time.Time{}); ok {
		wire.Value = &value
	}
	if !m.Untimed {
		wire.Points = m.Points
	}
	if m.Kind == decide.Signal {
		wire.Scope = config.ProjectScope
	}
	if m.Period > time.Minute {
		wire.Period = uint32(m.Period.Seconds())
	}
	return wire
}

// Decode reads and checks a message, ours or the original's. It is dated no later than sent, which is all
// the date that the original's have. With an error, Decode still returns whatever names it could read.
func Decode(data []byte, services config.Reader, sent time.Time) (*Message, error) {
	m := new(Message)
	if err := m.decode(data, services, sent); err != nil {
		return m, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return m, nil
}

func (m *Message) decode(data []byte, services config.Reader, sent time.Time) (err error) {
	if len(data) > MaxBytes {
		return ErrTooLarge
	}
	var wire observed
	wireErr := json.Unmarshal(data, &wire)
	m.Settings, err = services.Settings(data)
	if wire.Version > Version {
		return fmt.Errorf("it has version %d, and this Scaler understands up to %d; upgrade the Scaler", wire.Version, Version)
	}
	if err = cmp.Or(err, wireErr, wire.check()); err != nil {
		return err
	}
	if !m.NamesResource() {
		return errors.New("clusterId is missing; send the Poller's message, not a payload's entry")
	}
	if m.Facts, err = m.Product.ParseFacts(data); err != nil {
		return err
	}
	// One that is dated far ahead keeps its date, so that it is dropped for it.
	if wire.ObservedAt.IsZero() || wire.ObservedAt.After(sent) && CheckAge(wire.ObservedAt, sent) == nil {
		wire.ObservedAt = sent
	}
	m.MaxSizeDefaulted = m.MaxSizeDefaulted || wire.MaxSizeDefaulted
	m.Observation = wire.observation(m.Product.Builtins(&m.Settings), m.Facts.Traits(&m.Settings, wire.ObservedAt))
	return nil
}

func (w *observed) check() error {
	const largest = 1e9
	conditions := []decide.Reason{"", decide.InProgress, decide.ManagedAutoscaling, decide.FreeInstance, decide.NotReady}
	switch {
	case w.CurrentSize == nil || *w.CurrentSize < 0 || *w.CurrentSize > largest:
		return errors.New("currentSize is missing or out of range; send the Poller's message, not a payload's entry")
	case !slices.Contains(conditions, w.Condition):
		return fmt.Errorf("obstacle %q is not one that the Poller sends", w.Condition)
	case slices.ContainsFunc(w.Gaps, func(gap decide.Factor) bool { return gap.Code != decide.NoData && gap.Code != decide.EntryRefused }):
		return errors.New("a gap's code is not one that the Poller sends")
	case w.Managed != nil && (w.Managed.Min < 1 || w.Managed.Max < w.Managed.Min || w.Managed.Max > largest):
		return errors.New("the managed limits are out of range")
	}
	for _, m := range w.Metrics {
		if m.Name == "" || m.Threshold <= 0 || m.Margin != nil && *m.Margin < 0 {
			return fmt.Errorf("metric %q needs a name, a threshold above 0 and a margin of 0 or more", m.Name)
		}
	}
	return nil
}

func (w *observed) observation(builtins []config.Metric, traits config.Traits) decide.Observation {
	o := decide.Observation{
		Status: decide.Status{
			At: w.ObservedAt, Size: capacity.Size(math.Round(*w.CurrentSize * float64(traits.Scale.PerUnit))),
			UpdatedAt: w.UpdatedAt, Condition: w.Condition, Managed: w.Managed,
		},
		MeasuredAt: w.ObservedAt, Resized: decide.Change{At: w.ResizedAt, From: w.ResizedFrom},
		Metrics: make([]decide.Metric, len(w.Metrics)), Gaps: w.Gaps, Forecast: w.Forecast,
	}
	for i, wire := range w.Metrics {
		target := config.Metric{
			Name: wire.Name, Role: config.RoleOf(builtins, wire.Name, wire.Scope),
			RegionalThreshold: wire.Threshold, RegionalMargin: wire.Margin, Period: max(60, float64(wire.Period)),
		}.WithDefaults().Target(true) // The Poller has chosen by topology, so either of the two will do.
		m := decide.Metric{Target: target, StandIn: wire.StandIn, Unsmoothed: wire.Unsmoothed, Peak: wire.Peak, PeakUnknown: wire.PeakUnknown}
		switch {
		case wire.Value == nil:
		case len(wire.Points) == 0:
			m.Points, m.Untimed = []decide.Point{{Value: *wire.Value}}, true
		default:
			m.Points = wire.Points
		}
		o.Metrics[i] = m
	}
	// The original's Poller reports an outage as zeros.
	observe.DiscardImpossible(o.Metrics, traits.Rules.Empty)
	return o
}

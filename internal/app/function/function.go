// Package function adapts Pub/Sub CloudEvents to the Poller, the Scaler and the Forwarder.
//
// A handler returns an error only when the event should come again. One that can
// never succeed is logged, counted and acknowledged.
package function

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
)

// flushTimeout is how long a reply waits for the counters. After the reply the platform all but stops the processor.
const flushTimeout = 300 * time.Millisecond

// Handlers are the three functions.
type Handlers struct {
	App *app.App
	// Teams is the value of AUTOSCALER_TEAMS, and PollerTopic that of POLLER_TOPIC.
	Teams, PollerTopic string
}

// delivery is a Pub/Sub message, with the topic that it came from.
type delivery struct {
	Data      []byte    `json:"data"`
	Published time.Time `json:"publishTime"`
	// Attributes has the name of the job, if Cloud Scheduler was told to send it.
	Attributes struct {
		Job string `json:"job"`
	} `json:"attributes"`
	topic string
}

func open(e event.Event) (delivery, error) {
	var envelope struct {
		Message delivery `json:"message"`
	}
	if err := json.Unmarshal(e.Data(), &envelope); err != nil {
		return delivery{}, fmt.Errorf("the event is not a Pub/Sub message: %w", err)
	}
	d := envelope.Message
	d.Published = cmp.Or(d.Published, e.Time())
	d.topic = strings.TrimPrefix(e.Source(), "//pubsub.googleapis.com/")
	return d, nil
}

func (h *Handlers) openRecent(e event.Event) (delivery, error) {
	d, err := open(e)
	if err != nil {
		return d, err
	}
	return d, message.CheckAge(d.Published, h.App.Now())
}

// Poll takes a payload, and publishes one message for each resource.
func (h *Handlers) Poll(ctx context.Context, e event.Event) error {
	defer h.App.Counters.Flush(flushTimeout)

	d, err := h.openRecent(e)
	allowed, teamErr := teamOf(h.Teams, d.topic)
	job := telemetry.Job{Name: d.Attributes.Job}
	if allowed != nil {
		job.Team = allowed.Name
	}
	if err = cmp.Or(err, teamErr); err != nil {
		h.App.Log.ErrorContext(ctx, "The payload was not polled: "+err.Error())
		h.App.Counters.PollerRequest(job, false, false)
		return nil
	}

	c := h.App.Config.ReadJSON("payload.json", d.Data)
	c.RefuseFaulty(func(e *config.Entry) []config.Fault {
		if e.ScalerTopic == "" {
			return []config.Fault{config.Refuse("scalerPubSubTopic", "the Poller function needs it", `add it, as "projects/PROJECT/topics/TOPIC"`)}
		}
		return allowed.check(e)
	})
	for _, f := range h.App.Poll(ctx, job, c, h.App.Publish) {
		if f.Retry {
			return fmt.Errorf("%s: %w", f.Settings.ID().String(), f.Err)
		}
	}
	return nil
}

// Scale takes the message about one resource.
func (h *Handlers) Scale(ctx context.Context, e event.Event) error {
	defer h.App.Counters.Flush(flushTimeout)

	d, err := open(e)
	if err != nil {
		h.App.Scaler.Reject(ctx, new(message.Message), err)
		return nil
	}
	if result := h.App.Scale(ctx, d.Data, cmp.Or(d.Published, h.App.Now())); result.Retry {
		return result.Err
	}
	return nil
}

// Forward relays a payload, byte for byte, to the Poller's topic.
func (h *Handlers) Forward(ctx context.Context, e event.Event) error {
	err := h.forward(ctx, e)
	if err != nil {
		h.App.Log.ErrorContext(ctx, "The payload was not forwarded: "+err.Error())
	}
	if !gcp.KindOf(err).Transient() {
		return nil
	}
	return err
}

func (h *Handlers) forward(ctx context.Context, e event.Event) error {
	d, err := h.openRecent(e)
	// The Poller refuses a faulty entry alone, so all that matters here is that there are entries to tell apart.
	if err = cmp.Or(err, json.Unmarshal(config.Text(d.Data), new(jsontext.Value), config.Lenient)); err != nil {
		return err
	} else if h.PollerTopic == "" {
		return errors.New("POLLER_TOPIC is not set; set it to projects/PROJECT/topics/TOPIC")
	}
	var attributes map[string]string
	if job := d.Attributes.Job; job != "" {
		attributes = map[string]string{"job": job}
	}
	return h.App.Publisher.Publish(ctx, h.PollerTopic, d.Data, attributes)
}

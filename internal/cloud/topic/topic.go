// Package topic publishes to Pub/Sub, and waits for the answer.
package topic

import (
	"context"
	"fmt"
	"sync"
	"time"

	"cloud.google.com/go/pubsub/v2"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/option"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

// Delivery is how long a message waits to share a call, and whether it is sent again if that gets no answer.
type Delivery struct {
	delay time.Duration
	retry gax.CallOption
}

var (
	// Messages come by the thousand, and one that arrives twice does no harm.
	Messages = Delivery{8 * time.Millisecond, gcp.RetryOnce}
	// Events come singly, someone waits for each, and none may arrive twice.
	Events = Delivery{time.Millisecond, gcp.NoRetry}
)

// Publisher publishes to any topic through one client. It is safe for concurrent use.
type Publisher struct {
	client *gcp.Lazy[*pubsub.Client]
	delay  time.Duration

	mu     sync.Mutex
	topics map[string]*pubsub.Publisher
}

// NewPublisher returns a publisher that connects on first use.
func NewPublisher(at gcp.Endpoints, delivery Delivery) *Publisher {
	open := func(ctx context.Context, options ...option.ClientOption) (*pubsub.Client, error) {
		// Topics are always named in full, so the client's own project is never used.
		client, err := pubsub.NewClient(ctx, "unused", options...)
		if err == nil {
			client.TopicAdminClient.CallOptions.Publish = append(client.TopicAdminClient.CallOptions.Publish, delivery.retry)
		}
		return client, err
	}
	return &Publisher{client: gcp.NewLazy(at, gcp.PubSub, open), delay: delivery.delay, topics: map[string]*pubsub.Publisher{}}
}

// Publish returns once Pub/Sub has the message. Concurrent calls share batches.
func (p *Publisher) Publish(ctx context.Context, topic string, data []byte, attributes map[string]string) error {
	_, err := gcp.Call(ctx, p.client, func(ctx context.Context, client *pubsub.Client) (string, error) {
		return p.topic(client, topic).Publish(ctx, &pubsub.Message{Data: data, Attributes: attributes}).Get(ctx)
	})
	if err != nil {
		return fmt.Errorf("publishing to %s: %w", topic, gcp.Advise(err, "pubsub.topics.publish"))
	}
	return nil
}

func (p *Publisher) topic(client *pubsub.Client, name string) *pubsub.Publisher {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.topics[name] == nil {
		publisher := client.Publisher(name)
		publisher.PublishSettings.DelayThreshold = p.delay
		publisher.PublishSettings.CountThreshold = pubsub.MaxPublishRequestCount
		publisher.PublishSettings.Timeout = gcp.CallTimeout
		p.topics[name] = publisher
	}
	return p.topics[name]
}

// Close closes the connection.
func (p *Publisher) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, publisher := range p.topics {
		publisher.Stop()
	}
	clear(p.topics)
	return p.client.Close()
}

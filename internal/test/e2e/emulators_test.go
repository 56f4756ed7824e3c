//go:build emulators

package e2e

import (
	"context"
	"testing"
	"time"

	"cloud.google.com/go/pubsub/v2"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	spannerstate "github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state/spanner"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/statetest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/testbed"
)

// Google's Pub/Sub emulator pushes to the three functions as processes, which keep their state in
// Google's Firestore emulator. Only Monitoring and the admin API, which have no emulator, are the sandbox's.
func TestEmulatorPipeline(t *testing.T) {
	w := newRealWorld(t)
	pubsubHost := statetest.Emulator(t, "PUBSUB")
	w.env["PUBSUB_EMULATOR_HOST"], w.env["FIRESTORE_EMULATOR_HOST"] = pubsubHost.Sandbox, statetest.Emulator(t, "FIRESTORE").Sandbox
	client, err := pubsub.NewClient(t.Context(), "central", pubsubHost.Options(gcp.PubSub)...)
	require.NoError(t, err)
	statetest.Closing(t, client)

	project := statetest.Unique("shop")
	subscribe := func(name string, push *pubsubpb.PushConfig) (topic, subscription string) {
		topic, subscription = "projects/"+project+"/topics/"+name, "projects/"+project+"/subscriptions/"+name
		_, err := client.TopicAdminClient.CreateTopic(t.Context(), &pubsubpb.Topic{Name: topic})
		require.NoError(t, err)
		_, err = client.SubscriptionAdminClient.CreateSubscription(t.Context(), &pubsubpb.Subscription{Name: subscription, Topic: topic, PushConfig: push})
		require.NoError(t, err)
		return topic, subscription
	}
	deploy := func(target, next string) string {
		server := w.serve(w.command(map[string]string{"FUNCTION_TARGET": target, "POLLER_TOPIC": next}, "functions"))
		topic, _ := subscribe(target, &pubsubpb.PushConfig{PushEndpoint: server.URL + "/projects/" + project + "/topics/" + target})
		return topic
	}
	downstream, consumer := subscribe("downstream", nil)
	scaler := deploy(testbed.ScalerTarget, "")
	intake := deploy(testbed.ForwarderTarget, deploy(testbed.PollerTarget, ""))

	i := w.instance(4000, 95, func(s *sandbox.InstanceSpec) { s.Project = project })
	entry := orders.With(object{"projectId": project, "scalerPubSubTopic": scaler, "downstreamPubSubTopic": downstream})
	publisher := client.Publisher(intake)
	defer publisher.Stop()
	for range 5 {
		_, err := publisher.Publish(t.Context(), &pubsub.Message{Data: w.JSON([]object{entry})}).Get(t.Context())
		require.NoError(t, err)
	}

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	received := make(chan *pubsub.Message, 5)
	require.NoError(t, client.Subscriber(consumer).Receive(ctx, func(_ context.Context, m *pubsub.Message) {
		m.Ack()
		received <- m
		stop()
	}))
	require.Len(t, received, 1)
	event := <-received
	assert.Equal(t, "SCALING", event.Attributes["event"])
	assert.Subset(t, w.Parse(event.Data), object{"currentSize": 4.0, "suggestedSize": 6.0})

	status, err := w.command(nil, "autoscaler", "status", "orders", "--config", w.Payload(entry)).CombinedOutput()
	require.NoError(t, err, "%s", status)
	assert.Regexp(t, `4 +6 +(SUCCEEDED|RUNNING) +high_priority_cpu is 95%`, string(status))
	assert.Equal(t, []int{i.Size()}, w.asked())
}

// The admin API and the state share one address, and the emulator cannot resize, so the sandbox keeps the first.
func TestEmulatorRunWithStateInSpanner(t *testing.T) {
	w := newWorld(t)
	at := statetest.SpannerDatabase(t, statetest.Unique("state"), spannerstate.CreateTable)
	store := statetest.Open(t, statetest.Emulator(t, "SPANNER"))
	w.Options.Store = store

	entries := w.fleet(1, 20, func(int) float64 { return 95 })
	for _, e := range entries {
		e["stateProjectId"], e["stateDatabase"] = at.Project, object{"name": "spanner", "instanceId": at.Instance, "databaseId": at.Name}
	}
	payload := w.Payload(entries...)
	w.stores("hold", "instance-0007", "--config", payload, "--for", "1h", "--freeze", "--reason", "test")
	w.OK("run", "--config", payload)
	w.Advance(minute)
	w.OK("run", "--config", payload)
	assert.Len(t, w.asked(), 19)
	assert.Regexp(t, `2 +3 +SUCCEEDED`, w.OK("status", "instance-0001", "--config", payload))
}

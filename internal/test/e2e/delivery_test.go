package e2e

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/testbed"
)

func TestOneMessageTwentyTimesMakesOneResize(t *testing.T) {
	for name, settings := range map[string]object{"LINEAR": {}, "DIRECT": direct, "state in Spanner": inSpanner} {
		t.Run(name, func(t *testing.T) {
			forBothTargets(t, 4, 95, func(t *testing.T, w world, s subject) {
				message := w.Observe(s.entry.With(settings))[0]
				scalers := []*testbed.Functions{w.Functions, w.Deploy()}
				var deliveries sync.WaitGroup
				for i := range 20 {
					deliveries.Go(func() { assert.NoError(t, scalers[i%2].Deliver(message)) })
				}
				deliveries.Wait()
				assert.Len(t, w.asked(), 1)
				assert.Equal(t, []string{"SCALING"}, w.events())
			})
		})
	}
}

func TestAMessageAboutAnotherSizeIsDropped(t *testing.T) {
	forBothTargets(t, 2, 80, func(t *testing.T, w world, s subject) {
		w.Cycle(s.entry.With(object{"maxSize": 2}))
		w.TakeCalls()
		message := w.Observe(s.entry)[0]
		s.resizeByHand(t, 10)
		assert.Equal(t, "SIZE_CHANGED", w.Decide(message)["reason"])
		assert.Empty(t, w.asked())
		assert.Zero(t, w.TakeCalls()["Commit"])
	})
}

func TestEventsOverTenMinutesOldAreDropped(t *testing.T) {
	forBothTargets(t, 2, 80, func(t *testing.T, w world, s subject) {
		message, published := w.Observe(s.entry)[0], w.Now()
		payload := testbed.Event(testbed.PollerTopic, w.JSON([]object{s.entry.With(object{"scalerPubSubTopic": testbed.ScalerTopic})}), published)
		timeless := w.Parse(message)
		delete(timeless, "observedAt")

		w.Advance(10*minute + time.Second)
		w.TakeCalls()
		require.NoError(t, w.Poll(t.Context(), payload))
		require.NoError(t, w.Forward(t.Context(), payload))
		require.NoError(t, w.Scale(t.Context(), testbed.Event(testbed.ScalerTopic, w.JSON(timeless), published)))
		require.NoError(t, w.Deliver(message), "published again, but observed long ago")

		assert.Empty(t, w.TakeCalls())
		records := w.TakeLogs()
		require.Len(t, records, 4)
		for _, record := range records {
			assert.Contains(t, record["message"], "10m1s old")
		}
	})
}

// afterUpdate fails every write of the state once the resize call has been made.
func afterUpdate(w world, s subject) {
	w.On(func(_ context.Context, _ sandbox.Call, handle func() error) error {
		w.Fail(codes.Unavailable, "Commit")
		return handle()
	}, s.update)
}

func TestAFailedWriteAfterTheResizeKeepsTheCooldown(t *testing.T) {
	forBothTargets(t, 10, 40, func(t *testing.T, w world, s subject) {
		afterUpdate(w, s)
		record := w.Cycle(s.entry)
		assertDecision(t, record, "SCALE_IN", 7)
		assert.Contains(t, record["error"], "recording the resize")
		assert.Equal(t, []string{"SCALING"}, w.events())

		w.SetHook(nil)
		s.setCPU(10)
		w.Play(30*minute, s.entry)
		assert.Equal(t, 7, s.nodes())
		w.Play(10*minute, s.entry)
		assert.Equal(t, 2, s.nodes())
	})
}

func TestTheRecordOfAResizeSurvivesOneLostWrite(t *testing.T) {
	forBothTargets(t, 10, 40, func(t *testing.T, w world, s subject) {
		var commits atomic.Int32
		w.On(func(_ context.Context, _ sandbox.Call, handle func() error) error {
			if commits.Add(1) == 2 { // The first is the claim.
				return status.Error(codes.Unavailable, "the request was lost")
			}
			return handle()
		}, "Commit")
		record := w.Cycle(s.entry)
		assertDecision(t, record, "SCALE_IN", 7)
		assert.NotContains(t, record, "error")
		assert.NotEmpty(t, record["operationId"])
		assert.EqualValues(t, 3, commits.Load())
	})
}

func TestAConflictDoesNotHideWhyTheStateCannotBeReadAgain(t *testing.T) {
	w := newWorld(t)
	w.instance(2000, 95)
	answers := []error{nil, nil, status.Error(codes.Aborted, "contention"), status.Error(codes.PermissionDenied, "revoked")}
	var calls atomic.Int32
	w.On(func(_ context.Context, _ sandbox.Call, handle func() error) error {
		if err := answers[calls.Add(1)-1]; err != nil {
			return err
		}
		return handle()
	}, "BatchGetDocuments", "Commit")
	assert.Contains(t, w.Cycle(orders)["error"], "roles/datastore.user")
}

func TestAFailedWriteThatClaimsNothingIsNotReadBack(t *testing.T) {
	w := newWorld(t)
	w.instance(2000, 65)
	message := w.Observe(orders)[0]
	w.TakeCalls()
	w.Fail(codes.Unavailable, "Commit")
	require.Error(t, w.Deliver(message))
	assert.Equal(t, map[string]int{"BatchGetDocuments": 1, "Commit": 1}, w.TakeCalls())
}

func TestResourcesWhoseStateCannotBeWrittenTakeNoAdminQuota(t *testing.T) {
	w := newWorld(t)
	w.State.Spanner.SetTable(stateDatabase)
	w.instance(2000, 80)
	entries := []object{orders}
	for i := range 300 {
		id := fmt.Sprint("hotter-", i)
		w.instance(2000, 95, func(s *sandbox.InstanceSpec) { s.ID = id })
		entries = append(entries, orders.With(inSpanner, object{"instanceId": id}))
	}
	w.CLI("run", "--config", w.Payload(entries...))
	assert.Equal(t, []int{3000}, w.asked())
}

func TestAnEventWhoseReplyIsLostIsNotSentAgain(t *testing.T) {
	w := newWorld(t)
	w.instance(2000, 95)
	message := w.Observe(orders)[0]
	w.On(func(_ context.Context, _ sandbox.Call, handle func() error) error {
		return cmp.Or(handle(), status.Error(codes.Unavailable, "the reply was lost"))
	}, "Publish")
	require.NoError(t, w.Deliver(message))
	assert.Equal(t, []string{"SCALING"}, w.events())
}

func TestRunStillShowsTheHoldIfTheStoreFailsAfterTheResize(t *testing.T) {
	w := newWorld(t)
	w.instance(2000, 65)
	payload := w.Payload(orders)
	w.OK("run", "--config", payload)
	w.OK("hold", "orders", "--config", payload, "--min", "5", "--for", "1h", "--reason", "launch", "--name", "launch-day")
	w.On(func(_ context.Context, _ sandbox.Call, handle func() error) error {
		w.Fail(codes.Unavailable, "Commit", "BatchGetDocuments")
		return handle()
	}, "UpdateInstance")
	report := w.Parse([]byte(w.CLI("run", "--config", payload, "--format", "json").Stdout))
	assert.Contains(t, fmt.Sprint(report["decisions"].([]any)[0].(map[string]any)["orders"]), "launch-day")
}

func TestNothingIsResizedWithoutTheState(t *testing.T) {
	for _, method := range []string{"BatchGetDocuments", "Commit"} {
		t.Run(method, func(t *testing.T) {
			forBothTargets(t, 4, 95, func(t *testing.T, w world, s subject) {
				w.Fail(codes.PermissionDenied, method)
				record := w.Cycle(s.entry)
				assert.Equal(t, "ERROR", record["severity"])
				assert.Regexp(t, `projects/shop/databases/\(default\).*roles/datastore.user`, string(w.JSON(record)))
				require.Error(t, w.Deliver(w.Observe(s.entry.With(direct))[0]), "a DIRECT job may not fire again")

				w.Fail(codes.Unavailable, method)
				require.ErrorContains(t, w.Deliver(w.Observe(s.entry)[0]), "projects/shop/databases/(default)")
				assert.Empty(t, w.asked())
			})
		})
	}
}

func TestAFailedOperationLookupMeansStillRunning(t *testing.T) {
	forBothTargets(t, 4, 95, func(t *testing.T, w world, s subject) {
		s.setResizing(sandbox.Resizing{Capacity: 5 * s.node}) // So the size cannot tell that it is over.
		w.Cycle(s.entry)
		w.Advance(time.Hour)
		s.setCPU(95)
		w.Fail(codes.Unavailable, "GetOperation")
		assertDecision(t, w.Cycle(s.entry), "IN_PROGRESS", 8)

		w.SetHook(nil)
		s.resource.ExpireOperations()
		assertDecision(t, w.Cycle(s.entry), "SCALE_OUT", 8)
	})
}

// minutesOfResizes polls every minute for a while, and returns the minutes at which a resize was asked for.
func minutesOfResizes(w world, entry object, minutes int) []int {
	var at []int
	for m := range minutes {
		before := len(w.Resizes())
		w.Cycle(entry)
		if len(w.Resizes()) > before {
			at = append(at, m)
		}
		w.Advance(minute)
	}
	return at
}

func TestRefusalsBackOffFromOneMinuteToThirty(t *testing.T) {
	forBothTargets(t, 4, 95, func(t *testing.T, w world, s subject) {
		refusing := sandbox.Resizing{Refusal: status.Error(codes.ResourceExhausted, "no nodes left")}
		s.setResizing(refusing)
		assert.Equal(t, []int{0, 1, 3, 7, 15, 31, 61, 91}, minutesOfResizes(w, s.entry, 121))
		assert.Equal(t, strings.Fields(strings.Repeat("SCALING_FAILURE ", 8)), w.events())

		s.setResizing(sandbox.Resizing{})
		assertDecision(t, w.Cycle(s.entry), "SCALE_OUT", 5)
		w.Advance(time.Hour)
		s.setCPU(95)
		s.setResizing(refusing)
		assert.Equal(t, []int{0, 1, 3}, minutesOfResizes(w, s.entry, 5), "a finished resize resets it")
	})
}

func TestAFailedOperationBacksOffFromItsEndAndStartsNoCooldown(t *testing.T) {
	forBothTargets(t, 10, 20, func(t *testing.T, w world, s subject) {
		s.setResizing(sandbox.Resizing{Duration: 4 * minute, Failure: status.Error(codes.FailedPrecondition, "too many splits")})
		assert.Equal(t, []int{0, 5, 11, 19}, minutesOfResizes(w, s.entry, 25))
		assert.Contains(t, w.OK("status", "orders", "--config", w.Payload(s.entry)), "too many splits")
	})
}

func TestRefusedScaleInsNeverDelayAScaleOut(t *testing.T) {
	forBothTargets(t, 10, 20, func(t *testing.T, w world, s subject) {
		s.setResizing(sandbox.Resizing{Refusal: status.Error(codes.FailedPrecondition, "no")})
		minutesOfResizes(w, s.entry, 16)
		assertDecision(t, w.Cycle(s.entry), "BACKING_OFF", 9)
		s.setResizing(sandbox.Resizing{})
		s.setCPU(80)
		assertDecision(t, w.Cycle(s.entry), "SCALE_OUT", 13)
	})
}

func TestATimeoutKeepsTheClaimUntilItExpires(t *testing.T) {
	forBothTargets(t, 10, 20, func(t *testing.T, w world, s subject) {
		w.Fail(codes.DeadlineExceeded, s.update)
		assert.Contains(t, w.Cycle(s.entry)["error"], "may have begun")
		assert.Empty(t, w.events())
		w.SetHook(nil)

		w.Advance(4 * minute)
		assertDecision(t, w.Cycle(s.entry), "IN_PROGRESS", 4)
		w.Advance(minute)
		assertDecision(t, w.Cycle(s.entry), "WITHIN_COOLDOWN", 4)
		s.setCPU(95)
		assertDecision(t, w.Cycle(s.entry), "SCALE_OUT", 15)
	})
}

func TestAFailedPublishBringsTheEventAgain(t *testing.T) {
	w := newWorld(t)
	w.instance(2000, 62)
	w.Fail(codes.Unavailable, "Publish")
	require.ErrorContains(t, w.Submit(orders), testbed.ScalerTopic)
	require.ErrorContains(t, w.Forward(t.Context(), testbed.Event("intake", []byte("[{}]"), w.Now())), testbed.PollerTopic)
}

func TestTheForwarderRelaysTheSameBytes(t *testing.T) {
	w := newWorld(t)
	payload := []byte("\ufeff[ {\"projectId\" : \"shop\"} ]\r\n")
	require.NoError(t, w.Forward(t.Context(), testbed.Event("intake", payload, w.Now())))
	require.NoError(t, w.Forward(t.Context(), testbed.Event("intake", []byte("[oops"), w.Now())))
	relayed := w.Take(testbed.PollerTopic)
	require.Len(t, relayed, 1)
	assert.Equal(t, payload, relayed[0].GetData())
	assert.Equal(t, "ERROR", w.TakeLogs()[0]["severity"])
}

func TestEventsThatCanNeverSucceedAreAcknowledged(t *testing.T) {
	forBothTargets(t, 4, 95, func(t *testing.T, w world, s subject) {
		valid := w.Observe(s.entry)[0]
		s.resource.Delete()
		for name, deliver := range map[string]func() error{
			"payload: not JSON":      func() error { return w.Poll(t.Context(), testbed.Event("t", []byte("nope"), w.Now())) },
			"payload: invalid entry": func() error { return w.Submit(s.entry.With(object{"maxSize": -1})) },
			"payload: no topic":      func() error { return w.Submit(s.entry.With(object{"scalerPubSubTopic": nil})) },
			"payload: gone":          func() error { return w.Submit(s.entry) },
			"message: not JSON":      func() error { return w.Deliver([]byte("nope")) },
			"message: an entry":      func() error { return w.Deliver(w.JSON(s.entry)) },
			"message: bad method":    func() error { return w.Deliver(w.JSON(w.Parse(valid).With(object{"scalingMethod": "LINAER"}))) },
			"message: gone":          func() error { return w.Deliver(valid) },
		} {
			require.NoError(t, deliver(), name)
			records := w.TakeLogs()
			require.Len(t, records, 1, name)
			assert.Equal(t, "ERROR", records[0]["severity"], name)
		}
		assert.Empty(t, w.asked())
	})
}

func TestEveryCallHasADeadline(t *testing.T) {
	forBothTargets(t, 10, 1, func(t *testing.T, w world, s subject) {
		w.SetHook(func(ctx context.Context, call sandbox.Call, handle func() error) error {
			deadline, ok := ctx.Deadline()
			assert.True(t, ok && time.Until(deadline) < 15*time.Second, call.Method)
			return handle()
		})
		w.Play(4*minute, s.entry)
		w.Play(4*minute, s.entry.With(inSpanner, direct))
		assert.Len(t, w.asked(), 2)
	})
}

func TestOneHangingInstanceHoldsUpNoOther(t *testing.T) {
	for _, method := range []string{"GetInstance", "ListTimeSeries", "UpdateInstance"} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t)
			entries := w.fleet(1, 3, func(int) float64 { return 95 })
			entries[1]["metrics"] = []object{{"name": "high_priority_cpu", "period": 120}}

			// The call hangs until both of the others have been resized.
			var others sync.WaitGroup
			others.Add(2)
			w.SetHook(func(_ context.Context, call sandbox.Call, handle func() error) error {
				request := fmt.Sprint(call.Request)
				alone := strings.Contains(request, "instance-0001") && !strings.Contains(request, "instance-0002")
				if call.Method == method && alone {
					others.Wait()
					return status.Error(codes.DeadlineExceeded, "it hung")
				}
				if call.Method == "UpdateInstance" && !alone {
					defer others.Done()
				}
				return handle()
			})

			out := w.CLI("run", "--format", "json", "--config", w.Payload(entries...))
			assert.Equal(t, 1, out.Code)
			assert.Contains(t, out.Stdout, "it hung", "it was answered before its deadline")
		})
	}
}

func TestAPollThatChangesNothingMakesOneCallAndNoWrite(t *testing.T) {
	forBothTargets(t, 4, 95, func(t *testing.T, w world, s subject) {
		w.Play(20*minute, s.entry)
		message := w.Observe(s.entry)[0]
		w.TakeCalls()
		assertDecision(t, w.Decide(message), "CURRENT_SIZE", 6)
		assert.Equal(t, map[string]int{"BatchGetDocuments": 1}, w.TakeCalls())
	})
}

func TestALookupThatKeepsFailingBlocksOnlyForAWhile(t *testing.T) {
	for code, limit := range map[codes.Code]time.Duration{codes.PermissionDenied: time.Hour, codes.Unavailable: 3 * time.Hour} {
		t.Run(code.String(), func(t *testing.T) {
			forBothTargets(t, 4, 95, func(t *testing.T, w world, s subject) {
				s.setResizing(sandbox.Resizing{Capacity: 5 * s.node})
				w.Cycle(s.entry)
				w.Fail(code, "GetOperation")
				s.setCPU(95)
				w.Advance(limit)
				assertDecision(t, w.Cycle(s.entry), "IN_PROGRESS", 8)
				w.Advance(minute)
				record := w.Cycle(s.entry)
				assertDecision(t, record, "SCALE_OUT", 8)
				assert.Equal(t, code == codes.PermissionDenied, strings.Contains(record["error"].(string), "; grant "))
			})
		})
	}
}

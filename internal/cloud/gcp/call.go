package gcp

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/googleapis/gax-go/v2"
	"golang.org/x/sync/errgroup"
	"google.golang.org/api/option"
)

// CallTimeout bounds one call. Google's own defaults run up to an hour.
const CallTimeout = 8 * time.Second

// Lazy is a client that is made on first use and then kept. A failure to make it is not kept.
type Lazy[C io.Closer] struct {
	options []option.ClientOption
	open    func(context.Context, ...option.ClientOption) (C, error)

	mu     sync.Mutex
	client C
	opened bool
}

// NewLazy takes a Google client's constructor.
func NewLazy[C io.Closer](at Endpoints, service Service, open func(context.Context, ...option.ClientOption) (C, error)) *Lazy[C] {
	return &Lazy[C]{options: at.Options(service), open: open}
}

// Get returns the client.
func (l *Lazy[C]) Get() (C, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.opened {
		// The client refreshes its credentials with this context long after the first request has ended.
		client, err := l.open(context.Background(), l.options...)
		if err != nil {
			return client, fmt.Errorf("connecting to Google Cloud: %w", err)
		}
		l.client, l.opened = client, true
	}
	return l.client, nil
}

// Close closes the client if it was ever made.
func (l *Lazy[C]) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.opened {
		return nil
	}
	l.opened = false
	return l.client.Close()
}

// Call runs one call on the client, within CallTimeout.
func Call[C io.Closer, R any](ctx context.Context, lazy *Lazy[C], call func(context.Context, C) (R, error)) (R, error) {
	client, err := lazy.Get()
	if err != nil {
		var none R
		return none, err
	}
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	return call(ctx, client)
}

// Get makes one read, given as a method of the client and its request.
func Get[C io.Closer, Q, R any](ctx context.Context, lazy *Lazy[C], method func(C, context.Context, Q, ...gax.CallOption) (R, error), request Q) (R, error) {
	return Call(ctx, lazy, func(ctx context.Context, client C) (R, error) { return method(client, ctx, request, RetryOnce) })
}

// EachPage calls fetch with the token of each page of a list, until there is no next one or an error.
func EachPage(fetch func(token string) (next string, err error)) (err error) {
	for token, more := "", true; more && err == nil; more = token != "" {
		token, err = fetch(token)
	}
	return err
}

// Each calls do for every item, starting them in order and at most limit at once.
func Each[T any](items []T, limit int, do func(T)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			do(item)
			return nil
		})
	}
	_ = group.Wait()
}

// RetryOnce makes a read that gets no answer, as after a dropped connection, try again at once and
// then give up. Google's default retries until the deadline, but the next poll is a better retry.
var RetryOnce = gax.WithRetry(func() gax.Retryer { return new(onceRetryer) })

// NoRetry is for a write that must not be made twice.
var NoRetry = gax.WithRetry(func() gax.Retryer { return &onceRetryer{used: true} })

type onceRetryer struct{ used bool }

func (r *onceRetryer) Retry(err error) (time.Duration, bool) {
	retry := !r.used && KindOf(err) == Unanswered
	r.used = true
	return 0, retry
}

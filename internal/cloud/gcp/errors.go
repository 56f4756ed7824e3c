package gcp

import (
	"context"
	"errors"
	"fmt"

	"github.com/samber/lo"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Kind is what an error means for the caller. It is worked out here and nowhere else.
type Kind int

const (
	// Permanent errors will come again, and have no more precise kind. It is also the kind of nil.
	Permanent Kind = iota
	// Unanswered means that no answer came: a write may have been made, and a read may work next time.
	Unanswered
	// Contended means that the service turned the call away because another was in the way.
	Contended
	// Exhausted means that a quota is spent, or that the service has no capacity left.
	Exhausted
	// Invalid means that the service does not accept what was asked for.
	Invalid
	// WrongState means that it does not accept that as things stand.
	WrongState
	// Exists means that what was to be created is there already.
	Exists
	// NotFound means that something in the request does not exist.
	NotFound
	// Denied means that the caller lacks a permission or valid credentials.
	Denied
)

// kinds has every code but those that are Unanswered.
var kinds = map[codes.Code]Kind{
	codes.Aborted: Contended, codes.ResourceExhausted: Exhausted, codes.Unimplemented: Permanent,
	codes.InvalidArgument: Invalid, codes.OutOfRange: Invalid, codes.FailedPrecondition: WrongState, codes.AlreadyExists: Exists,
	codes.NotFound: NotFound, codes.PermissionDenied: Denied, codes.Unauthenticated: Denied,
}

// KindOf classifies the error of a call. An error that no client returned is Permanent.
func KindOf(err error) Kind {
	if own, ok := errors.AsType[ownError](err); ok {
		return own.kind
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return Unanswered
	}
	answer, fromService := status.FromError(err)
	if err == nil || !fromService {
		return Permanent
	}
	return lo.ValueOr(kinds, answer.Code(), Unanswered)
}

// Transient reports whether the same call may succeed if it is made again soon.
func (k Kind) Transient() bool {
	return k == Unanswered || k == Contended || k == Exhausted
}

// Rejected reports whether the service turned the call down for what it asked.
func (k Kind) Rejected() bool {
	return k == Invalid || k == WrongState || k == Exists
}

// Errorf returns an error of our own that callers are to treat as one of the given kind.
func Errorf(kind Kind, format string, args ...any) error {
	return ownError{fmt.Errorf(format, args...), kind}
}

type ownError struct {
	error

	kind Kind
}

func (e ownError) Unwrap() error { return e.error }

// Advise adds the likely fix to the error of a call that needs the given permission.
func Advise(err error, permission string) error {
	switch status.Code(err) {
	case codes.PermissionDenied:
		return fmt.Errorf("%w; grant %s", err, permission)
	case codes.NotFound:
		return fmt.Errorf("%w; check its name and its project", err)
	default:
		return err
	}
}

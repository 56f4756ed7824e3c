package state

import (
	"context"
	"io"
	"slices"

	"google.golang.org/api/option"
	"google.golang.org/grpc"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

// Connector is a generated client of Google's, which is made only for its connection.
type Connector interface {
	io.Closer
	Connection() *grpc.ClientConn
}

// Connect takes the constructor of a service's generated client, and returns a connection that is made on first use.
func Connect[C Connector](at gcp.Endpoints, service gcp.Service, open func(context.Context, ...option.ClientOption) (C, error)) *gcp.Lazy[Connector] {
	return gcp.NewLazy(at, service, func(ctx context.Context, options ...option.ClientOption) (Connector, error) {
		return open(ctx, slices.Concat(options, noRetries)...)
	})
}

// borrowed is a pool of one connection, which a client's Close leaves open.
type borrowed struct{ *grpc.ClientConn }

func (b borrowed) Conn() *grpc.ClientConn { return b.ClientConn }
func (borrowed) Num() int                 { return 1 }
func (borrowed) Close() error             { return nil }

// noRetries stops Google's clients from repeating failed calls, for which they have no setting. They would
// go on until the deadline, and a commit that is repeated after its reply was lost looks like a conflict.
var noRetries = []option.ClientOption{
	option.WithGRPCDialOption(grpc.WithChainUnaryInterceptor(
		func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, call grpc.UnaryInvoker, options ...grpc.CallOption) error {
			// Spanner's client opens sessions and rolls back without its caller's deadline.
			ctx, cancel := context.WithTimeout(ctx, gcp.CallTimeout)
			defer cancel()
			return mask(call(ctx, method, request, reply, conn, options...))
		})),
	option.WithGRPCDialOption(grpc.WithChainStreamInterceptor(
		func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
			stream, err := open(ctx, desc, conn, method, options...)
			return maskedStream{stream}, mask(err)
		})),
}

// masked hides an error's status code from a client. Remote takes the cause out again.
type masked struct{ cause error }

func (f masked) Error() string { return f.cause.Error() }

func mask(err error) error {
	if kind := gcp.KindOf(err); kind == gcp.Unanswered || kind == gcp.Exhausted {
		return masked{err}
	}
	return err
}

type maskedStream struct{ grpc.ClientStream }

func (s maskedStream) RecvMsg(m any) error { return mask(s.ClientStream.RecvMsg(m)) }

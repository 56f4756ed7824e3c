package state

import (
	"context"
	"io"

	"google.golang.org/api/option"
	"google.golang.org/grpc"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

// Connector is a generated client of Google's, which is made only for its connection.
type Connector interface {
	io.Closer
	Connection() *grpc.ClientConn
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
			return asFinal(call(ctx, method, request, reply, conn, options...))
		})),
	option.WithGRPCDialOption(grpc.WithChainStreamInterceptor(
		func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
			stream, err := open(ctx, desc, conn, method, options...)
			return finalStream{stream}, asFinal(err)
		})),
}

// final hides an error's status code from a client. Remote takes the cause out again.
type final struct{ cause error }

func (f final) Error() string { return f.cause.Error() }

func asFinal(err error) error {
	if kind := gcp.KindOf(err); kind == gcp.Unanswered || kind == gcp.Exhausted {
		return final{err}
	}
	return err
}

type finalStream struct{ grpc.ClientStream }

func (s finalStream) RecvMsg(m any) error { return asFinal(s.ClientStream.RecvMsg(m)) }

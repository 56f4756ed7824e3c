//go:build emulators

package firestore_test

import (
	"testing"

	api "cloud.google.com/go/firestore/apiv1"
	"cloud.google.com/go/firestore/apiv1/firestorepb"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/statetest"
)

func TestEmulatorContract(t *testing.T) {
	statetest.Run(t, backend(statetest.Emulator(t, "FIRESTORE")))
}

func TestEmulatorClock(t *testing.T) {
	statetest.Clock(t, backend(statetest.Emulator(t, "FIRESTORE")))
}

func rawClient(t *testing.T) *api.Client {
	t.Helper()
	client, err := api.NewClient(t.Context(), statetest.Emulator(t, "FIRESTORE").Options("FIRESTORE")...)
	require.NoError(t, err)
	return statetest.Closing(t, client)
}

func TestEmulatorFormat(t *testing.T) {
	client := rawClient(t)
	format{
		Backend: backend(statetest.Emulator(t, "FIRESTORE")),
		put: func(doc *firestorepb.Document) {
			_, err := client.UpdateDocument(t.Context(), &firestorepb.UpdateDocumentRequest{Document: doc})
			require.NoError(t, err)
		},
		get: func(name string) *firestorepb.Document {
			doc, err := client.GetDocument(t.Context(), &firestorepb.GetDocumentRequest{Name: name})
			require.NoError(t, err)
			return doc
		},
	}.run(t)
}

func TestEmulatorDeletedDocumentIsAConflict(t *testing.T) {
	p := backend(statetest.Emulator(t, "FIRESTORE")).Place(t)
	from := p.Write(t, statetest.ID, statetest.Full())
	require.NoError(t, rawClient(t).DeleteDocument(t.Context(), &firestorepb.DeleteDocumentRequest{Name: name(p)}))
	_, err := p.SwapOne(t.Context(), statetest.ID, from, statetest.Full())
	require.ErrorIs(t, err, state.ErrConflict)
}

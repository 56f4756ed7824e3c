package statetest

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	database "cloud.google.com/go/spanner/admin/database/apiv1"
	"cloud.google.com/go/spanner/admin/database/apiv1/databasepb"
	instance "cloud.google.com/go/spanner/admin/instance/apiv1"
	"cloud.google.com/go/spanner/admin/instance/apiv1/instancepb"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// OriginalTable is the DDL of the state table as the original has it, without our columns.
const OriginalTable = `CREATE TABLE spannerAutoscaler (
  id STRING(MAX),
  lastScalingTimestamp TIMESTAMP,
  createdOn TIMESTAMP,
  updatedOn TIMESTAMP,
  lastScalingCompleteTimestamp TIMESTAMP,
  scalingOperationId STRING(MAX),
  scalingRequestedSize INT64,
  scalingMethod STRING(MAX),
  scalingPreviousSize INT64
) PRIMARY KEY (id)`

// Emulator returns the endpoint of the FIRESTORE, PUBSUB or SPANNER emulator, and fails the test if there is none.
func Emulator(tb testing.TB, service string) gcp.Endpoints {
	tb.Helper()
	variable := service + "_EMULATOR_HOST"
	address := os.Getenv(variable)
	require.NotEmpty(tb, address, "%s is not set; run this test with `make test-emulators`", variable)
	return gcp.Endpoints{Sandbox: address}
}

// Unique returns an ID that no other test on the same emulator has.
func Unique(prefix string) string {
	return prefix + "-" + strings.ToLower(rand.Text()[:10])
}

// SpannerDatabase makes a database in a new instance on the Spanner emulator.
// Its DDL is usually OriginalTable or the Spanner store's CreateTable.
func SpannerDatabase(tb testing.TB, project string, ddl ...string) resource.Database {
	tb.Helper()
	ctx := tb.Context()
	at := resource.Database{Project: project, Instance: Unique("state"), Name: "autoscaler"}

	instances, err := instance.NewInstanceAdminClient(ctx, Emulator(tb, "SPANNER").Options("SPANNER")...)
	require.NoError(tb, err)
	defer func() { require.NoError(tb, instances.Close()) }()
	creatingInstance, err := instances.CreateInstance(ctx, &instancepb.CreateInstanceRequest{
		Parent:     "projects/" + project,
		InstanceId: at.Instance,
		Instance:   &instancepb.Instance{Config: "projects/" + project + "/instanceConfigs/emulator-config", NodeCount: 1},
	})
	require.NoError(tb, err)
	created, err := creatingInstance.Wait(ctx)
	require.NoError(tb, err)

	creatingDatabase, err := databaseAdmin(tb).CreateDatabase(ctx, &databasepb.CreateDatabaseRequest{
		Parent:          created.GetName(),
		CreateStatement: "CREATE DATABASE " + at.Name,
		ExtraStatements: ddl,
	})
	require.NoError(tb, err)
	_, err = creatingDatabase.Wait(ctx)
	require.NoError(tb, err)
	return at
}

// RunDDL runs statements, separated by semicolons, on a database on the Spanner emulator.
func RunDDL(tb testing.TB, at resource.Database, script string) {
	tb.Helper()
	updating, err := databaseAdmin(tb).UpdateDatabaseDdl(tb.Context(), &databasepb.UpdateDatabaseDdlRequest{
		Database:   at.String(),
		Statements: strings.Split(strings.TrimSuffix(strings.TrimSpace(script), ";"), ";"),
	})
	require.NoError(tb, err)
	require.NoError(tb, updating.Wait(tb.Context()))
}

func databaseAdmin(tb testing.TB) *database.DatabaseAdminClient {
	tb.Helper()
	client, err := database.NewDatabaseAdminClient(tb.Context(), Emulator(tb, "SPANNER").Options("SPANNER")...)
	require.NoError(tb, err)
	return Closing(tb, client)
}

package fleet_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/fleet"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/payload"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/bigtable"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/spanner"
)

var services = config.Reader{"spanner": spanner.Product, "bigtable": bigtable.Product}

func choose(t *testing.T, names, projects string) (fleet.Selection, error) {
	t.Helper()
	c := payload.Reader{Services: services}.Read("fleet.yaml", []byte(`
- {projectId: shop-eu, instanceId: orders-1}
- {projectId: shop-eu, instanceId: carts}
- {projectId: shop-us, instanceId: orders-2}
- {projectId: shop-us, instanceId: carts}
- {projectId: "example.com:bank", instanceId: ledger}
- &events {service: bigtable, projectId: logs, instanceId: events, minSize: 1, maxSize: 9, cpuTarget: 60}
- {<<: *events, clusterId: east}
`))
	require.Empty(t, c.Problems)
	return fleet.Select(services, c, fleet.Selector{Names: strings.Fields(names), Projects: strings.Fields(projects)})
}

func TestSelectors(t *testing.T) {
	for _, c := range []struct{ names, projects, want string }{
		{"orders-1", "", "shop-eu/orders-1"},
		{"shop-us/carts ledger", "", "shop-us/carts example.com:bank/ledger"},
		{"projects/shop-us/instances/carts", "", "shop-us/carts"},
		{"spanner:example.com:bank/ledger", "", "example.com:bank/ledger"},
		{"shop-*/orders-*", "", "shop-eu/orders-1 shop-us/orders-2"},
		{"orders-?", "", "shop-eu/orders-1 shop-us/orders-2"},
		{"*/carts carts*", "", "shop-eu/carts shop-us/carts"},
		{"shop-eu", "", "shop-eu/orders-1 shop-eu/carts"},
		{"shop-eu/", "", "shop-eu/orders-1 shop-eu/carts"},
		{"", "shop-eu", "shop-eu/orders-1 shop-eu/carts"},
		{"carts", "*-us", "shop-us/carts"},
		{"bigtable:*", "", "logs/events logs/events/east"},
		{"east", "", "logs/events/east"},
		{"events/west", "", "logs/events/west"},
		{"projects/logs/instances/events/clusters/east", "", "logs/events/east"},
		{"*/*/w*", "", "logs/events"},
	} {
		chosen, err := choose(t, c.names, c.projects)
		require.NoError(t, err, c)
		var got []string
		for _, e := range chosen.Entries {
			got = append(got, e.ID().String())
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c)
	}
}

func TestAGlobOfClustersCoversOnlyThose(t *testing.T) {
	chosen, err := choose(t, "logs/events/w*", "")
	require.NoError(t, err)
	events := chosen.Entries[0].ID()
	assert.True(t, chosen.Covers(events.WithCluster("west")))
	assert.False(t, chosen.Covers(events.WithCluster("north")))
}

func TestASelectorThatChoosesNothingSaysWhatWould(t *testing.T) {
	for _, c := range []struct {
		names, projects, want string
		usage                 bool
	}{
		{"legder", "", `matches "legder"; did you mean example.com:bank/ledger`, false},
		{"ledger shop-*/ordres-*", "", "did you mean shop-eu/orders-1 or shop-us/orders-2", false},
		{"", "shop-ue", "did you mean shop-us/* or shop-eu/*?", false},
		{"ledger", "shop-eu", `matches "ledger"`, false},
		{"shop-eu/carts/east", "", "did you mean shop-eu/carts", false},
		{"/", "", `matches "/"`, false},
		{"carts", "", "could mean spanner:shop-eu/carts or spanner:shop-us/carts", true},
		{"orders-[1", "", "not a valid glob", true},
	} {
		_, err := choose(t, c.names, c.projects)
		require.ErrorContains(t, err, c.want)
		assert.Equal(t, c.usage, errors.As(err, new(fleet.UsageError)), c)
	}
}

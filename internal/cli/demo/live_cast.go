package demo

import (
	"cmp"
	"context"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/holds"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// member is one resource of the live fleet. Sizes are in its service's finest unit.
type member struct {
	entry config.Entry
	// load is the size that its work would fill.
	load        func(time.Time) float64
	least, most float64

	multiRegion bool
	autoscaler  *sandbox.Autoscaler
	quota       int
	// At replayedUntil the pipeline takes over from the replay, unless the resource's job has stopped.
	replayedUntil time.Time
	abandoned     bool

	resource interface{ ResizeByHand(size int) error }
}

// cast gives each entry a daily load that suits its bounds, and some of them a story.
func (l *Live) cast() {
	named := map[string]*member{}
	for i, e := range l.Config.Entries {
		scale, target := e.Scale(), cmp.Or(e.CPUTarget, 65)/100
		m := &member{entry: e, least: float64(scale.RoundUp(e.MinSize)), most: float64(scale.RoundUp(e.MaxSize)), replayedUntil: l.ago(10 * time.Minute)}
		// The peaks are spread over the day, so that whenever the demo starts, some loads rise and some fall.
		daily, shift := Shopping(target*m.least, 0.8*target*m.most, uint64(i)), time.Duration(i*5%24)*time.Hour
		if e.Method == decide.Predictive {
			shift = 11*time.Hour - l.present.Sub(l.present.Truncate(dayLength)) // A forecast is best seen on a rising load.
		}
		m.load = func(t time.Time) float64 { return daily(t.Add(shift)) }
		l.members, named[e.ID().String()] = append(l.members, m), m
	}

	for _, name := range []string{"shop-data/ledger", "shop-data/reports"} {
		m := named[name]
		m.load = Nightly(0.5*m.least, 0.5*m.most, uint64(m.most))
	}
	payments := named["shop-prod/payments"]
	payments.multiRegion, payments.load = true, Shopping(0.45*payments.least, 0.35*payments.most, 1)
	l.hold(payments, l.ago(8*time.Minute), decide.Hold{
		Name: "migration", Reason: "schema migration", Freeze: true,
		From: l.present.Truncate(time.Hour).Add(30 * time.Hour), Until: l.present.Truncate(time.Hour).Add(36 * time.Hour),
	})

	// One outgrows its maximum, and one its project's quota.
	l.surge(named["shop-prod/checkout"], 150*time.Minute, 0.93*12_000)
	inventory := named["shop-prod/inventory"]
	inventory.load, inventory.quota = Shopping(1500, 5000, 2), 10_000
	l.surge(inventory, 100*time.Minute, 0.78*10_000)

	// One is raised by hand in an incident, and then held.
	orders := named["shop-prod/orders"]
	l.surge(orders, 230*time.Minute, 11_500)
	l.at(l.ago(191*time.Minute), func(context.Context) error {
		_ = orders.resource.ResizeByHand(21_000) // If a resize is under way, the hold alone raises it.
		return nil
	})
	l.hold(orders, l.ago(181*time.Minute), decide.Hold{Name: "incident", Reason: "retry storm from the mobile app", Min: 22_000, Until: l.present.Add(3 * time.Hour)})

	sessions := named["shop-prod/sessions"]
	sessions.replayedUntil = l.ago(50 * time.Minute)
	silent, since := sessions.entry.ID().Name(), l.ago(40*time.Minute)
	l.services.SetBlank(func(s sandbox.Sample) bool { return s.Resource == silent && s.Time.After(since) })

	wishlists := named["shop-eu/wishlists"]
	wishlists.load, wishlists.replayedUntil, wishlists.abandoned = Shopping(1400, 1800, 3), l.ago(9*time.Hour), true

	// Google's autoscaler sizes these two, and the first is steered.
	named["shop-prod/catalog"].autoscaler = &sandbox.Autoscaler{Min: 4000, Max: 30_000, InNodes: true}
	named["shop-prod/catalog"].replayedUntil = l.ago(7 * dayLength)
	named["shop-prod/search"].autoscaler = &sandbox.Autoscaler{Min: 2000, Max: 20_000, InNodes: true, CPUTarget: 50}
}

// surge makes a load climb to a peak, and stay there. The pipeline takes over before it starts.
func (l *Live) surge(m *member, since time.Duration, peak float64) {
	usual, start := m.load, l.ago(since)
	m.replayedUntil = start
	m.load = func(t time.Time) float64 {
		share := min(max(t.Sub(start).Minutes()/(0.7*since.Minutes()), 0), 1)
		return (1-share)*usual(t) + share*peak*(0.5+0.5*jitter(t, 0))
	}
}

func (l *Live) hold(m *member, at time.Time, hold decide.Hold) {
	hold.Placed, hold.Author = at, "on-call@example.com"
	l.at(at, func(ctx context.Context) error {
		return l.update(ctx, m, func(s *decide.State) error { return holds.Place(s, hold, at) })
	})
}

// create puts the member in the sandbox.
func (m *member) create(services *sandbox.Sandbox, size int) {
	e, resizing := &m.entry, sandbox.Resizing{Duration: resizeTime, Quota: m.quota}
	if e.ClusterID != "" {
		m.resource = services.AddCluster(sandbox.ClusterSpec{
			Project: e.ProjectID, Instance: e.InstanceID, ID: e.ClusterID, Nodes: size, Resizing: resizing, Load: clusterDemand(m.load, int64(m.least)*sandbox.TiB),
		})
		return
	}
	spec := sandbox.InstanceSpec{
		Project: e.ProjectID, ID: e.InstanceID, ProcessingUnits: size, Databases: 1, Autoscaler: m.autoscaler, Resizing: resizing,
		Load: instanceDemand(m.load, 0.6*m.least, 0.4*m.least),
	}
	if m.multiRegion {
		spec.Config = "nam3"
	}
	m.resource = services.AddInstance(spec)
}

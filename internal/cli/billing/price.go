// Package billing prices capacity as Google does: by edition and configuration, and each hour at its largest size.
package billing

import (
	"strings"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

// PricesDate is when the table below was last checked. Its source is second-hand quotations of Google's price lists.
const PricesDate = "January 2027"

// SeriesRead is what Cloud Monitoring charges for each time series that a read returns, in US dollars.
const SeriesRead = 0.50 / 1e6

// Price is the list price of compute capacity in a US region, before any discount.
type Price struct {
	// Name says what the price is for.
	Name string
	// NodeHour is in US dollars.
	NodeHour float64
}

// The editions, as both admin APIs name them.
const (
	Standard       = "STANDARD"
	Enterprise     = "ENTERPRISE"
	EnterprisePlus = "ENTERPRISE_PLUS"
)

// prices is searched in order. An empty edition stands for any other, and for one that is not known.
var prices = []struct {
	service, edition string
	regional         bool
	Price
}{
	{"spanner", Enterprise, true, Price{"Spanner Enterprise", 1.23}},
	{"spanner", EnterprisePlus, true, Price{"Spanner Enterprise Plus", 1.71}},
	{"spanner", "", true, Price{"Spanner Standard", 0.90}},
	{"spanner", "", false, Price{"Spanner multi-region", 3.70}},
	{"bigtable", EnterprisePlus, true, Price{"Bigtable Enterprise Plus", 0.85}},
	{"bigtable", "", true, Price{"Bigtable", 0.65}},
}

// Plan is what a resource's price depends on.
type Plan struct {
	Service string
	// Edition is empty if it is not known.
	Edition string
	// Regional is false for a dual-region or multi-region configuration.
	Regional bool
	// Custom says that the configuration adds replicas, which the table does not price.
	Custom bool
	// Node is the size of one node.
	Node capacity.Size
}

// PlanOf returns the plan of one of a service's resources.
func PlanOf(service *config.Product, t config.Traits) Plan {
	return Plan{Service: service.Name, Edition: t.Edition, Regional: t.Regional, Custom: strings.HasPrefix(t.Configuration, "custom-"), Node: NodeOf(service)}
}

// NodeOf returns the size of one of a service's nodes, which are the units of an entry that names none.
func NodeOf(service *config.Product) capacity.Size {
	return service.Units[""].Scale.PerUnit
}

// Hourly returns the list price of an hour at a size, if the table has one.
func (p Plan) Hourly(size capacity.Size) (dollars float64, known bool) {
	price, known := p.ListPrice()
	return price.NodeHour * float64(size) / float64(p.Node), known
}

// ListPrice returns the plan's price, if the table has one.
func (p Plan) ListPrice() (Price, bool) {
	for _, row := range prices {
		if row.service == p.Service && row.regional == p.Regional && (row.edition == "" || strings.EqualFold(row.edition, p.Edition)) {
			return row.Price, true
		}
	}
	return Price{}, false
}

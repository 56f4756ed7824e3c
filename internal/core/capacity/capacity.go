// Package capacity describes the sizes that a resource can take.
package capacity

import (
	"math"
	"strconv"
)

// Size is an amount of capacity in its service's finest unit, whatever unit a
// config counts in: processing units for Spanner, nodes for Bigtable.
type Size int64

// Unknown is a size that could not be told. No resource has it, and it is below every size that one can have.
const Unknown Size = 0

// Max is the most that may be asked for. It is far beyond any real resource, and fits the services' 32-bit fields.
const Max Size = 100_000_000

// largest keeps absurd readings from overflowing a Size.
const largest = 1e12

// Demand returns the size that a load would fill, given the percentage that it uses of another size.
func Demand(percentage, size float64) float64 {
	return percentage * size / 100
}

// Scale is a ladder of valid sizes, and the unit in which a config counts them.
type Scale struct {
	// Unit names the config's unit in the plural, and One in the singular.
	Unit, One string
	// PerUnit is the Size of one unit.
	PerUnit Size
	// Valid sizes are the multiples of FineStep below Step, then the multiples of Step.
	Step, FineStep Size
}

// Units returns size in the config's unit. Half a node is 0.5.
func (s Scale) Units(size Size) float64 {
	return float64(size) / float64(s.PerUnit)
}

// RoundUp returns the smallest valid size of at least so many units, or 0 if none are asked for.
func (s Scale) RoundUp(units float64) Size {
	return s.round(units, math.Ceil)
}

// RoundDown returns the largest valid size of at most so many units, or 0 if there is none.
func (s Scale) RoundDown(units float64) Size {
	return s.round(units, math.Floor)
}

func (s Scale) round(units float64, toWhole func(float64) float64) Size {
	step := s.Step
	if units < s.Units(s.Step) {
		step = s.FineStep
	}
	return Size(toWhole(min(max(units, 0), largest)/s.Units(step))) * step
}

// Fit returns the smallest valid size that holds size.
func (s Scale) Fit(size Size) Size {
	return s.RoundUp(s.Units(size))
}

// Below returns the next valid size under size, or 0 if there is none.
func (s Scale) Below(size Size) Size {
	return s.RoundDown(s.Units(size - 1))
}

// Valid reports whether a resource can be given so many units.
func (s Scale) Valid(units float64) bool {
	return units > 0 && s.Units(s.RoundUp(units)) == units
}

// Number returns size in the config's unit, as text.
func (s Scale) Number(size Size) string {
	return strconv.FormatFloat(s.Units(size), 'f', -1, 64)
}

// Format returns size with its unit, such as "3 nodes".
func (s Scale) Format(size Size) string {
	if size == s.PerUnit {
		return "1 " + s.One
	}
	return s.Number(size) + " " + s.Unit
}

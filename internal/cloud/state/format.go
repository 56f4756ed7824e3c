package state

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// OriginalFields is how many of the first Fields the original has too.
const OriginalFields = 8

// Fields are the names of a state's fields in both stores, in order.
var Fields = func() (names []string) {
	for field := range reflect.TypeFor[decide.State]().Fields() {
		names = append(names, field.Tag.Get("firestore"))
	}
	return names
}()

// noTime is how the original stores the absence of a time.
var noTime = time.Unix(0, 0)

// Field returns a pointer to one of the Fields.
func Field(s *decide.State, name string) any {
	return reflect.ValueOf(s).Elem().Field(slices.Index(Fields, name)).Addr().Interface()
}

// Values returns what to store in each of the Fields of a Normal state. An empty field is nil, and an empty time the Unix epoch.
func Values(s decide.State) []any {
	values, fields := make([]any, len(Fields)), reflect.ValueOf(s)
	for i := range values {
		if field := fields.Field(i); !field.IsZero() {
			values[i] = field.Interface()
		} else if field.Type() == reflect.TypeFor[time.Time]() {
			values[i] = noTime
		}
	}
	return values
}

// Normal returns a deep copy of a state as every store can keep it: with times in UTC and
// to the microsecond, with valid UTF-8, and with the zero value for every way of saying "none".
func Normal(s decide.State) decide.State {
	normalize(reflect.ValueOf(&s).Elem())
	return s
}

// Equal reports whether two states are the same once they are stored.
func Equal(a, b decide.State) bool {
	return reflect.DeepEqual(Normal(a), Normal(b))
}

func normalize(v reflect.Value) {
	switch t, isTime := reflect.TypeAssert[*time.Time](v.Addr()); {
	case v.IsZero():
	case isTime && t.Equal(noTime), v.Kind() == reflect.Slice && v.Len() == 0:
		v.SetZero()
	case isTime:
		*t = t.UTC().Truncate(time.Microsecond)
	case v.Kind() == reflect.String:
		v.SetString(strings.ToValidUTF8(v.String(), "\uFFFD"))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			normalize(v.Index(i))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Value.Fields allocates for each field.
			normalize(v.Field(i))
		}
	}
}

package typed

import (
	"maps"

	"github.com/drover/drover/internal/value"
)

// fuller is an outcome's data whose result type has more to say than Ansible registers.
type fuller struct {
	*value.Dict // what is registered
	more        map[string]any
}

// WithUnregistered returns an outcome's data that is registered as data is. For
// [Result], more supplies the members that it lacks.
func WithUnregistered(data any, more map[string]any) any {
	registered, ok := value.Of(data).(*value.Dict)
	if !ok {
		registered = value.NewDict()
	}
	return fuller{registered, more}
}

// Unregistered returns what [WithUnregistered] has added to an outcome's data, or nil.
func Unregistered(data any) map[string]any {
	f, _ := data.(fuller)
	return f.more
}

// filled returns a report's data with the unregistered members of own.
func filled(data map[string]any, own any) map[string]any {
	f, ok := own.(fuller)
	if !ok {
		return data
	}
	all := maps.Clone(f.more)
	maps.Copy(all, data)
	return all
}

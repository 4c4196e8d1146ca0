package decode

import (
	"reflect"
	"slices"

	"github.com/drover/drover/internal/value"
)

// FetchedArgs returns, as arguments in canonical form, those of an action's fields that
// take any data and hold a value still to be fetched, unless args replace them. Left in
// its field, such a value would reach the target as a mask.
func FetchedArgs(action any, args map[string]any) map[string]any {
	if holder, ok := action.(Holder); ok {
		action = holder.HeldArgs()
	}
	var found map[string]any
	add := func(name string, v any) {
		if !value.Carries(v) {
			return
		}
		if found == nil {
			found = map[string]any{}
		}
		found[name] = value.Of(v)
	}
	addEach := func(rest map[string]any, fields []Field) {
		for name, v := range rest {
			_, replaced := args[name]
			if !replaced && !slices.ContainsFunc(fields, func(f Field) bool { return f.Answers(name) }) {
				add(name, v)
			}
		}
	}
	if all, ok := action.(map[string]any); ok {
		addEach(all, nil)
	}
	holder := reflect.Indirect(reflect.ValueOf(action))
	if holder.Kind() != reflect.Struct {
		return found
	}
	fields := Fields(holder.Type())
	for _, f := range fields {
		if !takesAnyData(f.Type) || f.isGivenIn(args) {
			continue
		}
		field, err := holder.FieldByIndexErr(f.index)
		if err != nil {
			continue // It is within an embedded pointer that is nil.
		}
		if rest, ok := field.Interface().(map[string]any); ok && f.Rest {
			addEach(rest, fields)
		} else {
			add(f.Name, field.Interface())
		}
	}
	return found
}

func takesAnyData(t reflect.Type) bool {
	return t == reflect.TypeFor[any]() || t == reflect.TypeFor[[]any]() || t == reflect.TypeFor[map[string]any]()
}

// isGivenIn reports whether one of args sets the field.
func (f *Field) isGivenIn(args map[string]any) bool {
	for name, arg := range args {
		if f.Answers(name) && (arg != nil || f.Ordered) {
			return true
		}
	}
	return false
}

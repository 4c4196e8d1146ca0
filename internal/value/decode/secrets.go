package decode

import (
	"reflect"
	"slices"
	"sync"

	"github.com/drover/drover/internal/value"
)

// Secrets returns the text of those of an action's arguments that are tagged secret,
// at any depth: both what its fields hold and what args would lay over them.
func Secrets(action any, args map[string]any) []string {
	fields := argsOf(action)
	if !fields.IsValid() || !holdsSecret(fields.Type()) {
		return nil
	}
	return secretsGiven(secretsHeld(nil, fields, maxSecretDepth), fields.Type(), value.Of(args))
}

// maxSecretDepth ends the walk through a value that holds itself.
const maxSecretDepth = 16

func secretsHeld(found []string, v reflect.Value, depth int) []string {
	if depth == 0 || !v.IsValid() || !holdsSecret(v.Type()) {
		return found
	}
	switch v.Kind() {
	case reflect.Pointer:
		return secretsHeld(found, v.Elem(), depth)
	case reflect.Struct:
		for _, f := range Fields(v.Type()) {
			member, err := v.FieldByIndexErr(f.index)
			switch {
			case err != nil || member.IsZero():
			case f.Secret:
				found = Leaves(found, value.Of(member.Interface()))
			default:
				found = secretsHeld(found, member, depth-1)
			}
		}
	default:
		for _, item := range v.Seq2() {
			found = secretsHeld(found, item, depth-1)
		}
	}
	return found
}

// secretsGiven goes by the data alone, since it may not fit t, and the error would quote it.
func secretsGiven(found []string, t reflect.Type, v any) []string {
	if v == nil || !holdsSecret(t) {
		return found
	}
	if t.Kind() == reflect.Pointer {
		return secretsGiven(found, t.Elem(), v)
	}
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Array {
		items, _ := v.([]any)
		for _, item := range items {
			found = secretsGiven(found, t.Elem(), item)
		}
		return found
	}
	given, _ := v.(*value.Dict)
	for name, member := range given.All() {
		if t.Kind() == reflect.Map {
			found = secretsGiven(found, t.Elem(), member)
			continue
		}
		fields := Fields(t)
		switch i := slices.IndexFunc(fields, func(f Field) bool { return f.Answers(Text(name)) }); {
		case i < 0:
		case fields[i].Secret:
			found = Leaves(found, member)
		default:
			found = secretsGiven(found, fields[i].Type, member)
		}
	}
	return found
}

// Leaves appends the text of each string and number in the canonical value v.
func Leaves(found []string, v any) []string {
	switch v := v.(type) {
	case nil, bool, value.Omit, value.Deferred:
	case []any:
		for _, item := range v {
			found = Leaves(found, item)
		}
	case value.Mapping:
		for _, member := range v.All() {
			found = Leaves(found, member)
		}
	default:
		found = append(found, Text(v))
	}
	return found
}

// secretHolders maps a reflect.Type to what holdsSecret says of it, which never changes.
var secretHolders sync.Map

// holdsSecret reports whether a value of type t can have a field that is tagged secret.
func holdsSecret(t reflect.Type) bool {
	known, ok := secretHolders.Load(t)
	if !ok {
		known, _ = secretHolders.LoadOrStore(t, leadsToSecret(t, map[reflect.Type]bool{}))
	}
	return known.(bool)
}

func leadsToSecret(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return leadsToSecret(t.Elem(), seen)
	case reflect.Struct:
		return slices.ContainsFunc(Fields(t), func(f Field) bool { return f.Secret || leadsToSecret(f.Type, seen) })
	}
	return false
}

package decode

import (
	"reflect"
	"slices"
	"strings"
)

// A Record holds what the fields of a struct cannot show: which options were given,
// but as "", 0, false or null. [Args] keeps it up to date in a struct that embeds it,
// through any number of calls. Embedded under an unexported alias, it is no option,
// no JSON and no part of the struct's API.
//
// An option with a value is not in it, so that such a struct equals the one written
// in Go. A field with the tag record:"always" is the exception, for an option that
// means more when it is given by name.
type Record struct {
	// names are sorted, with a space between. A list would make the struct incomparable.
	names string
}

// Recorded reports whether r holds the option, which is named without an alias.
func Recorded(r Record, option string) bool {
	return slices.Contains(strings.Fields(r.names), option)
}

// A recorder is a pointer to a struct that embeds a Record.
type recorder interface{ record() *Record }

func (r *Record) record() *Record { return r }

// recordFor returns the Record beside the field f of v, or nil. It may be a copy if v cannot be changed.
func recordFor(v reflect.Value, f *Field) *Record {
	if !f.recorded {
		return nil
	}
	owner, err := v.FieldByIndexErr(f.index[:len(f.index)-1])
	owner = reflect.Indirect(owner)
	if err != nil || !owner.IsValid() || !owner.CanInterface() {
		return nil
	}
	if !owner.CanAddr() {
		copied := reflect.New(owner.Type()).Elem()
		copied.Set(owner)
		owner = copied
	}
	return owner.Addr().Interface().(recorder).record()
}

// hasRecord reports whether the struct within t that declares field embeds a Record too.
func hasRecord(t reflect.Type, field reflect.StructField) bool {
	if path := field.Index[:len(field.Index)-1]; len(path) > 0 {
		t = t.FieldByIndex(path).Type
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for sibling := range t.Fields() {
		if sibling.Anonymous && sibling.Type == reflect.TypeFor[Record]() {
			return true
		}
	}
	return false
}

// note records or forgets the option f, whose field has just been decoded from arg.
func (r *Record) note(f *Field, field reflect.Value, arg any) {
	// Empty text for a list makes an empty list, which is not zero.
	wanted := f.always || arg == "" || field.IsZero()
	if wanted == Recorded(*r, f.Name) {
		return
	}
	names := slices.DeleteFunc(strings.Fields(r.names), func(name string) bool { return name == f.Name })
	if wanted {
		names = append(names, f.Name)
		slices.Sort(names)
	}
	r.names = strings.Join(names, " ")
}

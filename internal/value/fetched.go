package value

import (
	"context"
	"errors"
	"reflect"
)

// A Fetched is a Deferred whose text comes from a function of the program's. Its
// Source is a mask, so only what asks for the text has that function called.
type Fetched interface {
	Deferred
	// Fetch returns the text, which is literal. ctx tells the run that it is for.
	Fetch(ctx context.Context) (string, error)
}

// A Carrier makes a public type that embeds it convert to a [Fetched], without
// giving it any exported method.
type Carrier struct{ fetched Fetched }

// Carry returns the Carrier of f.
func Carry(f Fetched) Carrier { return Carrier{f} }

// Carried returns what c carries. For the zero Carrier, that fails when it is fetched.
func Carried(c Carrier) Fetched { return c.carried() }

type carrier interface{ carried() Fetched }

func (c Carrier) carried() Fetched {
	if c.fetched == nil {
		return unmade{}
	}
	return c.fetched
}

type unmade struct{}

func (unmade) Source() string { return "" }

func (unmade) Fetch(context.Context) (string, error) {
	return "", errors.New("a Secret has no function: make it with NewSecret")
}

// Carries reports whether a Go value is a Carrier or has one in its maps, slices and exported
// fields. It calls no method and follows no pointer, behind which a program may be changing things.
func Carries(v any) bool {
	switch v.(type) {
	case nil, bool, int, float64, string, []byte:
		return false
	}
	return carries(reflect.ValueOf(v), map[visit]bool{})
}

// A visit is a map or a slice that was walked, since one may hold itself.
type visit struct {
	start  uintptr
	length int
}

func carries(v reflect.Value, seen map[visit]bool) bool {
	switch kind := v.Kind(); kind {
	case reflect.Interface:
		return carries(v.Elem(), seen)
	case reflect.Pointer:
		return !v.IsNil() && v.Type().Implements(reflect.TypeFor[carrier]())
	case reflect.Struct:
		for field, member := range v.Fields() {
			if (field.IsExported() || field.Anonymous) && carries(member, seen) {
				return true
			}
		}
		return v.Type() == reflect.TypeFor[Carrier]()
	case reflect.Map, reflect.Slice, reflect.Array:
		if kind != reflect.Array {
			at := visit{v.Pointer(), v.Len()}
			if seen[at] {
				return false
			}
			seen[at] = true
		}
		for _, member := range v.Seq2() {
			if carries(member, seen) {
				return true
			}
		}
	}
	return false
}

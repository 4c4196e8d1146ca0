// Package credential lists the secrets that a target's settings hold, so that they can be masked.
//
// A transport marks a string field with the tag `secret:"true"`. That way the
// core learns of it without importing the transport.
package credential

import (
	"reflect"

	"github.com/drover/drover/connection"
)

// maxDepth ends the walk through a Dialer that holds itself.
const maxDepth = 64

var (
	dialerType = reflect.TypeFor[connection.Dialer]()
	becomeType = reflect.TypeFor[connection.Become]()
)

// Of returns the passwords and passphrases of a [connection.Dialer], a
// [connection.Become] or a [connection.Target], or of a pointer to one. It
// includes those of the Dialers and Becomes in its fields, such as a bastion's.
// None is empty, and one may come twice.
func Of(dialerOrBecome any) []string {
	return collect(nil, reflect.ValueOf(dialerOrBecome), maxDepth)
}

func collect(secrets []string, v reflect.Value, depth int) []string {
	if depth == 0 {
		return secrets
	}
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		return collect(secrets, v.Elem(), depth-1)
	}
	if v.Kind() != reflect.Struct {
		return secrets
	}
	for field, value := range v.Fields() {
		switch {
		case value.Kind() == reflect.String:
			if field.Tag.Get("secret") == "true" && value.Len() > 0 {
				secrets = append(secrets, value.String())
			}
		case leadsOn(field.Type):
			secrets = collect(secrets, value, depth-1)
		}
	}
	return secrets
}

// leadsOn reports whether a field holds more settings. Other fields are not read:
// a program's own Dialer may be changing them.
func leadsOn(t reflect.Type) bool {
	return t == becomeType || t.Kind() == reflect.Pointer && t.Elem() == becomeType || t.Implements(dialerType)
}

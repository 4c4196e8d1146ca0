// Package conceal prints structs without the fields that are tagged `secret:"true"`.
//
// A type with such fields passes its Format and MarshalJSON methods on to this
// package, which covers fmt's every verb, encoding/json and both of slog's handlers.
package conceal

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
)

// Mask stands for a secret that is set.
const Mask = "********"

// Format prints the struct v as its String method does, if it has one. For %#v,
// and without that method, it prints the exported fields that are set.
func Format(f fmt.State, verb rune, v any) {
	goSyntax := verb == 'v' && f.Flag('#')
	if named, ok := v.(fmt.Stringer); ok && !goSyntax {
		fmt.Fprintf(f, fmt.FormatString(f, verb), named.String())
		return
	}
	name := ""
	layout := "%s:%+v"
	if goSyntax {
		name = reflect.TypeOf(v).String()
		layout = "%s:%#v"
	}
	var parts []string
	for _, field := range fields(v) {
		parts = append(parts, fmt.Sprintf(layout, field.name, field.value))
	}
	_, _ = io.WriteString(f, name+"{"+strings.Join(parts, ", ")+"}") // fmt's own buffer takes everything
}

// JSON encodes the exported fields of the struct v that are set.
func JSON(v any) ([]byte, error) {
	out := []byte{'{'}
	for i, field := range fields(v) {
		encoded, err := json.Marshal(field.value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = fmt.Appendf(out, "%q:%s", field.name, encoded)
	}
	return append(out, '}'), nil
}

type field struct {
	name  string
	value any
}

func fields(v any) (shown []field) {
	for info, member := range reflect.ValueOf(v).Fields() {
		if info.IsExported() && !member.IsZero() {
			shown = append(shown, field{info.Name, harmless(info, member)})
		}
	}
	return shown
}

// harmless returns what may be shown of a field.
func harmless(info reflect.StructField, member reflect.Value) any {
	v := member.Interface()
	if info.Tag.Get("secret") == "true" {
		return Mask
	}
	if _, careful := v.(fmt.Formatter); careful {
		return v
	}
	// A function has no data, and a program's own Dialer may hold secrets that no tag marks.
	kind := member.Kind()
	if kind == reflect.Slice {
		kind = member.Type().Elem().Kind()
	}
	if kind == reflect.Func || kind == reflect.Interface {
		return fmt.Sprintf("(%T)", v)
	}
	return v
}

// Package conceal prints structs without the fields that are tagged `secret:"true"`.
//
// A type with such fields passes its Format and LogValue methods on to this package.
// encoding/json is left alone: it is how a program stores settings, and must lose nothing.
package conceal

import (
	"fmt"
	"io"
	"log/slog"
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

// LogValue returns a group of the exported fields of the struct v that are set.
func LogValue(v any) slog.Value {
	var attrs []slog.Attr
	for _, field := range fields(v) {
		shown := field.value
		_, formats := shown.(fmt.Formatter)
		if _, logs := shown.(slog.LogValuer); formats && !logs {
			shown = fmt.Sprint(shown) // A JSON handler would look inside it.
		}
		attrs = append(attrs, slog.Any(field.name, shown))
	}
	return slog.GroupValue(attrs...)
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

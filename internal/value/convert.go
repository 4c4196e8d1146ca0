package value

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
)

// maxDepth stops conversion of a Go value that refers to itself.
const maxDepth = 200

// Of returns the canonical form of a Go value. Structs become dictionaries by
// their json tags, maps are ordered by key, and every kind of string becomes a
// literal one, so nothing that passes through Of gains the author's trust.
// What has no data form, such as a channel, becomes the name of its type.
func Of(v any) any { return converter{}.convert(v, 0) }

// OfAuthored is Of for values that the play's author wrote. trust may replace
// any member with a Deferred.
func OfAuthored(v any, trust func(any) (Deferred, bool)) any {
	return converter{trust}.convert(v, 0)
}

type converter struct {
	trust func(any) (Deferred, bool)
}

func (c converter) convert(v any, depth int) any {
	switch v := v.(type) {
	case nil, bool, int, float64, string, []byte, time.Time, Date, Omit, *big.Int, *Names, Mapping, Deferred:
		return v
	case json.Number:
		return number(v)
	case time.Duration:
		return v.Seconds()
	}
	if depth > maxDepth {
		return "(nested too deeply)"
	}
	if c.trust != nil {
		if d, ok := c.trust(v); ok {
			return d
		}
	}
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = c.convert(item, depth+1)
		}
		return list
	case map[string]any:
		d := &Dict{entries: make([]entry, 0, len(v))}
		for _, k := range slices.Sorted(maps.Keys(v)) {
			d.entries = append(d.entries, entry{k, c.convert(v[k], depth+1)})
		}
		d.reindex()
		return d
	}
	return c.reflected(reflect.ValueOf(v), depth+1)
}

func number(n json.Number) any {
	if i, ok := new(big.Int).SetString(string(n), 10); ok {
		return integer(i)
	}
	if f, err := n.Float64(); err == nil {
		return f
	}
	return string(n)
}

func integer(i *big.Int) any {
	if i.IsInt64() && int64(int(i.Int64())) == i.Int64() {
		return int(i.Int64())
	}
	return i
}

func (c converter) reflected(v reflect.Value, depth int) any {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	switch x := v.Interface().(type) {
	case error:
		return x.Error()
	case encoding.TextMarshaler:
		if text, err := x.MarshalText(); err == nil {
			return string(text)
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return v.Bool()
	case kind == reflect.String:
		return v.String()
	case v.CanInt():
		return integer(big.NewInt(v.Int()))
	case v.CanUint():
		return integer(new(big.Int).SetUint64(v.Uint()))
	case v.CanFloat():
		return v.Float()
	case kind == reflect.Pointer:
		return c.convert(v.Elem().Interface(), depth)
	case kind == reflect.Slice, kind == reflect.Array:
		return c.list(v, depth)
	case kind == reflect.Map:
		return c.sortedMap(v, depth)
	case kind == reflect.Struct:
		d := &Dict{}
		c.addFields(d, v, depth)
		return d
	}
	return "(" + v.Type().String() + ")"
}

func (c converter) list(v reflect.Value, depth int) []any {
	list := make([]any, v.Len())
	for i := range list {
		list[i] = c.convert(v.Index(i).Interface(), depth)
	}
	return list
}

func (c converter) sortedMap(v reflect.Value, depth int) *Dict {
	d := &Dict{}
	for k, member := range v.Seq2() {
		d.Set(Of(k.Interface()), c.convert(member.Interface(), depth))
	}
	slices.SortFunc(d.entries, func(a, b entry) int {
		x, xInt := a.key.(int)
		y, yInt := b.key.(int)
		if xInt && yInt {
			return x - y
		}
		return strings.Compare(fmt.Sprint(a.key), fmt.Sprint(b.key))
	})
	d.reindex()
	return d
}

func (c converter) addFields(d *Dict, v reflect.Value, depth int) {
	for i := range v.NumField() {
		field, member := v.Type().Field(i), v.Field(i)
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if inner := reflect.Indirect(member); field.Anonymous && name == "" {
			if inner.Kind() == reflect.Struct {
				c.addFields(d, inner, depth+1)
			}
			continue
		}
		if !field.IsExported() || name == "-" || omitted(member, options) {
			continue
		}
		if name == "" {
			name = SnakeCase(field.Name)
		}
		d.Set(name, c.convert(member.Interface(), depth))
	}
}

func omitted(v reflect.Value, options string) bool {
	if strings.Contains(options, "omitempty") && (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) {
		return v.Len() == 0
	}
	return strings.Contains(options, "omit") && v.IsZero()
}

// SnakeCase turns a Go field name into a variable name: HTTPPort is http_port.
func SnakeCase(name string) string {
	upper := func(i int) bool { return 'A' <= name[i] && name[i] <= 'Z' }
	var b strings.Builder
	for i := range len(name) {
		if i > 0 && upper(i) && (!upper(i-1) || i+1 < len(name) && !upper(i+1)) {
			b.WriteByte('_')
		}
		b.WriteByte(name[i])
	}
	return strings.ToLower(b.String())
}

// Plain returns a deep copy of a canonical value made only of the types that
// encoding/json produces, int and *big.Int. It can always be encoded as JSON.
func Plain(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Plain(item)
		}
		return list
	case *Names:
		return Plain(v.Items())
	case Mapping:
		m := make(map[string]any, v.Len())
		for k, member := range v.All() {
			m[KeyText(k)] = Plain(member)
		}
		return m
	case nil, bool, int, string:
		return v
	}
	return plainScalar(v)
}

func plainScalar(v any) any {
	switch v := v.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprint(v)
		}
		return v
	case *big.Int:
		return new(big.Int).Set(v)
	case []byte:
		return string(v)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case Deferred:
		return v.Source()
	case Omit:
		return nil
	}
	return fmt.Sprint(v)
}

// KeyText returns a dictionary key as JSON would spell it.
func KeyText(key any) string {
	switch key := key.(type) {
	case string:
		return key
	case nil:
		return "null"
	}
	return fmt.Sprint(key)
}

// Map returns the entries of m in a new Go map, sharing the members.
func Map(m Mapping) map[string]any {
	out := make(map[string]any, m.Len())
	for k, v := range m.All() {
		out[KeyText(k)] = v
	}
	return out
}

// Lines splits text at \n, \r\n and \r, without a last empty line.
func Lines(text string) []any {
	lines := []any{}
	for text != "" {
		end := strings.IndexAny(text, "\r\n")
		if end < 0 {
			return append(lines, text)
		}
		lines = append(lines, text[:end])
		if strings.HasPrefix(text[end:], "\r\n") {
			end++
		}
		text = text[end+1:]
	}
	return lines
}

package value

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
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
	return converter{trust: trust}.convert(v, 0)
}

type converter struct {
	trust  func(any) (Deferred, bool)
	within []any // the pointers that lead to the value at hand
}

func (c converter) convert(v any, depth int) any {
	switch v := v.(type) {
	case nil, bool, int, float64, string, []byte, time.Time, Date, Omit, *big.Int, *Names, Mapping, Deferred:
		return v
	case json.Number:
		return number(v)
	case json.RawMessage:
		return c.parsed(v, depth)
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
		if _, sealed := SealedList(v); sealed {
			return v
		}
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

func (c converter) parsed(text []byte, depth int) any {
	var v any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&v) != nil {
		return string(text)
	}
	return c.convert(v, depth+1)
}

func number(n json.Number) any {
	if i, ok := new(big.Int).SetString(string(n), 10); ok {
		return Integer(i)
	}
	if f, err := n.Float64(); err == nil {
		return f
	}
	return string(n)
}

// Integer returns i in its canonical form, which is an int if it fits one.
func Integer(i *big.Int) any {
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
	case carrier:
		return x.carried()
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
		return Integer(big.NewInt(v.Int()))
	case v.CanUint():
		return Integer(new(big.Int).SetUint64(v.Uint()))
	case v.CanFloat():
		// By way of its digits, so that a float32's 0.1 stays 0.1.
		f, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()), 64)
		return f
	case kind == reflect.Pointer:
		return c.pointee(v, depth)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return v.Bytes()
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

func (c converter) pointee(v reflect.Value, depth int) any {
	if slices.Contains(c.within, v.Interface()) {
		return "(refers to itself)"
	}
	c.within = append(c.within, v.Interface())
	return c.convert(v.Elem().Interface(), depth)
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
		field := v.Type().Field(i)
		member := v.Field(i)
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if inner := reflect.Indirect(member); field.Anonymous && name == "" && (!inner.IsValid() || inner.Kind() == reflect.Struct) {
			c.addEmbedded(d, inner, depth+1)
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

// addEmbedded adds the fields of an embedded struct that the outer one's do not hide.
func (c converter) addEmbedded(d *Dict, v reflect.Value, depth int) {
	if !v.IsValid() || depth > maxDepth {
		return
	}
	inner := &Dict{}
	c.addFields(inner, v, depth)
	for name, member := range inner.All() {
		if _, hidden := d.Get(name); !hidden {
			d.Set(name, member)
		}
	}
}

func omitted(v reflect.Value, options string) bool {
	if strings.Contains(options, "omitempty") && (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) {
		return v.Len() == 0
	}
	return strings.Contains(options, "omit") && v.IsZero()
}

// SnakeCase turns a Go field name into a variable name: HTTPPort is http_port,
// UserIDs is user_ids and IPv6Address is ipv6_address.
func SnakeCase(name string) string {
	var b strings.Builder
	for i := range len(name) {
		if startsWord(name, i) {
			b.WriteByte('_')
		}
		b.WriteByte(name[i])
	}
	return strings.ToLower(b.String())
}

func startsWord(name string, i int) bool {
	in := func(i int, low, high byte) bool { return i < len(name) && low <= name[i] && name[i] <= high }
	switch {
	case i == 0 || !in(i, 'A', 'Z') || name[i-1] == '_':
		return false
	case !in(i-1, 'A', 'Z'):
		return true
	}
	plural := in(i+1, 's', 's') && !in(i+2, 'a', 'z')
	version := in(i+1, 'v', 'v') && in(i+2, '0', '9')
	return in(i+1, 'a', 'z') && !plural && !version
}

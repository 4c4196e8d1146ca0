// Package decode fills Go values from canonical ones, with the conversions that
// Ansible applies to arguments: "yes" is true, "3" is 3 and "a,b" is a list.
package decode

import (
	"encoding"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

// unmarshaler mirrors action.Unmarshaler.
type unmarshaler interface{ UnmarshalArg(v any) error }

// As converts the resolved value v to a T. Members that T has no field for are passed over.
// A task's result within v, such as a loop item's, must fit its struct as for [Result].
func As[T any](v any) (T, error) {
	var out T
	err := decoder{results: true}.into(reflect.ValueOf(&out).Elem(), v)
	return out, err
}

// Into is [As] for a value that dst points to.
func Into(dst, v any) error {
	pointer := reflect.ValueOf(dst)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("cannot store it in a %T: give a pointer", dst)
	}
	return decoder{results: true}.into(pointer.Elem(), value.Of(v))
}

type decoder struct {
	ordered bool // leave dictionaries in interface values as they are
	strict  bool // refuse members that have no field
	results bool // refuse a task's result that its struct does not describe
}

func (d decoder) into(dst reflect.Value, v any) error {
	if v == nil {
		dst.SetZero()
		return nil
	}
	if missing, ok := v.(value.Missing); ok {
		return missing.Err
	}
	if done, err := d.special(dst, v); done {
		return err
	}
	switch dst.Kind() {
	case reflect.Pointer:
		fresh := reflect.New(dst.Type().Elem())
		dst.Set(fresh)
		return d.into(fresh.Elem(), v)
	case reflect.Slice, reflect.Array:
		return d.list(dst, v)
	case reflect.Map:
		return d.mapping(dst, v)
	case reflect.Struct:
		return d.structure(dst, v)
	}
	return scalar(dst, v)
}

// special handles the types that are not decoded by their kind.
func (d decoder) special(dst reflect.Value, v any) (bool, error) {
	if dst.Kind() == reflect.Interface {
		if dst.NumMethod() == 0 && !d.ordered {
			v = value.Plain(v)
		}
		if v == nil || !reflect.TypeOf(v).AssignableTo(dst.Type()) {
			return true, mismatch(v, dst.Type().String())
		}
		dst.Set(reflect.ValueOf(v))
		return true, nil
	}
	switch p := dst.Addr().Interface().(type) {
	case unmarshaler:
		return true, p.UnmarshalArg(value.Plain(v))
	case *time.Duration:
		var err error
		*p, err = Seconds(v)
		return true, err
	case *[]byte:
		*p = []byte(Text(v))
		return true, nil
	case encoding.TextUnmarshaler:
		if p.UnmarshalText([]byte(Text(value.Plain(v)))) != nil {
			return true, mismatch(v, "a valid "+dst.Type().String()) // the type's own error may quote the text
		}
		return true, nil
	}
	return false, nil
}

func scalar(dst reflect.Value, v any) error {
	switch {
	case dst.Kind() == reflect.String:
		dst.SetString(Text(v))
	case dst.Kind() == reflect.Bool:
		b, err := Bool(v)
		dst.SetBool(b)
		return err
	case dst.CanFloat():
		f, err := Float(v)
		dst.SetFloat(f)
		return err
	case dst.CanInt():
		i, ok := whole(v)
		if !ok {
			return mismatch(v, "an integer")
		}
		if !i.IsInt64() || dst.OverflowInt(i.Int64()) {
			return mismatch(v, fmt.Sprintf("an integer of %d bits", dst.Type().Bits()))
		}
		dst.SetInt(i.Int64())
	case dst.CanUint():
		i, ok := whole(v)
		if !ok || !i.IsUint64() || dst.OverflowUint(i.Uint64()) {
			return mismatch(v, fmt.Sprintf("an integer from 0 to %d", uint64(math.MaxUint64)>>(64-dst.Type().Bits())))
		}
		dst.SetUint(i.Uint64())
	default:
		return mismatch(v, dst.Type().String())
	}
	return nil
}

func (d decoder) list(dst reflect.Value, v any) error {
	items, err := List(v)
	if err != nil {
		return err
	}
	list := reflect.New(dst.Type()).Elem()
	if dst.Kind() == reflect.Slice {
		list = reflect.MakeSlice(dst.Type(), len(items), len(items))
	}
	if list.Len() != len(items) {
		return mismatch(v, fmt.Sprintf("a list of %d", list.Len()))
	}
	for i, item := range items {
		if err := d.into(list.Index(i), item); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
	}
	dst.Set(list)
	return nil
}

func (d decoder) mapping(dst reflect.Value, v any) error {
	from, err := Dict(v)
	if err != nil {
		return err
	}
	m := reflect.MakeMapWithSize(dst.Type(), from.Len())
	for k, member := range from.All() {
		key := reflect.New(dst.Type().Key()).Elem()
		elem := reflect.New(dst.Type().Elem()).Elem()
		if err := d.into(key, k); err != nil {
			return err
		}
		if err := d.into(elem, member); err != nil {
			return fmt.Errorf("%v: %w", k, err)
		}
		m.SetMapIndex(key, elem)
	}
	dst.Set(m)
	return nil
}

func (d decoder) structure(dst reflect.Value, v any) error {
	from, err := Dict(v)
	if err != nil {
		return err
	}
	if d.strict {
		return fill(dst, value.Map(from))
	}
	if data, ok := v.(*value.Dict); ok && d.results && isResult(data) {
		if err := checkFit(dst.Type(), data); err != nil {
			return err
		}
	}
	for _, f := range Fields(dst.Type()) {
		if member, ok := f.memberOf(from); ok {
			if err := d.into(f.in(dst), member); err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
		}
	}
	return nil
}

// Text returns v as text, the way Python prints it.
func Text(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case []byte:
		return string(v)
	}
	return pytext.Str(v)
}

// Texts returns the [Text] of each item, taken as a plain value.
func Texts(items []any) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = Text(value.Plain(item))
	}
	return texts
}

// Bool accepts Ansible's spellings of true and false.
func Bool(v any) (bool, error) {
	if b, ok := v.(bool); ok {
		return b, nil
	}
	switch strings.ToLower(strings.TrimSpace(Text(v))) {
	case "y", "yes", "on", "1", "1.0", "true", "t":
		return true, nil
	case "n", "no", "off", "0", "0.0", "false", "f":
		return false, nil
	}
	return false, mismatch(v, "a boolean")
}

// Float accepts a number or its text.
func Float(v any) (float64, error) {
	f, err := strconv.ParseFloat(strings.TrimSpace(Text(v)), 64)
	if err != nil || math.IsNaN(f) {
		return 0, mismatch(v, "a number")
	}
	return f, nil
}

// Seconds accepts a number of seconds, or Go's spelling of a duration.
func Seconds(v any) (time.Duration, error) {
	if f, err := Float(v); err == nil && math.Abs(f) < math.MaxInt64/float64(time.Second) {
		return time.Duration(math.Round(f * float64(time.Second))), nil
	}
	if d, err := time.ParseDuration(Text(v)); err == nil {
		return d, nil
	}
	return 0, mismatch(v, "a number of seconds")
}

func whole(v any) (*big.Int, bool) {
	if i, ok := new(big.Int).SetString(strings.TrimSpace(Text(v)), 10); ok {
		return i, true
	}
	f, err := Float(v)
	if err != nil || f != math.Trunc(f) || math.Abs(f) > 1<<53 {
		return nil, false
	}
	return big.NewInt(int64(f)), true
}

// Items returns a list as it is, nothing for null, and anything else as a list
// of one. Unlike [List], it splits no text and refuses nothing.
func Items(v any) []any {
	if list, ok := v.([]any); ok || v == nil {
		return list
	}
	return []any{v}
}

// List accepts a list, text with commas, or a lone scalar.
func List(v any) ([]any, error) {
	switch v := v.(type) {
	case []any:
		return v, nil
	case *value.Names:
		return v.Items(), nil
	case value.Mapping:
		return nil, mismatch(v, "a list")
	case string:
		items := []any{}
		if v != "" {
			for item := range strings.SplitSeq(v, ",") {
				items = append(items, item)
			}
		}
		return items, nil
	}
	return []any{v}, nil
}

// Dict accepts a dictionary, its JSON text, or key=value pairs.
func Dict(v any) (value.Mapping, error) {
	if m, ok := v.(value.Mapping); ok {
		return m, nil
	}
	text, _ := v.(string)
	if strings.HasPrefix(text, "{") {
		parsed, err := pytext.FromJSON([]byte(text))
		if err != nil {
			parsed, _ = pytext.ParseLiteral(text)
		}
		if m, ok := parsed.(value.Mapping); ok {
			return m, nil
		}
	} else if pairs, raw, err := kv.Parse(text, false); err == nil && raw == "" && len(pairs) > 0 {
		d := value.NewDict()
		for _, p := range pairs {
			d.Set(p.Key, strings.TrimSuffix(p.Value, ","))
		}
		return d, nil
	}
	return nil, mismatch(v, "a dictionary")
}

// mismatch names the kind of v and never v itself, which may be a password.
func mismatch(v any, want string) error { return fmt.Errorf("the %s is not %s", KindOf(v), want) }

// KindOf describes a canonical value in a word, for messages that must not show it.
func KindOf(v any) string {
	switch v.(type) {
	case string, []byte:
		return "string"
	case int, float64, *big.Int:
		return "number"
	case bool:
		return "boolean"
	case []any, *value.Names:
		return "list"
	case value.Mapping, map[string]any:
		return "dictionary"
	}
	return "value"
}

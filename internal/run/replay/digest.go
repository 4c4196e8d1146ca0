package replay

import (
	"crypto/sha256"
	"encoding"
	"encoding/base64"
	"fmt"
	"hash"
	"io"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// A digest has to come out the same in another process and under a later version, and must not depend
// on state that a program changes as it runs. So it takes in fields by name, and only those that are set.
// It follows a program's pointers only to scalars and to structs that hide nothing. Of unexported fields, it takes
// those of a program's own structs, as far as they are copied with the struct and so cannot be state.

// digest returns a short text that is equal for equal values, in all runs of the journal.
func (j *Journal) digest(v any) string {
	d := digester{Hash: sha256.New()}
	d.Write(j.past.salt)
	d.value(reflect.ValueOf(v), maxDepth)
	return base64.RawURLEncoding.EncodeToString(d.Sum(nil)[:12])
}

type digester struct {
	hash.Hash
	shared bool // the value is behind a pointer, and so may be state
}

// maxDepth ends the walk through a value that holds itself.
const maxDepth = 50

func (d digester) text(tag, text string) {
	_, _ = io.WriteString(d, tag+strconv.Itoa(len(text))+":")
	_, _ = io.WriteString(d, text)
}

func (d digester) value(v reflect.Value, depth int) {
	for v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if depth == 0 || !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		d.text("nil", "")
		return
	}
	exported := v.CanInterface()
	if exported && d.known(v.Interface(), depth) {
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && exported && isFollowed(v.Type().Elem()):
		d.shared = true
		d.value(v.Elem(), depth-1)
	case kind == reflect.Struct:
		d.members(fieldsOf(v, d.shared), depth)
	case kind == reflect.Map && exported:
		members := make(map[string]reflect.Value, v.Len())
		for key, member := range v.Seq2() {
			members[fmt.Sprint(key)] = member
		}
		d.members(members, depth)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		d.text("bytes", strconv.Itoa(v.Len()))
		d.Write(v.Bytes())
	case kind == reflect.Slice, kind == reflect.Array:
		d.text("list", strconv.Itoa(v.Len()))
		for _, item := range v.Seq2() {
			d.value(item, depth-1)
		}
	default:
		d.scalar(v)
	}
}

func (d digester) scalar(v reflect.Value) {
	switch {
	case v.Kind() == reflect.String:
		d.text("text", v.String())
	case v.Kind() == reflect.Bool:
		d.text("bool", strconv.FormatBool(v.Bool()))
	case v.CanInt():
		d.text("integer", strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		d.text("integer", strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		d.text("float", strconv.FormatFloat(v.Float(), 'g', -1, 64))
	default:
		d.text("opaque", "")
	}
}

// known writes a value whose type says more than its kind, and reports whether v is one.
func (d digester) known(v any, depth int) bool {
	switch v := v.(type) {
	case reflect.Value:
		d.value(v, depth-1)
	case action.Template:
		d.text("template", string(v))
	case action.Expr:
		d.text("template", string(v))
	case value.Deferred:
		d.text("template", v.Source())
	case authored.Written:
		d.value(reflect.ValueOf(v.Written()), depth-1)
	case *big.Int:
		d.text("integer", v.String())
	case *value.Names:
		d.value(reflect.ValueOf(v.Strings()), depth-1)
	case value.Mapping:
		d.value(reflect.ValueOf(value.Map(v)), depth-1)
	case encoding.TextMarshaler:
		text, _ := v.MarshalText() // One that fails does so in each run.
		d.text("text", string(text))
	default:
		return false
	}
	return true
}

func (d digester) members(members map[string]reflect.Value, depth int) {
	d.text("members", strconv.Itoa(len(members)))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		d.text("name", name)
		d.value(members[name], depth-1)
	}
}

// fieldsOf returns the fields of a struct that count.
func fieldsOf(v reflect.Value, shared bool) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, member := range v.Fields() {
		leftOut := field.Tag.Get("secret") != "" || field.Tag.Get("arg") == "-" || !field.IsExported() && (shared || !isCopied(v.Type(), field))
		if !leftOut && !isEmpty(member) {
			fields[field.Name] = member
		}
	}
	return fields
}

// isCopied reports whether an unexported field is plain data of a program's own, which no method can change.
func isCopied(holder reflect.Type, field reflect.StructField) bool {
	switch field.Type.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Func, reflect.Chan:
		return false
	}
	return !isOurs(holder)
}

// Arguments returns what an action holds that says what it does, for a definition.
func Arguments(plugin action.ActionPlugin) any {
	if untyped, ok := plugin.(interface{ Wrapped() action.ActionPlugin }); ok && isOurs(reflect.TypeOf(plugin)) {
		return Arguments(untyped.Wrapped())
	}
	var held any = plugin
	for holder, ok := held.(decode.Holder); ok; holder, ok = held.(decode.Holder) {
		held = holder.HeldArgs()
	}
	fields := reflect.Indirect(reflect.ValueOf(held))
	if fields.Kind() != reflect.Struct {
		return held
	}
	given := decode.Given(plugin)
	for name := range given {
		if field, _ := decode.FieldFor(plugin, name); field.Secret {
			given[name] = true // A new password makes no other task of it.
		}
	}
	for field, member := range fields.Fields() {
		// Some builtins have arguments that a playbook cannot give.
		onlyInGo := isOurs(fields.Type()) && field.Tag.Get("arg") == "-" && member.Kind() == reflect.Slice
		private := !field.IsExported() && field.Tag.Get("arg") != "-" && !fields.CanAddr() && isCopied(fields.Type(), field)
		if (onlyInGo || private) && !isEmpty(member) {
			given[field.Name] = member
		}
	}
	return given
}

// isFollowed reports whether a pointer to a t is taken for an argument, and not for state.
func isFollowed(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || isOurs(t) {
		return isOurs(t) || t.Kind() <= reflect.Float64 || t.Kind() == reflect.String
	}
	for field := range t.Fields() {
		if !field.IsExported() || field.Type.PkgPath() == "sync" {
			return false
		}
	}
	return true
}

// isOurs reports whether t is a type of this library.
func isOurs(t reflect.Type) bool {
	module, _, _ := strings.Cut(reflect.TypeFor[Definition]().PkgPath(), "/internal/")
	path, inModule := strings.CutPrefix(t.PkgPath(), module+"/")
	return inModule && !strings.HasSuffix(path, "_test") && !strings.HasPrefix(path, "examples/")
}

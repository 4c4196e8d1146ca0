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
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// A Definition is a task as it was written, with nothing evaluated, in digests.
type Definition struct {
	// Name is for messages. It has no secret that the run knew.
	Name string `json:"name"`
	// Parts has a digest for each keyword that is set. It tells which of them have changed.
	Parts map[string]string `json:"parts"`

	digest string // of all parts
}

// Define returns the definition of a task with these values for its keywords. One that is empty is left out.
// The keywords "name" and "action" tell whether a task that is not finished is still the same one.
func (j *Journal) Define(name string, keywords map[string]any) *Definition {
	d := &Definition{Name: j.secrets.Text(name), Parts: make(map[string]string, len(keywords))}
	for keyword, v := range NotEmpty(keywords) {
		d.Parts[keyword] = j.digest(v)
	}
	d.digest = j.digest(d.Parts)
	return d
}

// NotEmpty removes the members that are zero or have nothing in them, and returns the map.
// So a digest stays as it is when a later version has more to put in one.
func NotEmpty(members map[string]any) map[string]any {
	maps.DeleteFunc(members, func(_ string, v any) bool { return isEmpty(reflect.ValueOf(v)) })
	return members
}

// resembles reports whether d may be other after a mend. other may be nil.
func (d *Definition) resembles(other *Definition) bool {
	return other != nil && d.Parts["name"] == other.Parts["name"] && (d.Parts["name"] != "" || d.Parts["action"] == other.Parts["action"])
}

// differing returns, sorted, the names that have another digest in a than in b.
func differing(a, b map[string]string) []string {
	names := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return a[name] == b[name] })
}

// digest returns a short text that is equal for equal values, in all runs of the journal.
func (j *Journal) digest(v any) string {
	d := digester{sha256.New()}
	d.Write(j.past.salt)
	d.value(reflect.ValueOf(v), maxDepth)
	return base64.RawURLEncoding.EncodeToString(d.Sum(nil)[:12])
}

// A digester writes what a value means, so that the same comes out in another process and
// under a later version: exported fields by name, and only those that are set.
type digester struct{ hash.Hash }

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
	if d.known(v.Interface(), depth) {
		return
	}
	switch kind := v.Kind(); kind {
	case reflect.Pointer:
		// Behind a pointer of the program's may be state that changes, even now.
		if elem := v.Type().Elem(); isOurs(elem) || elem.Kind() <= reflect.Complex128 || elem.Kind() == reflect.String {
			d.value(v.Elem(), depth-1)
		}
	case reflect.Struct:
		d.members(fieldsOf(v), depth)
	case reflect.Map:
		members := make(map[string]any, v.Len())
		for key, member := range v.Seq2() {
			members[fmt.Sprint(key)] = member.Interface()
		}
		d.members(members, depth)
	case reflect.Slice, reflect.Array:
		d.text("list", strconv.Itoa(v.Len()))
		for _, item := range v.Seq2() {
			d.value(item, depth-1)
		}
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		d.text("opaque", "")
	case reflect.String:
		d.text("text", v.String())
	case reflect.Float32, reflect.Float64:
		d.text("float", fmt.Sprint(v.Float()))
	default:
		d.text("scalar", fmt.Sprint(value.Of(v.Interface())))
	}
}

// known writes a value whose type says more than its kind, and reports whether v is one.
func (d digester) known(v any, depth int) bool {
	switch v := v.(type) {
	case action.Template:
		d.text("template", string(v))
	case action.Expr:
		d.text("template", string(v))
	case value.Deferred:
		d.text("template", v.Source())
	case []byte:
		d.text("bytes", strconv.Itoa(len(v)))
		d.Write(v)
	case *big.Int:
		d.text("scalar", v.String())
	case *value.Names:
		d.value(reflect.ValueOf(v.Strings()), depth)
	case value.Mapping:
		d.members(value.Map(v), depth)
	case encoding.TextMarshaler:
		text, _ := v.MarshalText() // One that fails does so in each run.
		d.text("text", string(text))
	default:
		return false
	}
	return true
}

func (d digester) members(members map[string]any, depth int) {
	d.text("members", strconv.Itoa(len(members)))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		d.text("name", name)
		d.value(reflect.ValueOf(members[name]), depth-1)
	}
}

// fieldsOf returns the exported fields of a struct that are set and hold no secret.
func fieldsOf(v reflect.Value) map[string]any {
	fields := map[string]any{}
	for field, member := range v.Fields() {
		if field.IsExported() && !isEmpty(member) && field.Tag.Get("secret") == "" && field.Tag.Get("arg") != "-" {
			fields[field.Name] = member.Interface()
		}
	}
	return fields
}

// Arguments returns what an action holds that says what it does, by name.
func Arguments(plugin action.ActionPlugin) any {
	held := reflect.Indirect(reflect.ValueOf(plugin))
	if held.Kind() != reflect.Struct {
		return plugin
	}
	given := decode.Given(plugin)
	for name := range given {
		if field, _ := decode.FieldFor(plugin, name); field.Secret {
			given[name] = true // A new password makes no other task of it.
		}
	}
	// Some builtins have arguments that a playbook cannot give.
	for field, member := range held.Fields() {
		if isOurs(held.Type()) && field.Tag.Get("arg") == "-" && member.Kind() == reflect.Slice && member.Len() > 0 {
			given[field.Name] = member.Interface()
		}
	}
	return given
}

// isOurs reports whether t is a type of this library.
func isOurs(t reflect.Type) bool {
	module, _, _ := strings.Cut(reflect.TypeFor[Definition]().PkgPath(), "/internal/")
	return strings.HasPrefix(t.PkgPath(), module+"/") && !strings.HasSuffix(t.PkgPath(), "_test")
}

// isEmpty reports whether v is zero, or a list or map with nothing in it.
func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	}
	return v.IsZero()
}

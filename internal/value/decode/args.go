package decode

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/internal/value"
)

// Field is one named member of a struct. The action package documents the tag.
type Field struct {
	Name     string
	Aliases  []string
	Choices  []string
	Required bool
	FreeForm bool
	Ordered  bool
	Rest     bool
	Secret   bool
	Type     reflect.Type
	index    []int
	key      string // its name in data, where value.Of puts it
	optional bool   // value.Of leaves it out if it is zero
	recorded bool   // its struct embeds a Record
	always   bool   // it is recorded whatever its value
	mistake  string // a tag option that does not exist
}

// FreeFormKey is the argument that holds text given without a name.
const FreeFormKey = "_raw_params"

// UnknownError lists arguments that a struct has no field for.
type UnknownError struct{ Names []string }

func (e *UnknownError) Error() string {
	return "unknown options: " + strings.Join(e.Names, ", ")
}

// knownFields maps a reflect.Type to its []Field, which never changes.
var knownFields sync.Map

// Fields lists the named members of a struct type, embedded ones included. The
// caller must not change the list.
func Fields(t reflect.Type) []Field {
	known, ok := knownFields.Load(t)
	if !ok {
		known, _ = knownFields.LoadOrStore(t, findFields(t))
	}
	return known.([]Field)
}

func findFields(t reflect.Type) []Field {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var fields []Field
	for _, sf := range reflect.VisibleFields(t) {
		tag, tagged := sf.Tag.Lookup("arg")
		if !tagged {
			tag, _, _ = strings.Cut(sf.Tag.Get("json"), ",")
		}
		if sf.IsExported() && tag != "-" && (!isEmbeddedStruct(sf) || tag != "") {
			f := parseField(sf, tag)
			f.recorded = hasRecord(t, sf)
			fields = append(fields, f)
		}
	}
	return fields
}

func isEmbeddedStruct(sf reflect.StructField) bool {
	t := sf.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return sf.Anonymous && t.Kind() == reflect.Struct
}

func parseField(sf reflect.StructField, tag string) Field {
	name, options, _ := strings.Cut(tag, ",")
	key, jsonOptions, _ := strings.Cut(sf.Tag.Get("json"), ",")
	plain := value.SnakeCase(sf.Name)
	f := Field{Name: cmp.Or(name, plain), Type: sf.Type, index: sf.Index, key: cmp.Or(key, plain)}
	f.always = sf.Tag.Get("record") == "always"
	f.optional = strings.Contains(jsonOptions, "omit")
	for option := range strings.SplitSeq(options, ",") {
		switch key, list, _ := strings.Cut(option, "="); key {
		case "required":
			f.Required = true
		case "freeform":
			f.FreeForm = true
		case "ordered":
			f.Ordered = true
		case "rest":
			f.Rest = true
		case "secret":
			f.Secret = true
		case "alias":
			f.Aliases = strings.Split(list, "|")
		case "choices":
			f.Choices = strings.Split(list, "|")
		default:
			f.mistake = cmp.Or(f.mistake, option)
		}
	}
	return f
}

// Answers reports whether an argument of that name sets the field.
func (f *Field) Answers(name string) bool {
	return !f.Rest && (name == f.Name || slices.Contains(f.Aliases, name) || f.FreeForm && name == FreeFormKey)
}

// Lazy reports whether the field takes a condition or expression unevaluated.
func (f *Field) Lazy() bool {
	return f.Type.Kind() == reflect.Interface && f.Type.NumMethod() > 0
}

// in returns the field within v, making embedded pointers on the way.
func (f *Field) in(v reflect.Value) reflect.Value {
	for _, i := range f.index {
		if v.Kind() == reflect.Pointer {
			v = detach(v)
		}
		v = v.Field(i)
	}
	return v
}

// detach points pointer at a copy of its target, which other hosts share, and returns the copy.
func detach(pointer reflect.Value) reflect.Value {
	own := reflect.New(pointer.Type().Elem())
	if !pointer.IsNil() {
		own.Elem().Set(pointer.Elem())
	}
	pointer.Set(own)
	return own.Elem()
}

// Args lays resolved arguments over the struct that dst points to, then checks
// its required fields and choices.
func Args(dst any, args map[string]any) error {
	v := reflect.ValueOf(dst).Elem()
	if v.Kind() == reflect.Pointer && v.Type().Elem().Kind() == reflect.Struct && len(args) > 0 {
		v = detach(v)
	}
	v = reflect.Indirect(v)
	if v.Kind() == reflect.Struct {
		return cmp.Or(fill(v, args), checkEmptyChoices(v.Type(), args))
	}
	if len(args) == 0 {
		return nil
	}
	if v.Kind() == reflect.Map {
		return overlayMap(v, args)
	}
	return &UnknownError{slices.Sorted(maps.Keys(args))}
}

// overlayMap replaces dst by a map that has its members and then args'.
func overlayMap(dst reflect.Value, args map[string]any) error {
	old := reflect.ValueOf(dst.Interface())
	if err := (decoder{}).into(dst, value.Of(args)); err != nil {
		return err
	}
	for key, member := range old.Seq2() {
		if !dst.MapIndex(key).IsValid() {
			dst.SetMapIndex(key, member)
		}
	}
	return nil
}

func fill(dst reflect.Value, args map[string]any) error {
	fields := Fields(dst.Type())
	given := make([]string, len(fields))
	var unknown []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Answers(name) })
		switch {
		case i < 0:
			unknown = append(unknown, name)
		case args[name] == nil && !fields[i].Ordered:
			// A null argument is one that was not given.
		case given[i] != "":
			return fmt.Errorf("%s and %s name the same option; give one", given[i], name)
		default:
			given[i] = name
			if err := fields[i].set(dst, args[name]); err != nil {
				return fmt.Errorf("argument '%s': %w", name, err)
			}
		}
	}
	if err := keepRest(dst, fields, args, unknown); err != nil {
		return err
	}
	return check(dst, fields, given)
}

// set decodes arg into the field within dst.
func (f *Field) set(dst reflect.Value, arg any) error {
	field := f.in(dst)
	if err := (decoder{ordered: f.Ordered, strict: true}).into(field, arg); err != nil {
		return err
	}
	if record := recordFor(dst, f); record != nil {
		record.note(f, field, arg)
	}
	return nil
}

func keepRest(dst reflect.Value, fields []Field, args map[string]any, names []string) error {
	if len(names) == 0 {
		return nil
	}
	i := slices.IndexFunc(fields, func(f Field) bool { return f.Rest })
	if i < 0 || slices.Contains(names, FreeFormKey) {
		return &UnknownError{names}
	}
	field := fields[i].in(dst)
	old, ok := field.Interface().(map[string]any)
	if !ok {
		return fmt.Errorf("the field for other arguments is a %s, not a map[string]any", field.Type())
	}
	rest := make(map[string]any, len(old)+len(names))
	maps.Copy(rest, old)
	for _, name := range names {
		rest[name] = args[name]
		if !fields[i].Ordered {
			rest[name] = value.Plain(args[name])
		}
	}
	field.Set(reflect.ValueOf(rest))
	return nil
}

func check(dst reflect.Value, fields []Field, given []string) error {
	var missing []string
	for i, f := range fields {
		if f.mistake != "" {
			return fmt.Errorf("the arg tag of %s has the unknown option %q", f.Name, f.mistake)
		}
		v, err := dst.FieldByIndexErr(f.index)
		if err != nil || v.IsZero() {
			if f.Required && given[i] == "" {
				missing = append(missing, f.Name)
			}
			continue
		}
		if err := f.checkChoice(v); err != nil {
			return err
		}
	}
	if missing != nil {
		return fmt.Errorf("missing required arguments: %s", strings.Join(missing, ", "))
	}
	return nil
}

// checkEmptyChoices refuses empty text that is not among an option's choices. In the field it
// would pass for the default, so a variable that was never filled in could mean state=present.
func checkEmptyChoices(t reflect.Type, args map[string]any) error {
	for _, f := range Fields(t) {
		if f.Choices == nil || f.Type.Kind() != reflect.String {
			continue
		}
		for name, arg := range args {
			if arg != "" || !f.Answers(name) {
				continue
			}
			if err := f.checkChoice(reflect.ValueOf(arg)); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkChoice checks a scalar, or each item of a list.
func (f *Field) checkChoice(v reflect.Value) error {
	if f.Choices == nil {
		return nil
	}
	given := value.Of(v.Interface())
	items, ok := given.([]any)
	if !ok {
		items = []any{given}
	}
	for _, item := range items {
		if !slices.Contains(f.Choices, Text(item)) {
			listed := strings.TrimSuffix(strings.Join(f.Choices, ", "), ", ") // The last may be empty text.
			return fmt.Errorf("value of %s must be one of: %s", f.Name, listed)
		}
	}
	return nil
}

// Holder is an action whose arguments are the fields of another value.
type Holder interface{ HeldArgs() any }

func argsOf(action any) reflect.Value {
	for holder, ok := action.(Holder); ok; holder, ok = action.(Holder) {
		action = holder.HeldArgs()
	}
	return reflect.Indirect(reflect.ValueOf(action))
}

// Given returns the arguments of an action that are not zero, or are in its [Record], by name.
func Given(action any) map[string]any {
	given := map[string]any{}
	args := argsOf(action)
	for _, f := range FieldsOf(action) {
		v, err := args.FieldByIndexErr(f.index)
		if err != nil {
			continue
		}
		if record := recordFor(args, &f); v.IsZero() && (record == nil || !Recorded(*record, f.Name)) {
			continue
		}
		if rest, ok := v.Interface().(map[string]any); ok && f.Rest {
			maps.Copy(given, rest)
		} else {
			given[f.Name] = v.Interface()
		}
	}
	return given
}

// FieldsOf lists the arguments of an action.
func FieldsOf(action any) []Field {
	if args := argsOf(action); args.IsValid() {
		return Fields(args.Type())
	}
	return nil
}

// FieldFor returns the field of an action that an argument of that name sets.
func FieldFor(action any, name string) (Field, bool) {
	for _, f := range FieldsOf(action) {
		if f.Answers(name) {
			return f, true
		}
	}
	return Field{}, false
}

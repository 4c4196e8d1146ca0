package decode

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/drover/drover/internal/value"
)

// ErrOtherResult is wrapped by the error for a result that a struct does not describe.
var ErrOtherResult = errors.New("the result does not fit")

// commonKeys may be in the result of any action, so they do not tell whose it is.
var commonKeys = []string{"changed", "failed", "skipped", "unreachable", "msg", "attempts", "item"}

// asideKeys are added to a result by the executor.
var asideKeys = []string{"failed_when_result", "warnings", "diff", "invocation"}

// isResult reports whether data has the members that every registered result has.
func isResult(data *value.Dict) bool {
	isFlag := func(key string) bool {
		member, _ := data.Get(key)
		_, ok := member.(bool)
		return ok
	}
	return isFlag("changed") && (isFlag("failed") || isFlag("skipped") || isFlag("unreachable"))
}

// Result is [As] for what is known to be a task's result. It refuses to fill a struct
// with zeros that would pass for what the action reported, such as an exit status of 0.
func Result[T any](v any) (T, error) {
	if data, ok := v.(*value.Dict); ok {
		if err := checkFit(reflect.TypeFor[T](), data); err != nil {
			var none T
			return none, err
		}
	}
	return As[T](v)
}

// checkFit returns an error that wraps [ErrOtherResult] if data is not a t.
func checkFit(t reflect.Type, data *value.Dict) error {
	why := misfit(t, data)
	if why == "" {
		return nil
	}
	if msg, _ := data.Get("msg"); msg != nil && msg != "" {
		why += " (" + Text(msg) + ")"
	}
	return fmt.Errorf("%w %s: %s", ErrOtherResult, t, why)
}

// misfit says why data is not a t. It returns "" if it may be one.
func misfit(t reflect.Type, data *value.Dict) string {
	isSet := func(key string) bool {
		member, _ := data.Get(key)
		return member == true
	}
	var (
		expected, lacking []string
		found             bool
	)
	for _, f := range Fields(t) {
		if slices.Contains(commonKeys, f.key) {
			if (f.key == "failed" || f.key == "skipped" || f.key == "unreachable") && isSet(f.key) {
				return "" // The reader will see why the other fields are zero.
			}
			continue
		}
		member, present := f.memberOf(data)
		found = found || present
		if f.Required && member == nil {
			lacking = append(lacking, f.key)
		}
		expected = append(expected, f.key)
	}
	switch {
	case len(expected) == 0:
		return ""
	case isSet("skipped"):
		return "the task was skipped"
	case len(lacking) > 0:
		return "it has no " + strings.Join(lacking, " and no ")
	case found:
		return ""
	}
	// An action may leave out every member of its own type, but then it did not
	// fail, and it reported nothing else either.
	if !isSet("failed") && !isSet("unreachable") && allOptional(t) && onlyCommon(data) {
		return ""
	}
	return "it has none of " + strings.Join(expected, ", ")
}

func allOptional(t reflect.Type) bool {
	return !slices.ContainsFunc(Fields(t), func(f Field) bool { return !f.optional && !slices.Contains(commonKeys, f.key) })
}

func onlyCommon(data *value.Dict) bool {
	return !slices.ContainsFunc(data.Keys(), func(key any) bool {
		name := Text(key)
		return !slices.Contains(commonKeys, name) && !slices.Contains(asideKeys, name) && !strings.HasPrefix(name, "ansible_")
	})
}

// memberOf returns the member of data that fills the field.
func (f *Field) memberOf(data value.Mapping) (any, bool) {
	if member, ok := data.Get(f.key); ok {
		return member, true
	}
	return data.Get(f.Name)
}

// NameIn returns the name of t, or of what it points to, if the given package of
// this module declares it. Otherwise it returns "".
func NameIn(t reflect.Type, pkg string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	root := strings.TrimSuffix(reflect.TypeFor[Field]().PkgPath(), "internal/value/decode")
	if t.PkgPath() != root+pkg {
		return ""
	}
	return t.Name()
}

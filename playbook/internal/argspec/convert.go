package argspec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// convert returns v as a value of one of a specification's types.
func convert(kind string, v any) (any, error) {
	switch {
	case v == nil && (kind == "str" || kind == "path"):
		return "", nil
	case v == nil && kind != "raw":
		return nil, fmt.Errorf("null is no %s", kind)
	}
	switch kind {
	case "str", "path":
		return decode.Text(v), nil
	case "int":
		if _, isBool := v.(bool); isBool {
			return v, nil // as in Python
		}
		return decode.As[int](v)
	case "float":
		return decode.Float(v)
	case "bool":
		return decode.Bool(v)
	case "list":
		if _, isDict := v.(*value.Dict); isDict {
			return nil, errors.New("a dictionary is not a list")
		}
		return decode.List(v)
	case "dict":
		return decode.Dict(v)
	case "json", "jsonarg":
		if !slices.Contains([]string{"str", "list", "dict"}, pythonType(v)) {
			return nil, errors.New("only text, a list or a dictionary is JSON")
		}
		return v, nil
	case "bytes", "bits":
		size, err := evaluate("v | human_to_bytes(isbits=bits)", value.NewDict("v", v, "bits", kind == "bits"))
		if err != nil {
			return nil, fmt.Errorf("it is not a number of %s", kind)
		}
		return size, nil
	case "raw":
		return v, nil
	}
	return nil, fmt.Errorf("the type '%s' is unknown", kind)
}

// evaluate has the builtin filters work on vars.
func evaluate(expr string, vars *value.Dict) (any, error) {
	c := jinja.Context{Env: &jinja.Env{}, Vars: scope.Dict{Dict: vars}}
	return c.Resolve(jinja.NewExpr(expr, jinja.Pos{}))
}

// pythonType returns the name that Ansible's messages have for the type of v.
func pythonType(v any) string {
	name, _ := evaluate("v | type_debug", value.NewDict("v", v)) // Every value has one.
	return decode.Text(name)
}

// chooses reports whether v is choice. YAML reads a bare yes as true, so that counts as the choice "yes".
func chooses(v, choice any) bool {
	if text, _ := v.(string); text == "True" || text == "False" {
		if b, err := decode.Bool(choice); err == nil {
			return b == (text == "True")
		}
	}
	return jinja.Equal(v, value.Of(choice))
}

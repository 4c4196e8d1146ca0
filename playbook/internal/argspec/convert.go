package argspec

import (
	"fmt"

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
		return nil, fmt.Errorf("null is not a %s", kind)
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
		return decode.List(v)
	case "dict":
		return decode.Dict(v)
	case "raw", "json", "jsonarg", "bytes", "bits":
		return v, nil
	}
	return nil, fmt.Errorf("the type '%s' is unknown", kind)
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

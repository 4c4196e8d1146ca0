package playbook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// option is one entry of an argument specification.
type option struct {
	Type, Elements    string
	Required          bool
	Default           any `arg:"default,ordered"`
	ApplyDefaults     bool
	Aliases           []string
	Choices           []any `arg:"choices"`
	NoLog             bool
	MutuallyExclusive [][]string
	RequiredTogether  [][]string
	RequiredOneOf     [][]string
	RequiredIf        [][]any
	RequiredBy        map[string][]string

	name    string
	options *value.Dict
}

// checkOptions returns what is wrong with args. within names the option that holds them, if any.
func checkOptions(spec, args *value.Dict, within string) (problems []string) {
	var missing, supported []string
	for name, v := range spec.All() {
		o, err := decode.As[option](v)
		if o.name = decode.Text(name); err != nil {
			return []string{fmt.Sprintf("the specification of '%s': %v", o.name, err)}
		}
		if d, ok := v.(*value.Dict); ok {
			nested, _ := d.Get("options")
			o.options, _ = nested.(*value.Dict)
		}
		names := append([]string{o.name}, o.Aliases...)
		supported = append(supported, names...)
		if i := slices.IndexFunc(names, func(name string) bool { return has(args, name) }); i >= 0 {
			given, _ := args.Get(names[i])
			problems = append(problems, o.check(given, within)...)
		} else if o.Required {
			missing = append(missing, o.name)
		} else if o.Default != nil {
			problems = append(problems, o.check(o.Default, within)...)
		} else if o.ApplyDefaults && o.Type == "dict" {
			problems = append(problems, o.check(value.NewDict(), within)...)
		}
	}
	if slices.Sort(missing); missing != nil {
		problems = slices.Insert(problems, 0, "missing required arguments: "+strings.Join(missing, ", ")+foundIn(within))
	}
	unknown := slices.DeleteFunc(texts(args.Keys()), func(name string) bool { return slices.Contains(supported, name) })
	if slices.Sort(supported); len(unknown) > 0 {
		problems = append(problems, fmt.Sprintf("%s. Supported parameters include: %s.", strings.Join(unknown, ", "), strings.Join(supported, ", ")))
	}
	return problems
}

func has(args *value.Dict, name string) bool {
	_, ok := args.Get(name)
	return ok
}

func foundIn(within string) string {
	if within == "" {
		return ""
	}
	return " found in " + within
}

func (o option) check(given any, within string) (problems []string) {
	v, err := given, error(nil)
	if given != nil || o.Required || o.Default != nil {
		v, err = convert(cmp.Or(o.Type, "str"), given)
	}
	items, isList := v.([]any)
	if !isList {
		items = []any{v}
	}
	for _, item := range items {
		if err == nil && isList {
			item, err = convert(cmp.Or(o.Elements, "raw"), item)
		}
		if err != nil {
			return []string{o.hiding(fmt.Sprintf("argument '%s' is not of the right type%s", o.name, foundIn(within)), err.Error())}
		}
		if o.Choices != nil && !slices.ContainsFunc(o.Choices, func(choice any) bool { return chooses(item, choice) }) {
			wanted := fmt.Sprintf("value of %s must be one of: %s, got", o.name, strings.Join(texts(o.Choices), ", "))
			problems = append(problems, o.hiding(wanted, decode.Text(item))+foundIn(within))
		}
		if d, ok := item.(*value.Dict); ok && o.options != nil {
			problems = slices.Concat(problems, o.checkRelations(d), checkOptions(o.options, d, o.name))
		}
	}
	return problems
}

func (o option) hiding(problem, detail string) string {
	if o.NoLog {
		detail = "********"
	}
	return problem + ": " + detail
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

func (o option) withDefaults(args *value.Dict) *value.Dict {
	all := value.NewDict()
	for name, v := range o.options.All() {
		spec, _ := v.(*value.Dict)
		if fallback, _ := spec.Get("default"); fallback != nil {
			all.Set(name, fallback)
		}
	}
	all.Update(args)
	return all
}

// checkRelations checks the rules that tie the members of one dictionary together.
func (o option) checkRelations(args *value.Dict) (problems []string) {
	given := func(names []string) int {
		return len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !has(args, name) }))
	}
	report := func(broken bool, rule string, names []string) {
		if broken {
			problems = append(problems, rule+": "+strings.Join(names, ", ")+foundIn(o.name))
		}
	}
	for _, names := range o.MutuallyExclusive {
		report(given(names) > 1, "parameters are mutually exclusive", []string{strings.Join(names, "|")})
	}
	args = o.withDefaults(args) // which count for the other rules
	for _, names := range o.RequiredTogether {
		report(given(names) > 0 && given(names) < len(names), "parameters are required together", names)
	}
	for _, names := range o.RequiredOneOf {
		report(given(names) == 0, "one of the following is required", names)
	}
	for name, names := range o.RequiredBy {
		report(has(args, name) && given(names) < len(names), fmt.Sprintf("missing parameter(s) required by '%s'", name), names)
	}
	for _, rule := range slices.DeleteFunc(o.RequiredIf, func(rule []any) bool { return len(rule) < 3 }) {
		v, _ := args.Get(rule[0])
		names, anyOne := texts(listOf(rule[2])), len(rule) > 3 && rule[3] == true
		short := given(names) == 0 || !anyOne && given(names) < len(names)
		report(short && jinja.Equal(v, value.Of(rule[1])), fmt.Sprintf("%v is %v but the following are missing", rule[0], rule[1]), names)
	}
	return problems
}

package argspec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	for name, entry := range spec.All() {
		o, err := readOption(decode.Text(name), entry)
		if err != nil {
			return []string{fmt.Sprintf("the specification of '%s': %v", o.name, err)}
		}
		supported = append(supported, o.names()...)
		given, isGiven := o.find(args)
		switch {
		case isGiven:
			problems = append(problems, o.check(given, within)...)
		case o.Required:
			missing = append(missing, o.name)
		case o.Default != nil:
			// Ansible holds a default to the same rules as a given value.
			problems = append(problems, o.check(o.Default, within)...)
		case o.ApplyDefaults && o.Type == "dict":
			problems = append(problems, o.check(value.NewDict(), within)...)
		}
	}
	if missing != nil {
		slices.Sort(missing)
		problems = slices.Insert(problems, 0, "missing required arguments: "+strings.Join(missing, ", ")+foundIn(within))
	}
	unknown := slices.DeleteFunc(decode.Texts(args.Keys()), func(name string) bool { return slices.Contains(supported, name) })
	if len(unknown) > 0 {
		slices.Sort(supported)
		problem := fmt.Sprintf("%s. Supported parameters include: %s.", strings.Join(unknown, ", "), strings.Join(supported, ", "))
		problems = append(problems, problem)
	}
	return problems
}

func readOption(name string, entry any) (option, error) {
	o, err := decode.As[option](entry)
	o.name = name
	if d, ok := entry.(*value.Dict); ok {
		nested, _ := d.Get("options")
		o.options, _ = nested.(*value.Dict)
	}
	return o, err
}

func (o option) names() []string { return append([]string{o.name}, o.Aliases...) }

// find returns the option's value in args, under its name or else an alias.
func (o option) find(args *value.Dict) (any, bool) {
	for _, name := range o.names() {
		if v, ok := args.Get(name); ok {
			return v, true
		}
	}
	return nil, false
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

// check returns what is wrong with the option's value.
func (o option) check(given any, within string) (problems []string) {
	v := given
	var err error
	// Ansible lets a null pass for an option that may be left out.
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
			wanted := fmt.Sprintf("value of %s must be one of: %s, got", o.name, strings.Join(decode.Texts(o.Choices), ", "))
			problems = append(problems, o.hiding(wanted, decode.Text(item))+foundIn(within))
		}
		if d, ok := item.(*value.Dict); ok && o.options != nil {
			problems = slices.Concat(problems, o.checkRelations(d), checkOptions(o.options, d, o.name))
		}
	}
	return problems
}

// hiding joins a problem and its detail, which may show the value and so is masked under no_log.
func (o option) hiding(problem, detail string) string {
	if o.NoLog {
		detail = "********"
	}
	return problem + ": " + detail
}

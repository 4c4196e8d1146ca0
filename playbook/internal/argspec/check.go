package argspec

import (
	"cmp"
	"fmt"
	"maps"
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

// A checker collects what is wrong with arguments, in the order in which Ansible lists it.
type checker struct {
	problems []string
	// unknown has, by its dotted path, the options beside each argument that is none.
	unknown map[string][]option
}

// place is the names of the options that lead to a dictionary of arguments.
type place []string

func (p place) String() string { return strings.Join(p, " -> ") }

// suffix returns what ends a problem at p.
func (p place) suffix() string {
	if len(p) == 0 {
		return ""
	}
	return " found in " + p.String()
}

// problemsOf returns what is wrong with args.
func problemsOf(spec, args *value.Dict) []string {
	c := checker{unknown: map[string][]option{}}
	c.checkOptions(option{options: spec}, args, nil)
	if paths := slices.Sorted(maps.Keys(c.unknown)); len(paths) > 0 {
		c.addf("%s. Supported parameters include: %s.", strings.Join(paths, ", "), supported(c.unknown[paths[0]]))
	}
	return c.problems
}

func (c *checker) addf(format string, args ...any) {
	c.problems = append(c.problems, fmt.Sprintf(format, args...))
}

func supported(options []option) string {
	var names, aliases []string
	for _, o := range options {
		names = append(names, o.name)
		aliases = append(aliases, o.Aliases...)
	}
	slices.Sort(names)
	slices.Sort(aliases)
	if len(aliases) == 0 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s (%s)", strings.Join(names, ", "), strings.Join(aliases, ", "))
}

// checkOptions checks args against the options within parent.
func (c *checker) checkOptions(parent option, args *value.Dict, at place) {
	var options []option
	for name, entry := range parent.options.All() {
		o, err := readOption(decode.Text(name), entry)
		if err != nil {
			c.addf("the specification of '%s': %v", o.name, err)
			return
		}
		options = append(options, o)
	}
	args = c.byMainNames(options, args, at)
	c.checkExclusions(parent, args, at)
	c.checkRequired(options, args, at)
	for _, o := range options {
		// Ansible holds a default to the same rules as a given value.
		if !has(args, o.name) && o.Default != nil {
			args.Set(o.name, o.Default)
		}
	}
	fitting := c.converted(options, args, at)
	for _, o := range options {
		if v, ok := fitting.Get(o.name); ok && o.Choices != nil {
			c.checkChoice(o, v, at)
		}
	}
	args.Update(fitting)
	c.checkRelations(parent, args, at)
	for _, o := range options {
		for _, inner := range o.dictionariesIn(args) {
			c.checkOptions(o, inner, append(slices.Clip(at), o.name))
		}
	}
}

// byMainNames returns a copy of args with no alias, and notes the arguments that are no option.
func (c *checker) byMainNames(options []option, args *value.Dict, at place) *value.Dict {
	known := value.NewDict()
	rest := args.Clone()
	for _, o := range options {
		// An alias beats the option's own name.
		for _, name := range append([]string{o.name}, o.Aliases...) {
			if v, ok := args.Get(name); ok {
				known.Set(o.name, v)
				rest.Delete(name)
			}
		}
	}
	for _, name := range decode.Texts(rest.Keys()) {
		c.unknown[strings.Join(append(slices.Clip(at), name), ".")] = options
	}
	return known
}

func (c *checker) checkRequired(options []option, args *value.Dict, at place) {
	var missing []string
	for _, o := range options {
		if o.Required && !has(args, o.name) {
			missing = append(missing, o.name)
		}
	}
	if missing != nil {
		slices.Sort(missing)
		c.addf("missing required arguments: %s%s", strings.Join(missing, ", "), at.suffix())
	}
}

// converted returns those of args that can be given their options' types.
func (c *checker) converted(options []option, args *value.Dict, at place) *value.Dict {
	fitting := value.NewDict()
	for _, o := range options {
		given, ok := args.Get(o.name)
		if !ok {
			continue
		}
		// Ansible lets a null pass for an option that may be left out.
		if given == nil && !o.Required && o.Default == nil {
			fitting.Set(o.name, nil)
			continue
		}
		kind := cmp.Or(o.Type, "str")
		v, err := convert(kind, given)
		if err != nil {
			where := ""
			if len(at) > 0 {
				where = fmt.Sprintf(" found in '%s'.", at)
			}
			c.addf("argument '%s' is of type %s%s and we were unable to convert to %s: %s",
				o.name, pythonType(given), where, kind, o.hiding(err.Error()))
			continue
		}
		if items, isList := v.([]any); isList && o.Elements != "" {
			v = c.convertedItems(o, items, at)
		}
		fitting.Set(o.name, v)
	}
	return fitting
}

// convertedItems returns those of a list's items that can be given their type.
func (c *checker) convertedItems(o option, items []any, at place) []any {
	where := ""
	if len(at) > 0 {
		where = fmt.Sprintf(" found in '%s'", at)
	}
	fitting := []any{}
	for _, item := range items {
		v, err := convert(o.Elements, item)
		if err != nil {
			c.addf("Elements value for option '%s'%s is of type %s and we were unable to convert to %s: %s",
				o.name, where, pythonType(item), o.Elements, o.hiding(err.Error()))
			continue
		}
		fitting = append(fitting, v)
	}
	return fitting
}

func (c *checker) checkChoice(o option, v any, at place) {
	allowed := func(v any) bool {
		return slices.ContainsFunc(o.Choices, func(choice any) bool { return chooses(v, choice) })
	}
	choices := strings.Join(decode.Texts(o.Choices), ", ")
	items, isList := v.([]any)
	if others := slices.DeleteFunc(slices.Clone(items), allowed); len(others) > 0 {
		shown := o.hiding(strings.Join(decode.Texts(others), ", "))
		c.addf("value of %s must be one or more of: %s. Got no match for: %s%s", o.name, choices, shown, at.suffix())
	} else if !isList && !allowed(v) {
		c.addf("value of %s must be one of: %s, got: %s%s", o.name, choices, o.hiding(decode.Text(v)), at.suffix())
	}
}

// dictionariesIn returns what args has for the options within o.
func (o option) dictionariesIn(args *value.Dict) (found []*value.Dict) {
	if o.options == nil {
		return nil
	}
	v, _ := args.Get(o.name)
	if v == nil && o.ApplyDefaults && o.Type == "dict" {
		v = value.NewDict()
	}
	items, isList := v.([]any)
	if !isList {
		items = []any{v}
	}
	for _, item := range items {
		if d, ok := item.(*value.Dict); ok {
			found = append(found, d)
		}
	}
	return found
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

func has(args *value.Dict, name string) bool {
	_, ok := args.Get(name)
	return ok
}

// hiding returns the detail of a problem, which may show the value and so is masked under no_log.
func (o option) hiding(detail string) string {
	if o.NoLog {
		return "********"
	}
	return detail
}

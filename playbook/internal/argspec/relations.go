package argspec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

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
	// Ansible fills in the defaults at this point, so they count for the other rules.
	args = o.withDefaults(args)
	for _, names := range o.RequiredTogether {
		report(given(names) > 0 && given(names) < len(names), "parameters are required together", names)
	}
	for _, names := range o.RequiredOneOf {
		report(given(names) == 0, "one of the following is required", names)
	}
	for _, name := range slices.Sorted(maps.Keys(o.RequiredBy)) {
		names := o.RequiredBy[name]
		report(has(args, name) && given(names) < len(names), fmt.Sprintf("missing parameter(s) required by '%s'", name), names)
	}
	// Each of these is an option, its value, the options that it then needs, and whether one of those is enough.
	for _, rule := range o.RequiredIf {
		if len(rule) < 3 {
			continue
		}
		actual, _ := args.Get(rule[0])
		applies := jinja.Equal(actual, value.Of(rule[1]))
		names := authored.Texts(rule[2])
		oneIsEnough := len(rule) > 3 && rule[3] == true
		lacking := given(names) == 0 || !oneIsEnough && given(names) < len(names)
		report(applies && lacking, fmt.Sprintf("%v is %v but the following are missing", rule[0], rule[1]), names)
	}
	return problems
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

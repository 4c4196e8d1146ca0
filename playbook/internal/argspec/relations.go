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

// This file checks the rules that tie the members of one dictionary together.

// lacking returns those of names that args does not have.
func lacking(args *value.Dict, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return has(args, name) })
}

// checkExclusions takes args without their defaults.
func (c *checker) checkExclusions(o option, args *value.Dict, at place) {
	var broken []string
	for _, names := range o.MutuallyExclusive {
		if len(names)-len(lacking(args, names)) > 1 {
			broken = append(broken, strings.Join(names, "|"))
		}
	}
	if broken != nil {
		c.addf("parameters are mutually exclusive: %s%s", strings.Join(broken, ", "), at.suffix())
	}
}

// checkRelations takes args with their defaults, which count as given.
func (c *checker) checkRelations(o option, args *value.Dict, at place) {
	report := func(broken bool, rule string, names []string) {
		if broken {
			c.addf("%s: %s%s", rule, strings.Join(names, ", "), at.suffix())
		}
	}
	for _, names := range o.RequiredTogether {
		missing := len(lacking(args, names))
		report(missing > 0 && missing < len(names), "parameters are required together", names)
	}
	for _, names := range o.RequiredOneOf {
		report(len(lacking(args, names)) == len(names), "one of the following is required", names)
	}
	// Each of these is an option, its value, the options that it then needs, and whether one of those is enough.
	for _, rule := range o.RequiredIf {
		if len(rule) < 3 {
			continue
		}
		actual, _ := args.Get(rule[0])
		names := authored.Texts(rule[2])
		missing := lacking(args, names)
		needed, broken := "all", len(missing) > 0
		if len(rule) > 3 && rule[3] == true {
			needed, broken = "any", len(missing) == len(names)
		}
		applies := jinja.Equal(actual, value.Of(rule[1]))
		report(applies && broken, fmt.Sprintf("%v is %s but %s of the following are missing", rule[0], jinja.Str(value.Of(rule[1])), needed), missing)
	}
	for _, name := range slices.Sorted(maps.Keys(o.RequiredBy)) {
		missing := lacking(args, o.RequiredBy[name])
		report(has(args, name) && len(missing) > 0, fmt.Sprintf("missing parameter(s) required by '%s'", name), missing)
	}
}

package jinja

import (
	"errors"
	"slices"
	"strings"

	"github.com/drover/drover/internal/value"
)

func runLookup(c *call, wantList bool) any {
	if len(c.args) == 0 || c.Env.Lookup == nil {
		failf("%s", choose(len(c.args) == 0, "a lookup needs a name", "no lookups are available here"))
	}
	c.spoil() // Even a pure one reads variables by itself.
	name := asString(c.args[0])
	short := name[strings.LastIndexByte(name, '.')+1:]
	// first_found is given guesses, of which some may be undefined.
	w := walk{undefined: choose[undefinedPolicy](short == "first_found", dropUndefined, nil)}
	if c.Env.Foreign != nil && c.Env.Foreign.HasLookup(c.Ctx, name) {
		w = foreignWalk()
	}
	terms := w.exportItems(c.args[1:]).([]any)

	c.spend(w.members/itemsPerStep + choose(short == "vars" || short == "env", itemsPerStep, stepsPerFile))
	results, err := c.Env.Lookup(c.newCall(), name, terms, lookupOptions(c, short, w))
	if err != nil {
		return failedLookup(c, name, err, wantList)
	}
	// What vars gives are the variables themselves, which are evaluated once in this scope.
	found := choose(short == "vars", c.wrap, c.adopt)(results).(*list)
	if wantList {
		return found
	}
	return loneResult(c, found)
}

func lookupOptions(c *call, lookup string, w walk) *value.Dict {
	options := value.NewDict()
	for name, v := range c.otherKeywords().All() {
		w := w
		if lookup == "env" && name == "default" || lookup == "template" && name == "template_vars" {
			w.undefined = keepUndefined // the lookup may never need it
		}
		if v = w.export(v); !isOmit(v) || name == "default" {
			options.Set(name, v)
		}
	}
	return options
}

// loneResult is what lookup, unlike query, makes of a list of results.
func loneResult(c *call, found *list) any {
	switch {
	case found.len() == 1:
		return found.at(0)
	case found.len() == 0, slices.ContainsFunc(found.all(), func(v any) bool { return !is[string](v) }):
		return found
	}
	return c.copied(join(mapSlice(found.all(), asString), ","))
}

func failedLookup(c *call, name string, err error, wantList bool) any {
	if _, undefined := errors.AsType[*UndefinedError](err); undefined || c.mustStop(err) {
		return c.failed(err)
	}
	_, refused := errors.AsType[Refusal](err)
	switch mode := c.string("errors", "strict"); {
	case refused, mode != "ignore" && mode != "warn":
		failf("The lookup plugin '%s' failed: %w", name, err)
	case mode == "warn":
		c.warnf("The lookup plugin '%s' failed: %v", name, err)
	}
	return choose[any](wantList, newList(nil), nil)
}

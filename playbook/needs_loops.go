package playbook

import (
	"cmp"
	"maps"
	"regexp"
	"strconv"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// This file puts the items of a loop that is written out into a task's arguments.
// It does so in their text, since rendering could run a lookup.

// passes returns a task's arguments for each item of its loop, or just args if only a run knows the items.
func passes(t *executor.Task, args map[string]any) []map[string]any {
	items := writtenItems(t)
	if len(items) == 0 {
		return []map[string]any{args}
	}
	variable := cmp.Or(t.Loop.Var, "item")
	var all []map[string]any
	for _, item := range items {
		filled := maps.Clone(args)
		for name, given := range args {
			if text, ok := given.(*jinja.Template); ok {
				filled[name] = withItem(text, variable, item)
			}
		}
		all = append(all, filled)
	}
	return all
}

// writtenItems returns the items of loop, with_items or with_list, if they are written as a list.
func writtenItems(t *executor.Task) (items []any) {
	if t.Loop == nil || len(authored.Of(t.Source).Keywords[authored.LoopVar]) > 0 {
		return nil
	}
	switch loop := t.Loop.Items.(type) {
	case template:
		items, _ = loop.raw.([]any)
	case lookupLoop:
		terms, _ := loop.terms.([]any)
		switch short(loop.name) {
		case "list":
			items = terms
		case "items":
			for _, term := range terms {
				inner, isList := term.([]any)
				if !isList {
					inner = []any{term}
				}
				items = append(items, inner...)
			}
		}
	}
	return items
}

var (
	// A reference is a variable and the members that are taken from it: {{ item.a['b'][0] }}.
	reference = regexp.MustCompile(`\{\{\s*(\w+)((?:\.\w+|\[(?:\d+|'\w+'|"\w+")\])*)\s*\}\}`)
	memberKey = regexp.MustCompile(`\w+`)
)

// withItem returns text with an item in the place of each plain reference to it. It is a string if no template is left.
func withItem(text *jinja.Template, variable string, item any) any {
	filled := reference.ReplaceAllStringFunc(text.Source(), func(whole string) string {
		parts := reference.FindStringSubmatch(whole)
		if parts[1] != variable {
			return whole
		}
		switch found := memberOf(item, memberKey.FindAllString(parts[2], -1)).(type) {
		case string, *jinja.Template:
			return sourceOf(found)
		case int, int64:
			return decode.Text(found)
		}
		return whole
	})
	if jinja.HasTemplate(filled) {
		return jinja.NewTemplate(filled, text.Pos())
	}
	return filled
}

// memberOf returns what keys lead to within v, or nil.
func memberOf(v any, keys []string) any {
	for _, key := range keys {
		switch outer := v.(type) {
		case *value.Dict:
			v, _ = outer.Get(key)
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i >= len(outer) {
				return nil
			}
			v = outer[i]
		default:
			return nil
		}
	}
	return v
}

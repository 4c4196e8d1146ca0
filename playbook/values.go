package playbook

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// flat returns the items of nested lists, less nulls.
func flat(items []any) (out []any) {
	for _, item := range items {
		if inner, ok := item.([]any); ok {
			out = append(out, flat(inner)...)
		} else if item != nil {
			out = append(out, item)
		}
	}
	return out
}

func trimmed(words []string) []string {
	for i, word := range words {
		words[i] = strings.TrimSpace(word)
	}
	return words
}

// deferred reports whether a canonical value holds anything to evaluate.
func deferred(v any) bool {
	switch v := v.(type) {
	case value.Deferred:
		return true
	case []any:
		return slices.ContainsFunc(v, deferred)
	case *value.Dict:
		for _, member := range v.All() {
			if deferred(member) {
				return true
			}
		}
	}
	return false
}

// merged returns the dictionaries laid over each other, the last on top. It may return one of them.
func merged(dicts ...*value.Dict) *value.Dict { return combined(false, dicts...) }

// combined is merged, which with deep merges the dictionaries within too.
func combined(deep bool, dicts ...*value.Dict) (all *value.Dict) {
	for _, d := range dicts {
		if all.Len() == 0 {
			all = d
		} else if d.Len() > 0 {
			// all may be one of dicts, which are shared.
			all = all.Clone()
			all.Overlay(d, deep)
		}
	}
	return all
}

func layers(dicts ...*value.Dict) (l []jinja.Vars) {
	for _, d := range dicts {
		l = append(l, scope.Dict{Dict: d})
	}
	return l
}

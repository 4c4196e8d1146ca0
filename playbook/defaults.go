package playbook

import (
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/finder"
)

const groupPrefix = "group/"

// moduleDefaults returns the defaults for an action: its groups', then its own.
// An inner entry replaces an outer one whole.
func (c *call) moduleDefaults(s *scope.Scope, name string, meaning finder.Action) (map[string]any, error) {
	var own any
	groups := value.NewDict()
	for _, layer := range c.defaults {
		table, written := layer.(*value.Dict)
		if !written {
			var err error
			if table, err = resolveMapping(s, layer, "module_defaults"); err != nil {
				return nil, err
			}
		}
		for key, v := range table.All() {
			if group, ok := strings.CutPrefix(decode.Text(key), groupPrefix); ok {
				groups.Set(short(group), v)
			} else if c.sameAction(s, decode.Text(key), name) {
				own = v
			}
		}
	}
	defaults := map[string]any{}
	// s is nil while loading, when a template cannot be evaluated.
	if s == nil && unsettled(own) {
		c.dynamic = true
		return defaults, nil
	}
	if s == nil {
		// Only a run can tell the members of a group: see defaultsNeedLibrary.
		return defaults, c.overlay(s, meaning.Native, defaults, own)
	}
	for group, entry := range groups.All() {
		member, err := meaning.InGroup(s, decode.Text(group))
		if member {
			err = c.overlay(s, meaning.Native, defaults, entry)
		}
		if err != nil {
			return nil, err
		}
	}
	return defaults, c.overlay(s, meaning.Native, defaults, own)
}

// defaultsNeedLibrary reports whether only the installed collections can tell which defaults apply.
func (c *call) defaultsNeedLibrary() bool {
	switch {
	case c.meaning.Module == nil:
		return false
	case c.meaning.Native == nil:
		// Any key could be another name of the module.
		return len(c.defaults) > 0
	}
	return slices.ContainsFunc(c.defaults, func(layer any) bool {
		table, _ := layer.(*value.Dict)
		return slices.ContainsFunc(decode.Texts(table.Keys()), func(key string) bool { return strings.HasPrefix(key, groupPrefix) })
	})
}

func (c *call) sameAction(s *scope.Scope, a, b string) bool {
	if short(a) == short(b) {
		return true
	}
	first, firstKnown := c.action(a)
	second, secondKnown := c.action(b)
	return firstKnown && secondKnown && first.Same(s, second)
}

// addDefaults fills in the arguments that args does not give under any name, or omits.
func (c *call) addDefaults(s *scope.Scope, name string, meaning finder.Action, args map[string]any) error {
	defaults, err := c.moduleDefaults(s, name, meaning)
	for option, fallback := range defaults {
		key, isGiven := givenAs(meaning.Native, args, option)
		if !isGiven {
			args[option] = fallback
		} else if template, ok := args[key].(value.Deferred); ok {
			args[key] = authored.OrElse(template, fallback)
		}
	}
	return err
}

// givenAs returns the name under which args has an option of plugin, which may be nil.
func givenAs(plugin action.ActionPlugin, args map[string]any, option string) (string, bool) {
	names := []string{option}
	if field, ok := decode.FieldFor(plugin, option); ok {
		names = append([]string{field.Name}, field.Aliases...)
		if field.FreeForm {
			names = append(names, freeForm)
		}
	}
	for _, name := range names {
		if _, given := args[name]; given {
			return name, true
		}
	}
	return "", false
}

package playbook

import (
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

const groupPrefix = "group/"

// moduleDefaults returns the defaults for an action: its groups', then its own.
// An inner entry replaces an outer one whole.
func (c *call) moduleDefaults(s *scope.Scope, name string, plugin action.ActionPlugin) (map[string]any, error) {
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
	if s == nil && unsettled(own) {
		c.dynamic = true
		return defaults, nil
	}
	for group, entry := range groups.All() {
		member, err := c.inGroup(s, decode.Text(group), plugin)
		if member {
			err = c.overlay(s, plugin, defaults, entry)
		}
		if err != nil {
			return nil, err
		}
	}
	return defaults, c.overlay(s, plugin, defaults, own)
}

// defaultsNeedLibrary reports whether only the installed collections can tell which defaults apply.
func (c *call) defaultsNeedLibrary(plugin action.ActionPlugin) bool {
	switch plugin.(type) {
	case moduleAction:
		return len(c.defaults) > 0
	case eitherAction:
		return slices.ContainsFunc(c.defaults, func(layer any) bool {
			table, _ := layer.(*value.Dict)
			return slices.ContainsFunc(texts(table.Keys()), func(key string) bool { return strings.HasPrefix(key, groupPrefix) })
		})
	}
	return false
}

func (c *call) inGroup(s *scope.Scope, group string, plugin action.ActionPlugin) (bool, error) {
	if s == nil {
		return false, nil
	}
	switch plugin := plugin.(type) {
	case eitherAction:
		// A native task does not fail for want of a collection.
		members, _ := c.library(s).Group(group, c.moduleSearch())
		name := short(plugin.module.name)
		return members["ansible.builtin."+name] || members["ansible.legacy."+name], nil
	case moduleAction:
		m, missing := plugin.find(c.library(s))
		if missing != nil {
			return false, nil //nolint:nilerr // Running the task reports that.
		}
		members, err := c.library(s).Group(group, c.moduleSearch())
		return slices.ContainsFunc(m.Names, func(name string) bool { return members[name] }), err
	}
	return false, nil
}

func (c *call) sameAction(s *scope.Scope, a, b string) bool {
	if short(a) == short(b) {
		return true
	}
	first, ok := c.action(a)
	second, also := c.action(b)
	return ok && also && (first.Info().Name == second.Info().Name || s != nil && c.sameModule(s, first, second))
}

// sameModule reports whether two names lead to one file.
func (c *call) sameModule(s *scope.Scope, a, b action.ActionPlugin) bool {
	first, ok := a.(moduleAction)
	second, also := b.(moduleAction)
	if !ok || !also {
		return false
	}
	one, err := first.find(c.library(s))
	other, otherErr := second.find(c.library(s))
	return err == nil && otherErr == nil && one.Path == other.Path
}

// addDefaults fills in the arguments that args does not give under any name, or omits.
func addDefaults(plugin action.ActionPlugin, args, defaults map[string]any) {
	for name, fallback := range defaults {
		names := []string{name}
		if field, ok := decode.FieldFor(plugin, name); ok {
			names = append([]string{field.Name}, field.Aliases...)
			if field.FreeForm {
				names = append(names, freeForm)
			}
		}
		i := slices.IndexFunc(names, func(name string) bool { _, given := args[name]; return given })
		if i < 0 {
			args[name] = fallback
		} else if given, ok := args[names[i]].(value.Deferred); ok {
			args[names[i]] = authored.OrElse(given, fallback)
		}
	}
}

package playbook

import (
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/decode"
	"github.com/drover/drover/internal/scope"
	"github.com/drover/drover/internal/value"
)

// moduleDefaults returns the defaults for an action. An inner entry replaces an outer one whole.
func (c *call) moduleDefaults(s *scope.Scope, name string, plugin action.ActionPlugin) (map[string]any, error) {
	var entry any
	for _, layer := range c.defaults {
		table, written := layer.(*value.Dict)
		if !written {
			var err error
			if table, err = resolveMapping(s, layer, "module_defaults"); err != nil {
				return nil, err
			}
		}
		for key, v := range table.All() {
			if c.sameAction(decode.Text(key), name) {
				entry = v
			}
		}
	}
	defaults := map[string]any{}
	if s == nil && unsettled(entry) {
		c.dynamic = true
		return defaults, nil
	}
	return defaults, c.overlay(s, plugin, defaults, entry)
}

func (c *call) sameAction(a, b string) bool {
	if short(a) == short(b) {
		return true
	}
	first, ok := c.action(a)
	second, also := c.action(b)
	return ok && also && first.Info().Name == second.Info().Name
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
			args[names[i]] = unlessOmitted{given, fallback}
		}
	}
}

// unlessOmitted is an argument with a default.
type unlessOmitted struct{ given, fallback any }

func (u unlessOmitted) Eval(v action.Vars) (any, error) {
	out, err := scope.Of(v).Resolve(u.given)
	if _, omitted := out.(value.Omit); omitted {
		return scope.Of(v).Resolve(u.fallback)
	}
	return out, err
}

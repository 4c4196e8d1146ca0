package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/value"
)

const builtin = "ansible.builtin"

// runtime is a collection's meta/runtime.yml.
type runtime struct{ root any }

func (l *Library) runtime(collection string, s *Search) (*runtime, error) {
	var file string
	if collection == builtin {
		core, err := l.Core()
		if err != nil {
			return nil, err
		}
		file = path.Join(core.Dir, "config/ansible_builtin_runtime.yml")
	} else {
		dir, err := l.Collection(collection, s)
		if err != nil {
			return nil, err
		}
		file = path.Join(dir, "meta/runtime.yml")
	}
	return l.runtimes.get(file, func() (*runtime, error) {
		data, err := l.Tree.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			return &runtime{}, nil
		} else if err != nil {
			return nil, err
		}
		node, err := (&yaml.Loader{}).Parse(file, data)
		if err != nil {
			return nil, err
		}
		return &runtime{node.Value()}, nil
	})
}

func member(v any, keys ...string) any {
	for _, key := range keys {
		d, _ := v.(*value.Dict)
		v, _ = d.Get(key)
	}
	return v
}

// route is what a collection says of one of its plugins' names.
type route struct {
	redirect, actionPlugin string
	// deprecated and removed are notices; empty means that it is not.
	deprecated, removed string
}

func (r *runtime) route(kind, name string) route {
	entry := member(r.root, "plugin_routing", kind, name)
	text := func(keys ...string) string { s, _ := member(entry, keys...).(string); return s }
	notice := func(key string) string {
		if member(entry, key) == nil {
			return ""
		}
		return cmp.Or(text(key, "warning_text"), "See its collection's changelog.")
	}
	return route{text("redirect"), text("action_plugin"), notice("deprecation"), notice("tombstone")}
}

// Group returns the full names of the actions in an action group, such as "aws"
// or "community.docker.docker".
func (l *Library) Group(name string, s Search) (map[string]bool, error) {
	members := map[string]bool{}
	if err := l.addGroup(members, map[string]bool{}, qualify(name, builtin), &s); err != nil {
		return nil, fmt.Errorf("could not resolve the module_defaults group %s: %w", name, err)
	}
	return members, nil
}

func (l *Library) addGroup(members, seen map[string]bool, group string, s *Search) error {
	if seen[group] {
		return nil
	}
	seen[group] = true
	collection, name := split(group)
	r, err := l.runtime(collection, s)
	if err != nil {
		return err
	}
	entries, ok := member(r.root, "action_groups", name).([]any)
	if !ok {
		return fmt.Errorf("%s has no such action group", collection)
	}
	for _, entry := range entries {
		if action, ok := entry.(string); ok {
			members[qualify(action, collection)] = true
		}
		extended := member(entry, "metadata", "extend_group")
		others, isList := extended.([]any)
		if !isList {
			others = []any{extended}
		}
		for _, other := range others {
			if other, ok := other.(string); ok {
				// A group may extend one of a collection that is not installed.
				_ = l.addGroup(members, seen, qualify(other, collection), s)
			}
		}
	}
	return nil
}

// split parts a full name into its collection and the rest. A short name has no collection.
func split(name string) (collection, rest string) {
	parts := strings.SplitN(name, ".", 3)
	if len(parts) < 3 {
		return "", name
	}
	return parts[0] + "." + parts[1], parts[2]
}

func qualify(name, collection string) string {
	if own, _ := split(name); own != "" {
		return name
	}
	return collection + "." + name
}

// InCore returns the full name that ansible-core gives a plugin of some kind: its own, if it has
// the file, or else that of the collection which has taken it over. It returns "" if there is none.
func (l *Library) InCore(kind, name string) string {
	core, err := l.Core()
	if err != nil || !isModuleName(name) {
		return ""
	}
	// A file of filters or tests is named after none of them.
	if kind != "filter" && kind != "test" && l.Tree.IsFile(path.Join(core.Dir, "plugins", kind, name+".py")) {
		return builtin + "." + name
	}
	r, err := l.runtime(builtin, nil)
	if err != nil {
		return ""
	}
	return r.route(kind, name).redirect
}

// Package loose reads the arguments that a playbook gives a builtin action as Ansible does.
// A Go program's are read strictly: each is an option of the action, given once, and of its type.
package loose

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/value/decode"
)

// builtinName returns the name of a builtin action, and "" for any other, even one of the same name.
func builtinName(plugin action.ActionPlugin) string {
	if t := reflect.TypeOf(plugin); t != nil && decode.NameIn(t, "action/builtin")+decode.NameIn(t, "playbook/internal/argspec") != "" {
		return plugin.Info().Name
	}
	return ""
}

// PassesOver reports whether Ansible takes an argument of that name for plugin, and does nothing with it.
func PassesOver(plugin action.ActionPlugin, name string) bool {
	others, listed := passedOver[builtinName(plugin)]
	if !listed || name == decode.FreeFormKey {
		return false
	}
	_, isOption := decode.FieldFor(plugin, name)
	return !isOption && (others == anyOther || has(others, name))
}

// Read changes evaluated arguments into those that mean the same to the action, which it may
// change too. It gives a warning for each that does not mean what it seems to.
func Read(plugin action.ActionPlugin, args map[string]any, warn func(string)) (action.ActionPlugin, error) {
	name := builtinName(plugin)
	if name == "" {
		return plugin, nil
	}
	if add, ok := plugin.(builtin.AddHost); ok {
		return readAddHost(add, args), nil
	}
	if remote, err := decode.Bool(args["remote_src"]); name == "template" && err == nil && !remote {
		delete(args, "remote_src") // It says what a template does anyway.
	}
	for _, field := range decode.FieldsOf(plugin) {
		given, ok := keepLastName(name, &field, args, warn)
		if !ok {
			continue
		}
		switch {
		case has(falseUnlessTrue[name], field.Name) && !isBool(args[given]):
			warn(fmt.Sprintf("the option '%s' of %s is not a boolean, and counts as false", given, name))
			args[given] = false
		case args[given] == nil && has(neverNull[name], field.Name):
			return nil, fmt.Errorf("argument '%s' cannot be null: leave it out, or give it the value omit", given)
		}
	}
	if _, listed := passedOver[name]; !listed {
		return plugin, nil
	}
	for _, other := range slices.Sorted(maps.Keys(args)) {
		if PassesOver(plugin, other) {
			warn(fmt.Sprintf("%s has no option '%s', and passes it over", name, other))
			delete(args, other)
		}
	}
	return plugin, nil
}

func isBool(v any) bool {
	_, err := decode.Bool(v)
	return err == nil
}

func has(words, word string) bool {
	for each := range strings.FieldsSeq(words) {
		if each == word {
			return true
		}
	}
	return false
}

// keepLastName removes all of an option's names from args but the one that wins, which it returns.
// That is its last alias, unless it is null.
func keepLastName(action string, field *decode.Field, args map[string]any, warn func(string)) (kept string, given bool) {
	_, given = args[field.Name]
	if len(field.Aliases) == 0 {
		return field.Name, given
	}
	names := append([]string{field.Name}, field.Aliases...)
	if action == "apt" && field.Name == "name" {
		names = []string{"package", "pkg", "name"} // To Ansible, it is name that is the alias.
	}
	for _, name := range names {
		v, ok := args[name]
		switch {
		case !ok:
		case kept != "" && v == nil:
			delete(args, name)
		case kept != "" && args[kept] != nil:
			warn(fmt.Sprintf("Both option %s and its alias %s are set.", names[0], name))
			fallthrough
		default:
			delete(args, kept)
			kept = name
		}
	}
	return kept, kept != ""
}

// readAddHost takes the first of each option's names, and makes variables of host and group as well.
func readAddHost(add builtin.AddHost, args map[string]any) builtin.AddHost {
	for _, name := range []string{"group", "host"} {
		if v, ok := args[name]; ok {
			vars := map[string]any{name: v}
			maps.Copy(vars, add.Vars)
			add.Vars = vars
		}
	}
	for _, names := range [][]string{{"name", "hostname", "host"}, {"groupname", "groups", "group"}} {
		if first := slices.IndexFunc(names, func(name string) bool { return args[name] != nil }); first >= 0 {
			for _, name := range names[first+1:] {
				delete(args, name)
			}
		}
	}
	return add
}

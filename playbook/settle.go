package playbook

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/finder"
	"github.com/drover/drover/result"
)

// This file turns a call into a task's Action and Args: while loading as far as
// that is possible, and otherwise for each host and loop item.

// unnamed is the action of a task whose action's name is a template.
type unnamed struct{ name string }

func (u unnamed) Info() action.Info { return action.Info{Name: u.name, Check: true} }

func (u unnamed) Run(context.Context, *action.Request) (result.Outcome, error) {
	return result.Outcome{}, fmt.Errorf("the action %s is a template, and runs only in the task that it was loaded with", u.name)
}

// bind gives t its action, and its arguments if their names are known while loading.
func (c *call) bind(t *executor.Task) error {
	authored.Of(t.Source).Call = c
	if jinja.HasTemplate(c.name) {
		c.meaning = finder.Action{Native: unnamed{c.name}}
		c.dynamic = true
		t.Action = c.meaning.Plain()
		return nil
	}
	var known bool
	c.meaning, known = c.action(c.name)
	if !known {
		return c.node.Errorf("couldn't resolve module/action '%s'%s", c.name, suggest(c.name, c.finder.ActionNames()))
	}
	t.Action = c.meaning.Plain()
	c.dynamic = slices.ContainsFunc(slices.Concat(c.args, c.defaults), unsettled) || c.defaultsNeedLibrary()
	if c.dynamic {
		return nil
	}
	args, err := c.arguments(nil, c.name, c.meaning)
	if !c.dynamic { // A default may have shown that it is.
		t.Args = args
	}
	return at(c.node, err)
}

// Settle implements authored.Call.
func (c *call) Settle(s *scope.Scope, plugin action.ActionPlugin, args map[string]any) (authored.Settled, error) {
	settled := authored.Settled{Action: plugin, Args: args}
	name := c.name
	meaning := finder.Action{Native: plugin}
	var err error
	replaced := false
	// An action of another type is one that the program has put in the task.
	if reflect.TypeOf(plugin) == reflect.TypeOf(c.meaning.Plain()) {
		name, meaning, err = c.identify(s)
		if err != nil {
			return settled, err
		}
		if _, byTemplate := plugin.(unnamed); byTemplate {
			settled.Action = meaning.Plain()
		}
		var replacement finder.Action
		replacement, replaced = c.names().Replacement(s.Jinja().Ctx, name)
		// A module or a plugin would not get the fields that a program has set on the native action.
		switch {
		case replaced && !reflect.DeepEqual(decode.Given(plugin), decode.Given(c.meaning.Plain())):
			return settled, fmt.Errorf("the program has set fields of the action '%s', which an action plugin of the project replaces", name)
		case replaced:
			settled.Action = replacement.Plain()
		case reflect.ValueOf(settled.Action).IsZero():
			settled.Module = meaning.Behind()
		}
	}
	if c.dynamic {
		settled.Args, err = c.arguments(s, name, meaning)
		if err != nil {
			return settled, err
		}
		c.yield(settled, plugin, args)
		maps.Copy(settled.Args, args)
	}
	if replaced {
		settled.Args = asWritten(settled.Args)
	}
	if len(c.defaults) > 0 && finder.HasBackEnds(settled.Action) {
		settled.Actions = c.names().BackEnds(s, func(name string, backEnd finder.Action, args map[string]any) error {
			return c.addDefaults(s, name, backEnd, args)
		})
	}
	return settled, nil
}

// Unsettled implements authored.Call.
func (c *call) Unsettled() []any {
	if !c.dynamic {
		return nil
	}
	return slices.Concat(c.defaults, c.args)
}

// yield removes the playbook's arguments for the options that the program has set, in its
// action's fields or in args. They were not in the task's Args, so it could not remove them itself.
func (c *call) yield(settled authored.Settled, plugin action.ActionPlugin, args map[string]any) {
	options := slices.Collect(maps.Keys(args))
	// An action in Loader.Actions may have come with fields, which arguments do beat.
	loaded := decode.Given(c.meaning.Plain())
	for option, v := range decode.Given(plugin) {
		if !reflect.DeepEqual(v, loaded[option]) {
			options = append(options, option)
		}
	}
	for _, option := range options {
		if key, given := givenAs(settled.Action, settled.Args, option); given {
			delete(settled.Args, key)
		}
	}
}

// identify returns the name of the action on a host, and what that means.
func (c *call) identify(s *scope.Scope) (string, finder.Action, error) {
	name := c.name
	meaning := c.meaning
	if _, byTemplate := meaning.Native.(unnamed); byTemplate {
		e := &authored.Evaluator{Scope: s, Keywords: authored.Keywords{"action": {c.text(name, c.node.Pos)}}}
		authored.Get(e, &name, "action")
		if e.Err != nil {
			return name, meaning, e.Err
		}
		var known bool
		meaning, known = c.action(name)
		if !known {
			return name, meaning, fmt.Errorf("couldn't resolve module/action '%s'", name)
		}
	}
	return name, meaning, nil
}

// arguments works out the names of the arguments, with their defaults. Their values are
// left to the executor. s is nil while loading.
func (c *call) arguments(s *scope.Scope, name string, meaning finder.Action) (map[string]any, error) {
	args := map[string]any{}
	for _, layer := range c.args {
		if err := c.overlay(s, meaning.Native, args, layer); err != nil {
			return nil, err
		}
	}
	return args, c.addDefaults(s, name, meaning, args)
}

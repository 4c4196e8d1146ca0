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
		c.plugin = unnamed{c.name}
		c.dynamic = true
		t.Action = c.plugin
		return nil
	}
	var known bool
	if c.plugin, known = c.action(c.name); !known {
		return c.node.Errorf("couldn't resolve module/action '%s'%s", c.name, suggest(c.name, c.actionNames()))
	}
	t.Action, _ = ownType(c.plugin)
	c.dynamic = slices.ContainsFunc(slices.Concat(c.args, c.defaults), unsettled) || c.defaultsNeedLibrary(c.plugin)
	if c.dynamic {
		return nil
	}
	args, err := c.arguments(nil, c.name, c.plugin)
	if !c.dynamic { // A default may have shown that it is.
		t.Args = args
	}
	return at(c.node, err)
}

// Settle implements authored.Call.
func (c *call) Settle(s *scope.Scope, plugin action.ActionPlugin, args map[string]any) (authored.Settled, error) {
	settled := authored.Settled{Action: plugin, Args: args}
	name, found, err := c.identify(s, plugin)
	if err != nil {
		return settled, err
	}
	if found == nil {
		found = plugin
	} else {
		own, module := ownType(found)
		if _, byTemplate := plugin.(unnamed); byTemplate {
			settled.Action = own
		}
		// A module would not get the fields that a program has set on the native action.
		if reflect.ValueOf(settled.Action).IsZero() {
			settled.Module = module
		}
	}
	if c.dynamic {
		if settled.Args, err = c.arguments(s, name, found); err != nil {
			return settled, err
		}
		maps.Copy(settled.Args, args)
	}
	if len(c.defaults) > 0 && hasBackEnds(settled.Action) {
		settled.Actions = c.backEnds(s)
	}
	return settled, nil
}

// identify returns the name of the action, and what that means. It returns no action
// if the task's, plugin, is one that the program has put in its place.
func (c *call) identify(s *scope.Scope, plugin action.ActionPlugin) (string, action.ActionPlugin, error) {
	name, found := c.name, c.plugin
	if own, _ := ownType(found); reflect.TypeOf(plugin) != reflect.TypeOf(own) {
		return name, nil, nil
	}
	if _, byTemplate := found.(unnamed); byTemplate {
		e := &authored.Evaluator{Scope: s, Keywords: authored.Keywords{"action": {c.text(name, c.node.Pos)}}}
		authored.Get(e, &name, "action")
		if e.Err != nil {
			return name, nil, e.Err
		}
		var known bool
		if found, known = c.action(name); !known {
			return name, nil, fmt.Errorf("couldn't resolve module/action '%s'", name)
		}
	}
	// This cannot be told while loading, since a later role may bring the plugin.
	return name, found, c.replacedAction(name)
}

// arguments works out the names of the arguments, with their defaults. Their values are
// left to the executor. s is nil while loading.
func (c *call) arguments(s *scope.Scope, name string, plugin action.ActionPlugin) (map[string]any, error) {
	args := map[string]any{}
	for _, layer := range c.args {
		if err := c.overlay(s, plugin, args, layer); err != nil {
			return nil, err
		}
	}
	defaults, err := c.moduleDefaults(s, name, plugin)
	addDefaults(plugin, args, defaults)
	return args, err
}

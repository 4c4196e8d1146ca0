package playbook

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// This file lays the layers of a call's arguments over each other.

// unsettled reports whether a mapping, or the names in it, come from a template.
func unsettled(v any) bool {
	d, ok := v.(*value.Dict)
	if !ok {
		return deferred(v)
	}
	return slices.ContainsFunc(d.Keys(), func(key any) bool { return jinja.HasTemplate(decode.Text(key)) })
}

// overlay sets the arguments of one layer.
func (c *call) overlay(s *scope.Scope, plugin action.ActionPlugin, args map[string]any, layer any) error {
	d, written := layer.(*value.Dict)
	if !written {
		var err error
		if d, err = resolveMapping(s, layer, "the task's arguments"); err != nil {
			return err
		}
	}
	for key, v := range d.All() {
		name := decode.Text(key)
		if written && jinja.HasTemplate(name) {
			rendered, err := s.Resolve(c.text(name, c.node.Pos))
			if err != nil {
				return fmt.Errorf("the name of an argument: %w", err)
			}
			name = decode.Text(rendered)
		}
		// What a template gave may have come from a host, so it never becomes an expression.
		if written {
			v = c.unevaluated(plugin, name, v)
		}
		args[name] = v
	}
	return nil
}

// resolveMapping evaluates what must give a mapping. Null and omit give nil.
func resolveMapping(s *scope.Scope, raw any, what string) (*value.Dict, error) {
	v := raw
	if deferred(raw) {
		var err error
		if v, err = s.Resolve(raw); err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
	}
	d, ok := v.(*value.Dict)
	if !ok && !authored.Omitted(v) && v != nil {
		return nil, fmt.Errorf("%s must be a mapping, not a %s", what, decode.KindOf(v))
	}
	return d, nil
}

// unevaluated turns what the author wrote into a condition or an expression, if the action takes one there.
func (c *call) unevaluated(plugin action.ActionPlugin, name string, v any) any {
	field, ok := decode.FieldFor(plugin, name)
	if !ok || v == nil {
		return v
	}
	whole, templated := v.(*jinja.Template)
	switch {
	case field.Type == reflect.TypeFor[action.Value]():
		if text, ok := v.(string); ok && c.survey != nil {
			c.survey.template(jinja.NewExpr(text, jinja.Pos(c.node.Pos)))
		}
		return expression{c.session, v, jinja.Pos(c.node.Pos)}
	case field.Type == reflect.TypeFor[action.Condition]() && templated:
		return conditionList{c.session, whole}
	case field.Type == reflect.TypeFor[action.Condition]():
		return c.conditionOf(v, jinja.Pos(c.node.Pos))
	}
	return v
}

// asWritten undoes unevaluated, for a plugin that takes the action's place.
func asWritten(args map[string]any) map[string]any {
	written := make(map[string]any, len(args))
	for name, arg := range args {
		written[name] = writtenForm(arg)
	}
	return written
}

func writtenForm(arg any) any {
	switch arg := arg.(type) {
	case expression:
		return arg.text
	case conditionList:
		return arg.whole
	case condition:
		if jinja.HasTemplate(arg.Source()) {
			return jinja.NewTemplate(arg.Source(), arg.Pos())
		}
		return arg.Source()
	case action.Bool:
		return bool(arg)
	case action.All:
		list := make([]any, len(arg))
		for i, part := range arg {
			list[i] = writtenForm(part)
		}
		return list
	}
	return arg
}

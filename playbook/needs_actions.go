package playbook

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/loose"
)

// This file tells how a task's action would be served.

// taskKey is equal for the uses of one written task that are served alike.
type taskKey struct {
	node             *yaml.Node
	dir, collections string
}

// task notes a task's action, its loop and the files that it would read.
func (v *survey) task(l *leaf, t *executor.Task) {
	if v == nil {
		return
	}
	c := l.call
	pos := jinja.Pos(c.node.Pos)
	v.loop(l.place, pos, t)
	v.filesOf(l.place, pos, c, t)
	async := t.Async != nil
	// module_defaults may give each use other arguments.
	if len(c.defaults) == 0 && !v.first(taskKey{l.entry, c.dir, strings.Join(c.collections, " ")}) {
		return
	}
	args := c.writtenArgs()
	v.judgeLater(func(ctx context.Context) {
		support, reason := v.action(ctx, c, args, async)
		v.add(pos, needKey{"action", short(c.name), support, reason})
	})
}

func (v *survey) loop(p *place, pos jinja.Pos, t *executor.Task) {
	if t.Loop == nil {
		return
	}
	loop, isLookup := t.Loop.Items.(lookupLoop)
	if !isLookup {
		return
	}
	v.plugin(pos, "lookup", loop.name, v.hasLookup(loop.name), false)
	if short(loop.name) == "template" {
		for _, term := range flat([]any{loop.terms}) {
			v.render(p.origin(), jinja.Reference{Name: sourceOf(term), Pos: pos})
		}
	}
}

// action returns how a call would be served, and why if that is not natively.
func (v *survey) action(ctx context.Context, c *call, args map[string]any, async bool) (Support, string) {
	if jinja.HasTemplate(c.name) {
		return Unknown, "its name is a template"
	}
	native := c.meaning.Native
	module := c.meaning.Module
	if plugin, replaced := c.names().Replacement(ctx, c.name); replaced {
		native, module = nil, plugin.Module
	}
	if _, raw := args[freeForm]; raw && !c.takesFreeForm() && len(decode.FieldsOf(native)) > 0 {
		return Missing, "it takes no text without a name"
	}
	if native == nil || module != nil && module.Preferred(args) {
		found, err := module.Foresee(ctx, args)
		switch {
		case err != nil && native == nil && c.expansion.atRunTime:
			// Only a file that is loaded during the run can name an action that an included role brings.
			need := v.absent("action", c.name, err)
			return need.support, need.reason
		case err != nil:
			return Missing, withoutTraceback(err)
		case found.Action != "":
			return Controller, found.Path
		}
		return supportOf(found), ""
	}
	refusal := foreseenRefusal(native, args, async)
	switch {
	case refusal == "":
		return Native, ""
	case module == nil:
		return Missing, refusal
	}
	found, err := module.ForeseeTakeover(ctx, args, async)
	if err != nil {
		return Missing, refusal + ", and " + err.Error()
	}
	return supportOf(found), refusal
}

func supportOf(module *catalog.Module) Support {
	if module.NeedsPython() {
		return Python
	}
	return Program
}

// foreseenRefusal says what of a task the native action is sure to refuse.
func foreseenRefusal(native action.ActionPlugin, args map[string]any, async bool) string {
	var lacking []string
	fields := decode.FieldsOf(native)
	// An action that binds by itself, and shows no fields, may take anything.
	_, binds := native.(action.Binder)
	takesAny := binds && len(fields) == 0
	for _, name := range slices.Sorted(maps.Keys(args)) {
		takes := func(f decode.Field) bool { return f.Rest || f.Answers(name) }
		if !takesAny && !slices.ContainsFunc(fields, takes) && !loose.PassesOver(native, name) {
			lacking = append(lacking, name)
		}
	}
	if _, detaches := native.(action.Detacher); !detaches && async {
		lacking = append(lacking, "async")
	}
	if lacking == nil {
		return ""
	}
	return "the native action lacks " + strings.Join(lacking, ", ")
}

// writtenArgs returns the arguments whose names are known while loading.
func (c *call) writtenArgs() map[string]any {
	args := map[string]any{}
	if meaning, known := c.action(c.name); known && !slices.ContainsFunc(c.defaults, unsettled) {
		defaults, _ := c.moduleDefaults(nil, c.name, meaning)
		maps.Copy(args, defaults)
	}
	for _, layer := range c.args {
		if !unsettled(layer) {
			_ = c.overlay(nil, nil, args, layer) // only evaluating can fail
		}
	}
	return args
}

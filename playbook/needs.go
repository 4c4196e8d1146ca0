package playbook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/playbook/internal/helper"
)

// Need is something that a playbook uses, and how drover would provide it. A name
// that is provided in two ways has a Need for each.
type Need struct {
	// Kind is "action", "filter", "test", "lookup", or "file" for one that could not be examined.
	Kind    string  `json:"kind"`
	Name    string  `json:"name"`
	Support Support `json:"support"`
	// Reason says why it is not simply native.
	Reason string `json:"reason,omitempty"`
	// Uses are the places that need it, as "file:line".
	Uses []string `json:"uses"`
}

// Support is how a [Need] is met.
type Support string

// The kinds of support.
const (
	Native  Support = "native"  // by Go code
	Program Support = "program" // by a module that is a binary or a script, and needs no module_utils
	Python  Support = "python"  // by a module that needs Python on the target
	// Controller is by a plugin written in Python, which needs ansible-core on the controller.
	Controller Support = "controller"
	Missing    Support = "missing" // not at all: a task that gets that far fails
	Unknown    Support = "unknown" // only a run can tell
)

// Needs reads playbooks and reports what they use, sorted by kind and name. It
// contacts no host, and counts every task whatever its condition or tags.
//
// It follows run-time includes and reads templates and files of variables, but
// not the inventory's. Where a file's name is a template, every file that could
// match counts. It sees that a native action lacks an option, but not that it
// would refuse a value or a particular host.
func (l *Loader) Needs(ctx context.Context, names ...string) ([]Need, error) {
	ctx, end := withPython(ctx)
	defer end()
	s := l.session()
	s.survey = &survey{session: s, uses: map[needKey][]jinja.Pos{}, seen: map[any]bool{}, plugins: map[needKey]needKey{}}
	if _, err := s.load(ctx, names); err != nil {
		return nil, err
	}
	// What is examined may add more.
	v := s.survey
	for len(v.pending) > 0 && ctx.Err() == nil {
		next := v.pending[0]
		v.pending = v.pending[1:]
		next(ctx)
	}
	return v.needs(), ctx.Err()
}

// survey collects needs as files are loaded. The loader calls it even when it is nil.
type survey struct {
	*session
	uses map[needKey][]jinja.Pos
	seen map[any]bool
	// plugins has what has been found out for a kind and a name.
	plugins map[needKey]needKey
	// pending waits until every role, and so every library folder, is known.
	pending []func(context.Context)
}

type needKey struct {
	kind, name string
	support    Support
	reason     string
}

func (v *survey) add(pos jinja.Pos, key needKey) {
	pos.Col = 0 // Uses are told by line.
	if !slices.Contains(v.uses[key], pos) {
		v.uses[key] = append(v.uses[key], pos)
	}
}

func (v *survey) needs() []Need {
	var needs []Need
	for key, places := range v.uses {
		need := Need{Kind: key.kind, Name: key.name, Support: key.support, Reason: key.reason}
		slices.SortFunc(places, func(a, b jinja.Pos) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
		for _, pos := range places {
			need.Uses = append(need.Uses, fmt.Sprintf("%s:%d", pos.File, max(pos.Line, 1)))
		}
		needs = append(needs, need)
	}
	slices.SortFunc(needs, func(a, b Need) int {
		return cmp.Or(
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Support, b.Support),
			cmp.Compare(a.Reason, b.Reason),
		)
	})
	return needs
}

// template notes the plugins that t names, and returns t. One that does not parse
// is passed over: it may be text that is never rendered.
func (v *survey) template(t *jinja.Template) *jinja.Template {
	if v == nil {
		return t
	}
	filters, tests, lookups, _ := t.Uses()
	for _, name := range filters {
		v.plugin(t.Pos(), "filter", name, v.env.HasFilter(name))
	}
	for _, name := range tests {
		v.plugin(t.Pos(), "test", name, v.env.HasTest(name))
	}
	for _, name := range lookups {
		v.plugin(t.Pos(), "lookup", name, v.hasLookup(name))
	}
	return t
}

func (v *survey) plugin(pos jinja.Pos, kind, name string, present bool) {
	v.pending = append(v.pending, func(ctx context.Context) {
		named := needKey{kind: kind, name: name}
		if _, known := v.plugins[named]; !known {
			v.plugins[named] = v.pluginNeed(ctx, kind, name, present)
		}
		v.add(pos, v.plugins[named])
	})
}

// pluginNeed says how a filter, test or lookup is provided. It imports one that is written in Python.
func (v *survey) pluginNeed(ctx context.Context, kind, name string, present bool) needKey {
	native := needKey{kind, short(name), Native, ""}
	if v.supplies(kind, name) {
		return native
	}
	plugin, err := v.finder.Plugin(ctx, helper.Kind(kind), name, present)
	if plugin != nil {
		err = plugin.Load(ctx)
	}
	switch {
	case err != nil:
		return needKey{kind, name, Missing, withoutTraceback(err)}
	case plugin != nil:
		return needKey{kind, name, Controller, plugin.File}
	}
	return native
}

// withoutTraceback returns an error's own text, in one line.
func withoutTraceback(err error) string {
	text, _, _ := strings.Cut(err.Error(), "\nTraceback")
	return strings.ReplaceAll(text, "\n", " ")
}

// supplies reports whether the program has a filter, test or lookup of a name, which beats one in Python.
func (v *survey) supplies(kind, name string) bool {
	name = strings.TrimPrefix(name, "ansible.legacy.")
	switch kind {
	case "filter":
		return v.Filters[name] != nil
	case "test":
		return v.Tests[name] != nil
	}
	return v.Lookups[name] != nil
}

// task notes a task's action, its loop and the files that it would read.
func (v *survey) task(l *leaf, t *executor.Task) {
	if v == nil {
		return
	}
	pos := jinja.Pos(l.call.node.Pos)
	args := l.call.writtenArgs()
	async := t.Async != nil
	v.loop(pos, t)
	v.pending = append(v.pending, func(ctx context.Context) {
		support, reason := v.action(ctx, l.call, args, async)
		v.add(pos, needKey{"action", short(l.call.name), support, reason})
		v.filesOf(ctx, l.place, pos, l.call.meaning.Name(), args)
	})
}

func (v *survey) loop(pos jinja.Pos, t *executor.Task) {
	if t.Loop != nil {
		if loop, ok := t.Loop.Items.(lookupLoop); ok {
			v.plugin(pos, "lookup", loop.name, v.hasLookup(loop.name))
		}
	}
}

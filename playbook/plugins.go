package playbook

import (
	"cmp"
	"context"

	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/lookup"
	"github.com/drover/drover/playbook/internal/helper"
)

// short drops the prefix by which a name says that it is builtin.
func short(name string) string { return plugins.Short(name) }

func (s *session) newEnv() *jinja.Env {
	return &jinja.Env{
		Filters: plugins.Funcs(s.Filters), Tests: plugins.Funcs(s.Tests), Lookup: s.lookups.Call, Files: s.tree,
		Do: s.Config.hasExtension(setting.JinjaDo), LoopControls: s.Config.hasExtension(setting.JinjaLoopControls),
		Authored: s.wrote, Foreign: pythonPlugins{s}, AllowBrokenConditionals: s.Config.AllowBrokenConditionals,
	}
}

func (s *session) hasLookup(name string) bool {
	_, builtin := s.builtinLookup(name)
	return builtin || s.Lookups[name] != nil
}

func (s *session) builtinLookup(name string) (lookup.Func, bool) {
	if short(name) == "config" {
		return s.configLookup, true
	}
	builtin, ok := lookup.Find(name)
	if short(name) == "url" {
		return s.configuredURL(builtin), true
	}
	return builtin, ok
}

// findLookup returns the lookup that a name means in the project, if the program has none of that name.
func (s *session) findLookup(ctx context.Context, name string) (lookup.Func, error) {
	builtin, isBuiltin := s.builtinLookup(name)
	plugin, err := s.finder.Plugin(ctx, helper.Lookup, name, isBuiltin)
	if plugin == nil {
		return builtin, err
	}
	return func(r *lookup.Request) ([]any, error) {
		if err := r.Call.AwaitOrder(); err != nil {
			return nil, err
		}
		scope.TaskOf(r.Call.Ctx).Looked.Store(true) // It may have the name of a pure one.
		r.Call.NoteImpure()
		return plugin.Lookup(r.Call, r.PlaybookDir(), r.Terms, r.Options)
	}, nil
}

// pythonPlugins implements jinja.ForeignPlugins.
type pythonPlugins struct{ session *session }

func (p pythonPlugins) Function(ctx context.Context, kind, name string, builtin bool) (jinja.ForeignFunc, error) {
	plugin, err := p.session.finder.Plugin(cmp.Or(ctx, context.Background()), helper.Kind(kind), name, builtin)
	if plugin == nil {
		return nil, err
	}
	return plugin.Call, nil
}

func (p pythonPlugins) HasFunction(ctx context.Context, kind, name string) bool {
	ctx = cmp.Or(ctx, context.Background())
	plugin, err := p.session.finder.Plugin(ctx, helper.Kind(kind), name, false)
	return err == nil && plugin.Load(ctx) == nil
}

func (p pythonPlugins) HasLookup(ctx context.Context, name string) bool {
	_, isBuiltin := p.session.builtinLookup(name)
	if p.session.lookups.Supplied(ctx, name) != nil {
		return false
	}
	plugin, _ := p.session.finder.Plugin(cmp.Or(ctx, context.Background()), helper.Lookup, name, isBuiltin) // The call reports it.
	return plugin != nil
}

// withPython returns a context in which plugins share one Python, until end is called.
func withPython(ctx context.Context) (_ context.Context, end func()) {
	if lifetime.RunOf(ctx) != nil {
		return ctx, func() {}
	}
	ctx, life := lifetime.StartRun(ctx)
	return ctx, life.End
}

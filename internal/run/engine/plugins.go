package engine

import (
	"sync"

	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
)

// templatePlugins is the filters, tests and lookups that the program gave a run.
type templatePlugins struct {
	own      *jinja.Env // for tasks that belong to no project
	lookups  map[string]scope.Lookup
	extended sync.Map // a project's *jinja.Env to one that has the run's filters and tests too
}

func newTemplatePlugins(cfg Config) *templatePlugins {
	return &templatePlugins{
		own:     &jinja.Env{Filters: plugins.Funcs(cfg.Filters), Tests: plugins.Funcs(cfg.Tests), Lookup: new(plugins.Finder).Call},
		lookups: plugins.Lookups(cfg.Lookups),
	}
}

// env returns what templates can call in a project with that Env, which may be nil.
func (p *templatePlugins) env(loaded *jinja.Env) *jinja.Env {
	switch {
	case loaded == nil:
		return p.own
	case len(p.own.Filters)+len(p.own.Tests) == 0:
		return loaded
	}
	env, known := p.extended.Load(loaded)
	if !known {
		env, _ = p.extended.LoadOrStore(loaded, loaded.With(p.own.Filters, p.own.Tests))
	}
	return env.(*jinja.Env)
}

package playbook

import (
	"context"
	"errors"
	"slices"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// This file evaluates what must be known while loading, such as tags and the names of imported files.

// loadScope has the variables that are known before any host is.
func (p *place) loadScope(ctx context.Context) *scope.Scope {
	if secret.StoreOf(ctx) == nil {
		// Nothing would mask the text, in an error or in what is loaded.
		ctx = secret.WithStore(ctx, &secret.Store{Refusal: errors.New("only a run fetches secrets")})
	}
	task := &scope.Task{Env: p.env, Files: p.search(), Keys: p.keys, Warn: p.warn}
	own := &authored.Role{}
	if p.role != nil {
		own = p.role.use
	}
	merge := p.Config.mergesVars()
	var vars, defaults *value.Dict
	for _, r := range slices.Concat(p.top.Roles, p.found.exposed) {
		vars = combined(merge, vars, r.PublicVars)
		defaults = combined(merge, defaults, r.PublicDefaults)
	}
	// Both lists are strongest first. In Ansible's order, vars_files lie between them.
	strong := append(layers(p.source(yaml.Pos{}).Magic, p.project.Shared, p.extra), p.run)
	strong = append(strong, layers(own.Params, p.blockVars, own.Vars, vars)...)
	weak := layers(p.vars, own.Defaults, defaults)
	overWeak := func(above ...jinja.Vars) *scope.Scope {
		return scope.New(ctx, task, scope.Stack(slices.Concat(above, weak), merge))
	}
	naming := func(fromFiles jinja.Vars) *scope.Scope {
		return overWeak(append(layers(p.project.Shared, p.extra), fromFiles)...)
	}
	if read := p.top.VarsFiles; read != nil {
		// A file that cannot be read yet is reported when the play runs.
		if fromFiles, err := read(0, naming); err == nil {
			return overWeak(append(strong, fromFiles)...)
		}
	}
	return overWeak(strong...)
}

// static evaluates v, which node holds, while loading.
func (p *place) static(ctx context.Context, node *yaml.Node, v any) (any, error) {
	if !deferred(v) {
		return v, nil
	}
	resolved, err := p.loadScope(ctx).Resolve(v)
	if err != nil {
		return nil, node.Errorf("%w; this is evaluated while loading, "+
			"so it can use play, role and extra variables, but not facts or the inventory's", err)
	}
	return resolved, nil
}

func (p *place) tags(ctx context.Context, node *yaml.Node) ([]string, error) {
	if p.survey != nil && p.expansion.atRunTime && deferred(node.Value()) {
		return nil, nil // It may read the loop's item, and a survey counts a task whatever its tags.
	}
	v, err := p.static(ctx, node, node.Value())
	if err != nil || v == nil {
		return nil, err
	}
	items, err := decode.List(v)
	if err != nil {
		return nil, node.Errorf("tags must be specified as a list")
	}
	return trimmed(authored.Texts(items)), nil
}

package playbook

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

type (
	taskSource = authored.Task[executor.Task]
	playSource = authored.Play[executor.Play, executor.Task]
)

// playState is what all the tasks of one play share.
type playState struct {
	*session
	dir  string // playbook_dir
	top  *playSource
	vars *value.Dict
}

// place is where in a play something is being loaded: all that it inherits. A
// place is copied, never changed, on the way in.
type place struct {
	*playState
	found       *findings
	expansion   *expansion
	role        *role
	files       []string // the task files being read, outermost first
	imports     []string // those of them since the last run-time include
	written     string   // the innermost, as its import or include names it
	keywords    keywords
	environment []any // outermost first
	defaults    []any // module_defaults, outermost first
	collections []string
	handlers    bool // in a list of handlers
	byHandler   bool // in a file that a handler includes

	// The engine hands these down itself. They are kept for what is evaluated
	// while loading, and for the handlers of roles.
	blockVars *value.Dict
	when      action.All
}

// findings is what imported roles add to the play.
type findings struct {
	handlers []executor.Task
	exposed  []*authored.Role
}

// within returns the place inside an entry that has these fields, and the task
// with those of them that the engine reads directly.
func (p *place) within(ctx context.Context, f *fields) (*place, executor.Task, error) {
	inner := *p
	var t executor.Task
	vars, err := variables(f.get("vars"))
	if err != nil {
		return nil, t, err
	}
	if vars.Len() > 0 {
		if err := p.expansion.countVariables(f.get("vars"), p.blockVars, vars); err != nil {
			return nil, t, err
		}
		t.Vars, inner.blockVars = value.Map(vars), merged(p.blockVars, vars)
	}
	if t.When = p.condition(f.get("when")); t.When != nil {
		inner.when = append(slices.Clip(p.when), t.When)
	}
	inner.inherit(f)
	if t.Tags, err = inner.tags(ctx, f.get("tags")); err != nil {
		return nil, t, err
	}
	t.Name = literalName(f.get("name"))
	return &inner, t, checkDebugger(f.get("debugger"))
}

func (p *place) inherit(f *fields) {
	for _, name := range inheritedKeywords {
		if node := f.get(name); node != nil {
			p.keywords = p.keywords.with(name, node.Value())
		}
	}
	p.environment = slices.Concat(p.environment, listOf(f.get("environment").Value()))
	p.defaults = slices.Concat(p.defaults, listOf(f.get("module_defaults").Value()))
	if node := f.get("collections"); !node.IsNull() {
		p.collections = append(homeCollections(p.dir), texts(listOf(node.Value()))...)
	}
}

func checkDebugger(node *yaml.Node) error {
	if text, _ := node.Text(); !node.IsNull() && text != "never" {
		return node.Errorf("the 'debugger' keyword is not supported: drover has no interactive debugger")
	}
	return nil
}

// reading returns the place inside a task file.
func (p *place) reading(file string) *place {
	inner := *p
	inner.files = append(slices.Clip(p.files), file)
	inner.imports = append(slices.Clip(p.imports), file)
	return &inner
}

// source returns the source of a block, or the part of a task's that comes from its place.
func (p *place) source(pos yaml.Pos) *taskSource {
	src := &taskSource{Pos: jinja.Pos(pos), Files: p.search(), Connect: p.connector(p.keywords, p.dir), Implied: p.implied}
	src.Magic = value.NewDict("ansible_search_path", value.Of(src.Files.Dirs))
	if p.role != nil {
		src.Role = p.role.use
		src.Magic.Update(p.role.magic)
	}
	src.Resolve = p.resolveInherited
	return src
}

func (p *place) search() files.Search {
	var dirs []string
	for r := p.role; r != nil; r = r.parent {
		dirs = append(dirs, r.root)
	}
	if len(p.files) > 0 {
		dirs = append(dirs, path.Dir(p.files[len(p.files)-1]))
	}
	return files.Search{Tree: p.tree, Dirs: slices.Compact(append(dirs, p.dir))}
}

// loadScope has the variables that are known before any host is.
func (p *place) loadScope(ctx context.Context) *scope.Scope {
	task := &scope.Task{Env: p.env, Files: p.search(), Keys: p.keys, Warn: p.warn}
	own := &authored.Role{}
	if p.role != nil {
		own = p.role.use
	}
	var vars, defaults *value.Dict
	for _, r := range slices.Concat(p.top.Roles, p.found.exposed) {
		vars, defaults = merged(vars, r.PublicVars), merged(defaults, r.PublicDefaults)
	}
	strong := layers(p.source(yaml.Pos{}).Magic, p.top.Shared, p.extra, own.Params, p.blockVars, own.Vars, vars)
	weak := layers(p.vars, own.Defaults, defaults)
	naming := func(fromFiles jinja.Vars) *scope.Scope {
		return scope.New(ctx, task, layers(p.top.Shared, p.extra), fromFiles, weak)
	}
	if read := p.top.VarsFiles; read != nil {
		// A file that cannot be read yet is reported when the play runs.
		if fromFiles, err := read(naming); err == nil {
			return scope.New(ctx, task, strong, fromFiles, weak)
		}
	}
	return scope.New(ctx, task, strong, weak)
}

// static evaluates v, which node holds, while loading.
func (p *place) static(ctx context.Context, node *yaml.Node, v any) (any, error) {
	if !deferred(v) {
		return v, nil
	}
	resolved, err := p.loadScope(ctx).Resolve(v)
	if err != nil {
		return nil, node.Errorf("%w; this is evaluated while loading, so it can use play, role and extra variables, but not facts or the inventory's", err)
	}
	return resolved, nil
}

func (p *place) tags(ctx context.Context, node *yaml.Node) ([]string, error) {
	v, err := p.static(ctx, node, node.Value())
	if err != nil || v == nil {
		return nil, err
	}
	items, err := decode.List(v)
	if err != nil {
		return nil, node.Errorf("tags must be specified as a list")
	}
	return trimmed(texts(flat(items))), nil
}

// warnUnused reports keywords that Ansible accepts on what, to no effect.
func (p *place) warnUnused(f *fields, what, keywords string) {
	for keyword := range strings.FieldsSeq(keywords) {
		if pair, ok := f.known[keyword]; ok {
			p.warn(pair.Key.Errorf("'%s' has no effect on %s", keyword, what).Error())
		}
	}
}

package playbook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/authored"
	"github.com/drover/drover/internal/decode"
	"github.com/drover/drover/internal/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/yaml"
)

var metaKeywords = with(commonKeywords, "allow_duplicates dependencies galaxy_info argument_specs")

// roleRequest is a role as a play, another role or a task asks for it.
type roleRequest struct {
	roleArgs
	node     *yaml.Node
	included bool    // by include_role or import_role
	entry    *fields // its keywords, in a list of roles or dependencies
	params   *value.Dict
	identity *value.Dict // what else tells this use from others
}

// role is one use of a role.
type role struct {
	roleRequest
	name, root, collection string
	parent                 *role // that needs or includes it
	meta                   *fields
	defaults, vars         *value.Dict // its own
	dependencies           []*role
	use                    *authored.Role
	magic                  *value.Dict
}

// roleEntry reads one entry of a list of roles or dependencies.
func (p *place) roleEntry(ctx context.Context, node *yaml.Node) (roleRequest, error) {
	req := roleRequest{node: node, entry: &fields{}, params: value.NewDict(), roleArgs: roleArgs{Public: true, RolespecValidate: true}}
	name := node
	if node.Kind == yaml.Map {
		req.entry, _ = sortFields(node, "a role", with(roleKeywords, "role src version scm"))
		if name = cmp.Or(req.entry.get("role"), req.entry.get("name"), req.entry.get("src")); name.IsNull() {
			return req, node.Errorf("role definitions must contain a role name")
		}
		for _, pair := range req.entry.other {
			req.params.Set(keyOf(pair), pair.Value.Value())
		}
		if version := req.entry.get("version"); version != nil && req.entry.get("src") == nil {
			req.params.Set("version", version.Value())
		}
		if src := req.entry.get("src"); src != nil && req.entry.get("role") != nil {
			req.params.Set("src", src.Value())
		}
	}
	req.identity = value.NewDict()
	for _, keyword := range []string{"when", "tags", "vars"} {
		if v := req.entry.get(keyword).Value(); v != nil {
			req.identity.Set(keyword, v)
		}
	}
	v, err := p.static(ctx, name, name.Value())
	req.Name = decode.Text(v)
	return req, err
}

// useRole returns the tasks of a role and its dependencies, and notes its handlers and variables.
func (p *place) useRole(ctx context.Context, req roleRequest) ([]executor.Task, error) {
	r, err := p.openRole(ctx, req, p.role)
	if err != nil {
		return nil, err
	}
	r.stack()
	p.found.exposed = append(p.found.exposed, r.use)
	t, err := p.compileRole(ctx, r)
	return []executor.Task{t}, err
}

// openRole reads a role's variables and those of its dependencies.
func (p *place) openRole(ctx context.Context, req roleRequest, parent *role) (*role, error) {
	r := &role{roleRequest: req, parent: parent}
	if err := p.locateRole(r); err != nil {
		return nil, at(req.node, err)
	}
	for user, by := r, parent; by != nil && !user.included; user, by = by, by.parent {
		if by.root == r.root {
			return nil, req.node.Errorf("the role '%s' depends on itself", r.name)
		}
	}
	p.noteRole(r.root)
	if err := p.readRole(ctx, r); err != nil {
		return nil, at(req.node, err)
	}
	dependencies, err := entries(r.meta.get("dependencies"), "dependencies")
	if err != nil {
		return nil, err
	}
	for _, node := range dependencies {
		inner := p.inside(r)
		req, err := inner.roleEntry(ctx, node)
		if err != nil {
			return nil, err
		}
		dependency, err := inner.openRole(ctx, req, r)
		if err != nil {
			return nil, err
		}
		r.dependencies = append(r.dependencies, dependency)
	}
	return r, nil
}

// inside returns p with the role's collections to search.
func (p *place) inside(r *role) *place {
	inner := *p
	inner.collections = texts(listOf(r.meta.get("collections").Value()))
	if r.collection != "" {
		inner.collections = append([]string{r.collection}, inner.collections...)
	}
	return &inner
}

// exports returns what a role and its dependencies offer to others.
func (r *role) exports() (defaults, vars *value.Dict) {
	for _, dependency := range r.dependencies {
		d, v := dependency.exports()
		defaults, vars = merged(defaults, d), merged(vars, v)
	}
	return merged(defaults, r.defaults), merged(vars, r.vars)
}

// stack works out the variables that the tasks of r and of its dependencies see.
func (r *role) stack() {
	use := &authored.Role{Name: r.name, Repeatable: r.AllowDuplicates}
	defaults, vars := r.exports()
	if r.Public {
		use.PublicDefaults, use.PublicVars = defaults, vars
	}
	outer, chain := &authored.Role{}, (*value.Dict)(nil)
	var names, roots []any
	if r.parent != nil {
		outer = r.parent.use
	}
	for by := r.parent; by != nil; by = by.parent {
		chain, names, roots = merged(by.defaults, chain), append(names, by.name), append(roots, by.root)
	}
	var given *value.Dict
	if r.entry != nil {
		given, _ = r.entry.get("vars").Value().(*value.Dict)
	}
	use.Defaults = merged(outer.Defaults, defaults, chain, r.defaults)
	use.Vars = merged(outer.Vars, vars, given)
	use.Params = merged(outer.Params, r.params)
	use.Key = fmt.Sprint(r.name, "\x00", r.root, r.included, r.TasksFrom, "\x00", r.VarsFrom, "\x00", r.DefaultsFrom, canonical(r.params), canonical(r.identity))
	r.use, r.magic = use, r.describe(use.Key)
	if r.parent != nil && r.included {
		r.magic.Update(value.NewDict("ansible_parent_role_names", names, "ansible_parent_role_paths", roots))
	}
	for _, dependency := range r.dependencies {
		dependency.stack()
		use.Dependencies = slices.Concat(use.Dependencies, dependency.use.Dependencies, []string{dependency.name})
	}
}

func canonical(d *value.Dict) string { return jinja.ToJSON(value.Of(value.Plain(d)), 0, true) }

func (r *role) describe(key string) *value.Dict {
	id := sha256.Sum256([]byte(key))
	magic := value.NewDict("role_name", r.name, "ansible_role_name", r.name, "ansible_collection_name", nil,
		"role_path", r.root, "role_uuid", fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]))
	if r.collection != "" {
		magic.Set("role_name", strings.TrimPrefix(r.name, r.collection+"."))
		magic.Set("ansible_collection_name", r.collection)
	}
	return magic
}

// compileRole returns a block with the role's keywords, which holds its dependencies and then its tasks.
func (p *place) compileRole(ctx context.Context, r *role) (t executor.Task, err error) {
	inner := p.inside(r)
	if r.entry != nil {
		// A role's vars are below those of blocks and of its dependencies, so they are not the block's.
		if inner, t, err = inner.within(ctx, r.entry); err != nil {
			return t, err
		}
		t.Vars, inner.blockVars = nil, p.blockVars
	}
	t.Name, t.Block, t.Source = "", &executor.Block{}, inner.source(r.node.Pos)
	for _, dependency := range r.dependencies {
		block, err := inner.compileRole(ctx, dependency)
		if err != nil {
			return t, err
		}
		t.Block.Tasks = append(t.Block.Tasks, block)
	}
	inner.role, inner.files, inner.written = r, nil, ""
	own, err := inner.roleTasks(ctx)
	if err != nil {
		return t, at(r.node, err)
	}
	t.Block.Tasks = append(t.Block.Tasks, own)
	return t, at(r.node, inner.roleHandlers(ctx))
}

func (p *place) roleTasks(ctx context.Context) (executor.Task, error) {
	src := p.source(p.role.node.Pos)
	src.Enters = true
	t := executor.Task{Block: &executor.Block{}, Source: src}
	file, err := p.roleFile(p.role, "tasks", p.role.TasksFrom)
	if err != nil {
		return t, err
	}
	if slices.Contains(p.imports, file) {
		return t, fmt.Errorf("the role '%s' imports itself", p.role.name)
	}
	if t.Block.Tasks, err = p.argumentCheck(); err != nil || file == "" {
		return t, err
	}
	tasks, err := p.taskFile(ctx, file)
	t.Block.Tasks = append(t.Block.Tasks, tasks...)
	return t, err
}

func (p *place) roleHandlers(ctx context.Context) error {
	file, err := p.roleFile(p.role, "handlers", p.role.HandlersFrom)
	if file == "" {
		return err
	}
	inner := *p
	inner.handlers = true
	tasks, err := inner.taskFile(ctx, file)
	p.found.handlers = append(p.found.handlers, executor.Task{
		Block: &executor.Block{Tasks: tasks}, When: p.when, Vars: value.Map(p.blockVars), Source: inner.source(p.role.node.Pos),
	})
	return err
}

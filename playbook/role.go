package playbook

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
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
	taskVars *value.Dict // of the include_role or import_role
}

// role is one use of a role.
type role struct {
	roleRequest
	name, root, collection string
	parent                 *role // that needs or includes it
	meta                   *fields
	defaults, vars         *value.Dict // its own
	dependencies           []*role
	handlers               []executor.Task
	use                    *authored.Role
	magic                  *value.Dict
	merges                 bool // hash_behaviour is merge
}

// roleEntry reads one entry of a list of roles or dependencies.
func (p *place) roleEntry(ctx context.Context, node *yaml.Node) (roleRequest, error) {
	req := roleRequest{
		node:     node,
		entry:    &fields{},
		params:   value.NewDict(),
		roleArgs: roleArgs{Public: !p.Config.PrivateRoleVars, RolespecValidate: true},
	}
	name := node
	if node.Kind == yaml.Map {
		req.entry, _ = sortFields(node, "a role", with(roleKeywords, "role src version scm"))
		name = cmp.Or(req.entry.get("role"), req.entry.get("name"), req.entry.get("src"))
		if name.IsNull() {
			return req, node.Errorf("role definitions must contain a role name")
		}
		// Each key that is no keyword is a parameter of the role.
		for _, pair := range req.entry.other {
			req.params.Set(keyOf(pair), pair.Value.Value())
		}
		// So are Galaxy's keys, where they do not say which role is meant.
		if version := req.entry.get("version"); version != nil && req.entry.get("src") == nil {
			req.params.Set("version", version.Value())
		}
		if src := req.entry.get("src"); src != nil && req.entry.get("role") != nil {
			req.params.Set("src", src.Value())
		}
	}
	// Ansible runs a role again for an entry that differs in one of these.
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

// readRoles loads a play's list of roles.
func (p *place) readRoles(ctx context.Context, node *yaml.Node) (tasks, handlers []executor.Task, err error) {
	items, err := entries(node, "roles")
	if err != nil {
		return nil, nil, err
	}
	// Every role is opened first: one may use a module from the library of a later one.
	var roles []*role
	for _, item := range items {
		req, err := p.roleEntry(ctx, item)
		if err != nil {
			return nil, nil, err
		}
		r, err := p.openRole(ctx, req, nil)
		if err != nil {
			return nil, nil, err
		}
		r.layerVars()
		roles = append(roles, r)
		p.found.exposed = append(p.found.exposed, r.use)
	}
	for _, r := range roles {
		t, err := p.compileRole(ctx, r, nil)
		if err != nil {
			return nil, nil, err
		}
		tasks = append(tasks, t)
		handlers = append(handlers, r.allHandlers()...)
	}
	return tasks, handlers, nil
}

// useRole returns the tasks of a role and its dependencies, and notes its handlers and variables.
func (p *place) useRole(ctx context.Context, req roleRequest) ([]executor.Task, error) {
	r, err := p.openRole(ctx, req, p.role)
	if err != nil {
		return nil, err
	}
	r.layerVars()
	t, err := p.compileRole(ctx, r, p)
	// These come after those of the roles that its tasks import.
	p.found.exposed = append(p.found.exposed, r.use)
	p.found.handlers = append(p.found.handlers, r.allHandlers()...)
	return []executor.Task{t}, err
}

// openRole reads a role's variables and those of its dependencies.
func (p *place) openRole(ctx context.Context, req roleRequest, parent *role) (*role, error) {
	r := &role{roleRequest: req, parent: parent, merges: p.Config.mergesVars()}
	if err := p.locateRole(r); err != nil && !p.survey.goesOnWithout(p, r, err) {
		return nil, at(req.node, err)
	}
	// Only a chain of dependencies is a loop: a role may include itself under a condition.
	for inner := r; inner.parent != nil && !inner.included; inner = inner.parent {
		if inner.parent.root == r.root {
			return nil, req.node.Errorf("the role '%s' depends on itself", r.name)
		}
	}
	if err := p.finder.AddRole(ctx, r.root, r.collection != ""); err != nil {
		return nil, at(req.node, err)
	}
	if err := p.readRole(ctx, r); err != nil {
		return nil, at(req.node, err)
	}
	p.survey.waysOfRole(p, r)
	if err := p.countRole(ctx, r); err != nil {
		return nil, err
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

// countRole counts a use of a role. It gets a copy of the variables of each role above it, and they of its own.
func (p *place) countRole(ctx context.Context, r *role) error {
	var copied []*value.Dict
	for by := r; by != nil; by = by.parent {
		copied = append(copied, r.defaults, r.vars, by.defaults, by.vars)
	}
	return cmp.Or(ctx.Err(), p.expansion.count(r.node, entriesPerRole), p.expansion.countVariables(r.node, copied...))
}

// inside returns p with the role's collections to search.
func (p *place) inside(r *role) *place {
	inner := *p
	inner.collections = decode.Texts(decode.Items(r.meta.get("collections").Value()))
	if r.collection != "" {
		inner.collections = append([]string{r.collection}, inner.collections...)
	}
	return &inner
}

// compileRole returns a block with the role's keywords, which holds its dependencies and then its tasks.
// importer is the place of the import or include that r is or is needed by, or nil under a play's list of roles.
func (p *place) compileRole(ctx context.Context, r *role, importer *place) (t executor.Task, err error) {
	inner := p.inside(r)
	t.Source = inner.source(r.node.Pos)
	if r.entry != nil {
		if inner, t, err = inner.within(ctx, r.entry, r.node.Pos); err != nil {
			return t, err
		}
		authored.Of(t.Source).Yields = importer != nil
		// A role's vars are below those of blocks and of its dependencies, so they are not the block's.
		t.Vars = nil
		inner.blockVars = p.blockVars
	}
	t.Name = ""
	t.Block = &executor.Block{}
	for _, dependency := range r.dependencies {
		block, err := inner.compileRole(ctx, dependency, importer)
		if err != nil {
			return t, err
		}
		t.Block.Tasks = append(t.Block.Tasks, block)
	}
	if importer != nil && r.entry != nil {
		// The entries' module_defaults yield to those around the import, as their other keywords do.
		inner.defaults = slices.Concat(inner.defaults[len(importer.defaults):], importer.defaults)
	}
	inner.role = r
	// A role's files are not looked for beside those that led to it.
	inner.files = nil
	inner.shared = nil
	inner.written = ""
	p.survey.enter(inner)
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
	// The handlers go to the play's list, so they take along all that is around the role.
	p.role.handlers = append(p.role.handlers, p.around.wrap(executor.Task{
		Block:  &executor.Block{Tasks: tasks},
		When:   p.when,
		Vars:   value.Map(p.blockVars),
		Source: inner.source(p.role.node.Pos),
	}))
	return err
}

// allHandlers returns the handlers of a compiled role, after those of its dependencies.
func (r *role) allHandlers() (all []executor.Task) {
	for _, dependency := range r.dependencies {
		all = append(all, dependency.allHandlers()...)
	}
	return append(all, r.handlers...)
}

package playbook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/decode"
	"github.com/drover/drover/internal/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/yaml"
)

// tasksArgs are the arguments of include_tasks and import_tasks.
type tasksArgs struct {
	File string `arg:"file,freeform,required"`
}

// roleArgs are the arguments of include_role and import_role.
type roleArgs struct {
	Name             string `arg:"name,required,alias=role"`
	TasksFrom        string
	VarsFrom         string
	DefaultsFrom     string
	HandlersFrom     string
	Public           bool
	AllowDuplicates  bool
	RolespecValidate bool
}

// inclusion is an import or include whose arguments are still to be evaluated.
type inclusion struct {
	call   *call
	args   *value.Dict
	isRole bool
}

func readInclusion(c *call) (inclusion, error) {
	in := inclusion{call: c, args: value.NewDict(), isRole: strings.HasSuffix(c.name, "_role")}
	for _, layer := range c.args {
		d, ok := layer.(*value.Dict)
		if !ok {
			return in, c.node.Errorf("the arguments of %s must be written out", c.name)
		}
		in.args.Update(d)
	}
	in.args.Delete("apply")
	fields := decode.FieldsOf(tasksArgs{})
	if in.isRole {
		fields = decode.FieldsOf(roleArgs{})
	}
	for _, name := range texts(in.args.Keys()) {
		if !slices.ContainsFunc(fields, func(f decode.Field) bool { return f.Answers(name) }) {
			return in, c.node.Errorf("Invalid options for %s: %s", c.name, strings.Replace(name, freeForm, "text without a name", 1))
		}
	}
	if !slices.ContainsFunc(texts(in.args.Keys()), fields[0].Answers) {
		return in, c.node.Errorf("'%s' is a required field for %s", fields[0].Name, c.name)
	}
	return in, nil
}

func decodeArgs[T any](args T, resolved any) (T, error) {
	err := decode.Args(&args, value.Map(resolved.(*value.Dict)))
	return args, err
}

// findTasks looks for a task file beside the files that led here, then in the role and beside the playbook.
func (p *place) findTasks(name string) (string, error) {
	if name = strings.TrimSpace(name); name == "" {
		return "", errors.New("No file specified")
	}
	return p.firstFile(name, p.taskDirs()...)
}

func (p *place) taskDirs() []string {
	var dirs []string
	for _, file := range slices.Backward(p.files) {
		dirs = append(dirs, path.Dir(file))
	}
	if p.role != nil {
		dirs = append(dirs, path.Join(p.role.root, "tasks"), p.role.root)
	}
	return append(dirs, p.dir, path.Join(p.dir, "tasks"))
}

// staticImport replaces an import with a block of what it names. p is inside the import.
func (p *place) staticImport(ctx context.Context, f *fields, c *call, t executor.Task) (executor.Task, error) {
	if t.Loop != nil {
		return t, f.node.Errorf("You cannot use loops on '%s' statements. You should use '%s' instead", c.name, strings.Replace(c.name, "import_", "include_", 1))
	}
	if applied(f, c) != nil {
		return t, c.node.Errorf("Invalid options for %s: apply", c.name)
	}
	p.warnUnused(f, c)
	in, err := readInclusion(c)
	if err != nil {
		return t, err
	}
	args, err := p.static(ctx, c.node, in.args)
	if err != nil {
		return t, err
	}
	t.Block, t.Source = &executor.Block{}, p.source(f.node.Pos)
	if in.isRole {
		t.Block.Tasks, err = p.importRole(ctx, f, args)
	} else {
		t.Block.Tasks, err = p.importTasks(ctx, args)
	}
	return t, at(c.node, err)
}

// warnUnused reports keywords that Ansible accepts on an import, to no effect.
func (p *place) warnUnused(f *fields, c *call) {
	for _, keyword := range strings.Fields("register until retries delay async poll changed_when failed_when listen") {
		if pair, ok := f.known[keyword]; ok {
			p.warn(pair.Key.Errorf("'%s' has no effect on %s", keyword, c.name).Error())
		}
	}
}

func (p *place) importTasks(ctx context.Context, resolved any) ([]executor.Task, error) {
	args, err := decodeArgs(tasksArgs{}, resolved)
	if err != nil {
		return nil, err
	}
	file, err := p.findTasks(args.File)
	if err != nil {
		return nil, err
	}
	if slices.Contains(p.imports, file) {
		return nil, fmt.Errorf("a task file imports itself: %s", strings.Join(append(p.imports, file), " -> "))
	}
	return p.taskFile(ctx, file)
}

func (p *place) importRole(ctx context.Context, f *fields, resolved any) ([]executor.Task, error) {
	if p.handlers {
		return nil, errors.New("Using a role as a handler is not supported")
	}
	args, err := decodeArgs(roleArgs{Public: true, AllowDuplicates: true, RolespecValidate: true}, resolved)
	if err != nil {
		return nil, err
	}
	vars, _ := f.get("vars").Value().(*value.Dict)
	return p.useRole(ctx, roleRequest{roleArgs: args, node: f.node, included: true, identity: vars})
}

// applied returns the apply argument of an include, or nil.
func applied(f *fields, c *call) *yaml.Node {
	for _, args := range []*yaml.Node{f.node.Get(c.name), f.get("args"), f.get("action")} {
		if node := args.Get("apply"); !node.IsNull() {
			return node
		}
	}
	return nil
}

// dynamicInclude makes t load what it names when it runs. p is outside the
// include, whose keywords do not reach what it includes.
func (p *place) dynamicInclude(f *fields, l *leaf, t *executor.Task) error {
	for _, name := range slices.Sorted(maps.Keys(f.known)) {
		if !slices.Contains(includeKeywords, name) {
			return f.known[name].Key.Errorf("'%s' is not a valid attribute for %s; use apply, or a block around it", name, l.call.name)
		}
	}
	in, err := readInclusion(l.call)
	if err != nil {
		return err
	}
	if in.isRole && p.handlers {
		return f.node.Errorf("Using '%s' as a handler is not supported", l.call.name)
	}
	apply := &fields{}
	if node := applied(f, l.call); node != nil {
		if apply, err = onlyFields(node, "a Block", with(roleKeywords, "notify")); err != nil {
			return err
		}
	}
	if name, ok := in.args.Get("name"); ok && in.isRole && l.name == nil {
		t.Name = fmt.Sprintf("%s : %v", l.call.name, value.Plain(name))
		l.name = p.text(t.Name, f.node.Pos)
	}
	outer := *p
	outer.imports, outer.handlers, outer.blockVars, outer.collections = nil, false, l.blockVars, l.collections
	later := &include{inclusion: in, place: &outer, apply: apply}
	p.survey.include(later, t)
	t.Include = later.load
	return nil
}

// include is a run-time include.
type include struct {
	inclusion
	place *place
	apply *fields
}

type includeKey struct {
	include *include
	args    any
}

func (in *include) load(v action.Vars) (executor.Included, error) {
	s := scope.Of(v)
	resolved, err := s.Resolve(in.args)
	if err != nil {
		return executor.Included{}, err
	}
	var args any
	if in.isRole {
		args, err = decodeArgs(roleArgs{AllowDuplicates: true, RolespecValidate: true}, resolved)
	} else {
		args, err = decodeArgs(tasksArgs{}, resolved)
	}
	if err != nil {
		return executor.Included{}, err
	}
	return oncePerRun(s, includeKey{in, args}, func() (executor.Included, error) { return in.read(s.Jinja().Ctx, args) })
}

func (in *include) read(ctx context.Context, args any) (included executor.Included, err error) {
	p, wrapper, err := in.place.within(ctx, in.apply)
	if err != nil {
		return included, err
	}
	p.found = &findings{}
	src := p.source(in.call.node.Pos)
	wrapper.Block, wrapper.Source = &executor.Block{}, src
	switch args := args.(type) {
	case roleArgs:
		included.Name = args.Name
		wrapper.Block.Tasks, err = p.useRole(ctx, roleRequest{roleArgs: args, node: in.call.node, included: true, identity: p.blockVars})
	case tasksArgs:
		if included.Name, err = p.findTasks(args.File); err == nil {
			wrapper.Block.Tasks, err = p.taskFile(ctx, included.Name)
		}
	}
	src.Exposes = p.found.exposed
	included.Tasks, included.Handlers = []executor.Task{wrapper}, p.found.handlers
	return included, err
}

package playbook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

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
	authored.Of(t.Source).IncludesRole = in.isRole
	l.readRetry(f, t)
	if name, ok := in.args.Get("name"); ok && in.isRole && f.get("name").IsNull() {
		t.Name = fmt.Sprintf("%s : %v", l.call.name, value.Plain(name))
	}
	outer := *p
	// A file may include itself at run time, where a condition can end that.
	outer.imports = nil
	outer.around = nil // The engine puts what is included under the include's surroundings.
	outer.handlers = false
	outer.blockVars = l.blockVars
	outer.collections = l.collections
	outer.byHandler = p.byHandler || p.handlers
	later := &include{inclusion: in, place: &outer, apply: apply}
	later.vars, _ = f.get("vars").Value().(*value.Dict)
	p.survey.include(later, t)
	t.Include = later.load
	return nil
}

// include is a run-time include.
type include struct {
	inclusion
	place *place
	apply *fields
	vars  *value.Dict
}

type includeKey struct {
	include   *include
	args      any
	own, item string
}

func (in *include) load(v action.Vars) (executor.Included, error) {
	s := scope.Of(v)
	resolved, err := s.Resolve(in.args)
	if err != nil {
		return executor.Included{}, err
	}
	var args any
	if in.isRole {
		args, err = decodeArgs(roleArgs{Public: in.place.Config.PublicIncludes, AllowDuplicates: true, RolespecValidate: true}, resolved)
	} else {
		args, err = decodeArgs(tasksArgs{}, resolved)
	}
	if err != nil {
		return executor.Included{}, err
	}
	included, err := in.shared(s, args)
	if err == nil {
		return included, nil
	}
	_, placed := errors.AsType[*Error](err)
	missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrVault)
	// A mistake within the file ends the run. A file that cannot be read fails only the host.
	if placed && !missing {
		return included, &authored.MalformedError{Err: err}
	}
	return included, &authored.LoadError{Err: err}
}

// shared reads what args name once for all hosts, and for all items of a loop unless the item matters.
func (in *include) shared(s *scope.Scope, args any) (executor.Included, error) {
	read := func(run *includeRun, own *value.Dict) (executor.Included, error) {
		key := includeKey{in, args, canonical(own), canonical(run.item)}
		return oncePerRun(s, key, func() (executor.Included, error) { return in.read(s.Jinja().Ctx, args, run, own) })
	}
	var own *value.Dict
	if role, ok := args.(roleArgs); ok && !role.AllowDuplicates {
		own = loopItem(scope.Dict{Dict: s.Locals()}) // each item is a use of its own
	}
	run := in.place.run.within(s)
	included, err := read(run, own)
	if errors.Is(err, errNeedsItem) { // An import or a tag is named after it.
		return read(run.forItem(s), own)
	}
	return included, err
}

// loopItem returns the innermost loop's variable, or nil.
func loopItem(vars jinja.Vars) *value.Dict {
	named, _ := vars.Var("ansible_loop_var")
	name, _ := named.(string)
	if item, ok := vars.Var(name); ok {
		return value.NewDict(name, item)
	}
	return nil
}

// read loads what args name. run is nil in a survey. item, which may be nil, tells this use of a role from others.
func (in *include) read(ctx context.Context, args any, run *includeRun, item *value.Dict) (included executor.Included, err error) {
	outer := *in.place
	outer.run = run
	outer.expansion = outer.expansion.included()
	if outer.survey != nil {
		outer.expansion.readings = in.place.expansion.readings // No task has run, so no file has changed.
	}
	if err := outer.expansion.count(in.call.node, entriesPerInclude); err != nil {
		return included, err
	}
	outer.blockVars = merged(outer.blockVars, item)
	p, wrapper, err := outer.within(ctx, in.apply, in.call.node.Pos)
	if err != nil {
		return included, err
	}
	p.found = &findings{}
	wrapper.Block = &executor.Block{}
	source := authored.Of(wrapper.Source)
	switch args := args.(type) {
	case roleArgs:
		included.Name = args.Name
		source.Registers = map[string]any{"include_args": args.named()}
		wrapper.Block.Tasks, err = p.useRole(ctx, roleRequest{roleArgs: args, node: in.call.node, included: true, identity: p.blockVars, taskVars: in.vars})
	case tasksArgs:
		source.Registers = map[string]any{"include": args.File, "include_args": value.NewDict()}
		if included.Name, err = p.findTasks(args.File, false); err == nil {
			wrapper.Block.Tasks, err = p.namedTasks(ctx, args.File, included.Name)
		}
	}
	source.Exposes = p.found.exposed
	included.Tasks = []executor.Task{wrapper}
	included.Handlers = p.found.handlers
	return included, err
}

// named returns the arguments that say what of a role is meant.
func (a roleArgs) named() *value.Dict {
	named := value.NewDict("name", a.Name)
	for _, file := range [][2]string{
		{"tasks_from", a.TasksFrom}, {"vars_from", a.VarsFrom}, {"defaults_from", a.DefaultsFrom}, {"handlers_from", a.HandlersFrom},
	} {
		if file[1] != "" {
			named.Set(file[0], file[1])
		}
	}
	return named
}

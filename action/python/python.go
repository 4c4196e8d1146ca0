// Package python runs Ansible's modules, from ansible-core, a collection or a
// folder of your own.
//
// The controller needs the module's files, and ansible-core's module_utils if the
// module imports them; they are read, never run. The target needs Python 3. One
// Python is kept for each host and become user, and each module runs in a fork of
// it. The variable ansible_python_interpreter chooses it. Binary, WANT_JSON and
// key=value modules need neither Python nor ansible-core.
package python

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/python/invoke"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// Module is an action that runs an Ansible module. Its result is the module's,
// with Via set to "python". It supports check mode if the module does, and async.
type Module struct {
	// Name is as in a playbook: "cron" or "community.general.ini_file".
	Name string `arg:"-"`
	// Args are the module's arguments. Members may be [action.Template] or
	// [action.Expr] values. A task's Args are laid over them.
	Args map[string]any `arg:"args,rest" eval:"bind"`
	// Library says where to look. Nil means the ansible-core on PATH, the
	// collections installed with it, and Ansible's default folders.
	Library *Library `arg:"-"`
}

// Library says where modules are. Each run reads their files once for each
// *Library, so share one between tasks, and do not change it meanwhile.
type Library struct {
	// AnsibleCore names ansible-core by its prefix, one of its programs or its package
	// folder. Empty means the one on PATH.
	AnsibleCore string
	// Modules and ModuleUtils list folders like a role's library and module_utils.
	// Collections lists folders that hold ansible_collections. All come before
	// ansible-core and the collections installed with it.
	Modules, ModuleUtils, Collections []string
	// FS, if not nil, holds those of the listed folders whose names are relative.
	FS fs.FS
	// Source is set by the playbook package, whose search for modules then stands
	// in for the fields above. Leave it as it is.
	Source fmt.Stringer
}

// loaded returns the playbook's search for modules, or nil.
func (l *Library) loaded() authored.Library {
	if l == nil {
		return nil
	}
	loaded, _ := l.Source.(authored.Library)
	return loaded
}

// Info implements [action.ActionPlugin].
func (m Module) Info() action.Info {
	if loaded := m.Library.loaded(); loaded != nil {
		return loaded.Info(m.Name)
	}
	return invoke.Info(cmp.Or(m.Name, "python"))
}

// BindArgs implements [action.Binder].
func (m Module) BindArgs(args map[string]any) (action.ActionPlugin, error) {
	all := make(map[string]any, len(m.Args)+len(args))
	maps.Copy(all, m.Args)
	maps.Copy(all, args)
	m.Args = all
	return m, nil
}

// Returns implements [action.Typed].
func (Module) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (m Module) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	args, err := authored.EvalArgs(scope.Of(req.Vars), m.Args) // Templates are left if it was not bound.
	if err != nil {
		return result.Outcome{}, err
	}
	if loaded := m.Library.loaded(); loaded != nil {
		return loaded.Run(ctx, req, m.Name, args)
	}
	return m.call(req, args).Run(ctx, req)
}

// Detach implements [action.Detacher]. The job has a Python of its own, and outlives the login.
func (m Module) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	args, err := authored.EvalArgs(scope.Of(req.Vars), m.Args)
	if err != nil {
		return nil, err
	}
	if loaded := m.Library.loaded(); loaded != nil {
		return loaded.Detach(ctx, req, m.Name, args)
	}
	return m.call(req, args).Detach(ctx, req)
}

func (m Module) call(req *action.Request, args map[string]any) invoke.Call {
	return invoke.Call{Library: m.Library.open(scope.Of(req.Vars)), Search: m.Library.search(), Name: m.Name, Args: args}
}

// open returns the files that the run of s has read through l.
func (l *Library) open(s *scope.Scope) *catalog.Library {
	opened := &catalog.Library{}
	if l != nil {
		opened.Tree.Mount, opened.Ansible = l.FS, l.AnsibleCore
	}
	if cache := s.Task().Cache; cache != nil {
		known, _ := cache.LoadOrStore(l, opened)
		return known.(*catalog.Library)
	}
	return opened
}

func (l *Library) search() catalog.Search {
	if l == nil {
		usual := func(name string) []string {
			return []string{files.ExpandHome("~/.ansible/" + name), "/usr/share/ansible/" + name}
		}
		return catalog.Search{ModuleTrees: usual("plugins/modules"), ModuleUtils: usual("plugins/module_utils"), CollectionDirs: usual("collections")}
	}
	return catalog.Search{Modules: l.abs(l.Modules), ModuleUtils: l.abs(l.ModuleUtils), CollectionDirs: l.abs(l.Collections)}
}

func (l *Library) abs(dirs []string) []string {
	full := make([]string, len(dirs))
	for i, dir := range dirs {
		if l.FS != nil && !files.IsAbs(files.ExpandHome(dir)) {
			dir = path.Join(files.MountPoint, dir)
		}
		full[i] = files.Tree{}.Abs(dir)
	}
	return full
}

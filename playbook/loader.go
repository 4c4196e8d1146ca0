// Package playbook loads Ansible's files (playbooks, roles, inventories, vaults
// and ansible.cfg) as the Go values that a drover.Runner runs.
//
// What is loaded can be mixed with plays, tasks and hosts written in Go, and
// playbooks can name a program's own actions, filters, lookups and strategies.
// Playbooks are code: their lookups can read files and run programs on the controller.
package playbook

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/playsource"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/finder"
	"github.com/drover/drover/playbook/internal/invfile"
	"github.com/drover/drover/strategy"
)

// Loader reads Ansible's files. The zero value reads the disk, knows the builtin
// actions, and looks at neither ansible.cfg nor the environment. Its methods are
// safe for concurrent use. What they return can serve any number of runs at
// once, and goes on using the Loader's maps and functions, which must not change.
type Loader struct {
	// FS, if not nil, holds the files that the methods are given the names of. In
	// playbook_dir and in messages they appear under /drover-fs. Other absolute
	// paths in a playbook still mean the disk.
	FS fs.FS
	// Config has the settings that ansible.cfg would give. See [ReadConfig].
	Config Config
	// Vault has the passwords for encrypted files and values.
	Vault []VaultKey
	// ExtraVars are seen by what is evaluated while loading, such as the name of
	// an imported file. Give the Runner the same ones.
	ExtraVars map[string]any

	// Actions, Filters, Tests, Lookups, Strategies and Connections add to the
	// builtin ones, by the names that playbooks use, and replace any of the same name.
	Actions     map[string]action.ActionPlugin
	Filters     map[string]Func
	Tests       map[string]Func
	Lookups     map[string]Lookup
	Strategies  map[string]strategy.Strategy
	Connections map[string]Connector

	// Warn, if not nil, is told of doubtful things in files. It may be called
	// concurrently, and during a run.
	Warn func(msg string)
}

// Func is a Jinja filter or test.
type Func = action.TemplateFunc

// Lookup is a lookup plugin.
type Lookup = action.Lookup

// Connector returns the Dialer for a host whose ansible_connection names it. It
// is called for every task; see connection.KeyedDialer for how logins are told apart.
type Connector func(host string, v action.Vars) (connection.Dialer, error)

// Load reads playbooks, with all that they import, and returns their plays in
// order. Run-time includes, vars_files and group_vars are read when a run needs
// them. A mistake in a file is an [*Error]. A name may be that of a collection's
// playbook. As with ansible-playbook, a run in which a host has failed or was
// unreachable does not go on to the next of the named playbooks.
func (l *Loader) Load(ctx context.Context, names ...string) ([]executor.Play, error) {
	return l.session().load(ctx, names)
}

func (s *session) load(ctx context.Context, names []string) ([]executor.Play, error) {
	if _, known := modulePolicies[s.Config.Modules]; !known {
		return nil, fmt.Errorf("the module policy must be auto, native or python, not %q", s.Config.Modules)
	}
	if err := s.finder.AddConfiguredPlugins(); err != nil {
		return nil, err
	}
	var plays []executor.Play
	all := newExpansion(s.maxEntries)
	for _, name := range names {
		loaded, err := s.playbook(ctx, s.locate(name), &importer{expansion: all})
		if err != nil {
			return nil, public(err)
		}
		loaded[0].Source.(*playsource.Play).OpensPlaybook = true
		plays = append(plays, loaded...)
	}
	return plays, nil
}

// session is a Loader made ready for use. It lives as long as what it loads.
type session struct {
	Loader
	tree    files.Tree
	keys    vault.Keyring
	yaml    *yaml.Loader
	env     *jinja.Env
	lookups plugins.Finder
	finder  *finder.Project
	extra   *value.Dict

	maxEntries int64 // of an expansion

	python value.Lazy // ansible_playbook_python
	survey *survey    // nil unless the files are being read for Loader.Needs

	written sync.Map // the plain strings of the author's files
	dirs    sync.Map // folder name to *varsDir
}

func (l *Loader) session() *session {
	s := &session{Loader: *l, tree: files.Tree{Mount: l.FS}, maxEntries: maxEntries}
	for _, key := range l.Vault {
		s.keys = append(s.keys, vault.Key(key))
	}
	s.yaml = &yaml.Loader{Keys: s.keys, Template: s.text, Warn: s.warn}
	s.lookups.Own = plugins.Lookups(l.Lookups)
	s.lookups.Builtin = s.findLookup
	s.env = s.newEnv()
	s.extra = authored.Vars(&scope.Task{}, l.ExtraVars)
	s.finder = s.newFinder()
	s.python = sync.OnceValue(s.finder.Python)
	return s
}

// text is the value of a string in one of the author's files.
func (s *session) text(src string, pos yaml.Pos) any {
	const longestCondition = 1000
	if jinja.HasTemplate(src) {
		return s.survey.template(jinja.NewTemplate(src, jinja.Pos(pos)))
	}
	if len(src) <= longestCondition {
		s.written.LoadOrStore(src, nil)
	}
	return src
}

func (s *session) wrote(text string) bool {
	_, ok := s.written.Load(text)
	return ok
}

func (s *session) warn(msg string) {
	if s.Warn != nil {
		s.Warn(msg)
	}
}

// abs returns the full path of a name that was given to the Loader.
func (s *session) abs(name string) string {
	if s.FS != nil && !files.IsAbs(name) {
		return path.Join(files.MountPoint, name)
	}
	return s.tree.Abs(name)
}

func (s *session) read(ctx context.Context) invfile.Options {
	return invfile.Options{Tree: s.tree, YAML: s.yaml, Ctx: ctx, Warn: s.warn}
}

func (s *session) parse(name string) (*yaml.Node, error) {
	data, err := s.tree.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return s.yaml.Parse(name, data)
}

// firstFile returns the first of dirs that holds the file name.
func (s *session) firstFile(name string, dirs ...string) (string, error) {
	candidates := []string{files.ExpandHome(name)}
	if !files.IsAbs(candidates[0]) {
		candidates = nil
		for _, dir := range dirs {
			if full := path.Join(dir, name); !slices.Contains(candidates, full) {
				candidates = append(candidates, full)
			}
		}
	}
	if i := slices.IndexFunc(candidates, s.tree.IsFile); i >= 0 {
		return path.Clean(candidates[i]), nil
	}
	return "", fmt.Errorf("Could not find or access '%s' on the controller (searched %v): %w", name, candidates, fs.ErrNotExist)
}

// oncePerRun returns what load gives for key, calling it once in the run that s belongs to.
func oncePerRun[T any](s *scope.Scope, key any, load func() (T, error)) (T, error) {
	cache := s.Task().Cache
	if cache == nil {
		return load()
	}
	get, known := cache.Load(key)
	if !known {
		get, _ = cache.LoadOrStore(key, sync.OnceValues(load))
	}
	v, err := get.(func() (T, error))()
	if err != nil {
		cache.Delete(key) // an earlier task may yet create the file
	}
	return v, public(err)
}

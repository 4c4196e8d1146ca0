package playbook

import (
	"context"
	"io/fs"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/playsource"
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
// Once in a run, it may also be called for a task that such a host delegates, or before a fact cache
// is used, to learn whether the host is one of drovertest's fakes. What that call returns is not dialled.
type Connector func(host string, v action.Vars) (connection.Dialer, error)

// Load reads playbooks, with all that they import, and returns their plays in
// order. Run-time includes, vars_files and group_vars are read when a run needs
// them. A mistake in a file is an [*Error]. A name may be that of a collection's
// playbook. As with ansible-playbook, a run in which a host has failed or was
// unreachable does not go on to the next of the named playbooks.
func (l *Loader) Load(ctx context.Context, names ...string) ([]executor.Play, error) {
	s := l.session()
	defer s.finder.Loaded()
	return s.load(ctx, names)
}

// prepare checks the configuration, and reads the plugin folders that it names.
func (s *session) prepare() error {
	if err := s.Config.check(); err != nil {
		return err
	}
	return s.finder.AddConfiguredPlugins()
}

func (s *session) load(ctx context.Context, names []string) ([]executor.Play, error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	ctx, end := withPython(ctx)
	defer end()
	var plays []executor.Play
	all := newExpansion(s.maxEntries)
	for _, name := range names {
		loaded, err := s.playbook(ctx, s.locate(name), &importer{expansion: all})
		if err != nil {
			return nil, public(err)
		}
		if s.survey != nil {
			continue
		}
		loaded[0].Source.(*playsource.Play).OpensPlaybook = true
		plays = append(plays, loaded...)
	}
	return plays, nil
}

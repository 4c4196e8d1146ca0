package playbook

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/finder"
	"github.com/drover/drover/playbook/internal/invfile"
)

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
	options setting.Values // of plugins, from all of Config

	maxEntries int64 // of an expansion

	forInventory bool // it reads inventories, and no playbook

	python value.Lazy // ansible_playbook_python
	survey *survey    // nil unless the files are being read for Loader.Needs

	written sync.Map // the plain strings of the author's files
	dirs    sync.Map // folder name to *varsDir
}

func (l *Loader) session() *session {
	s := &session{Loader: *l, tree: files.Tree{Mount: l.FS}, options: l.Config.pluginOptions(), maxEntries: maxEntries}
	for _, key := range l.Vault {
		s.keys = append(s.keys, l.Config.vaultKey(key))
	}
	s.yaml = &yaml.Loader{Keys: s.keys, Template: s.text, Warn: s.warn, RefuseDuplicates: l.Config.DuplicateKeys == "error"}
	if l.Config.DuplicateKeys == "ignore" {
		s.yaml.Warn = nil
	}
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
	// It may reach an assertion through a variable: see conditionList.
	if len(src) <= longestCondition {
		s.written.LoadOrStore(src, nil)
	}
	return src
}

// wrote reports whether text is a string in one of the author's files.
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
	return invfile.Options{Tree: s.tree, YAML: s.yaml, Ctx: ctx, Warn: s.warn, Merge: s.Config.mergesVars()}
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

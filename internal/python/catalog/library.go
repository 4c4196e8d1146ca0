// Package catalog finds Ansible modules on the controller, and the Python source
// that they import. It only reads files.
package catalog

import (
	"cmp"
	"fmt"
	"os/exec"
	"path"
	"strings"
	"sync"

	"github.com/drover/drover/internal/controller/files"
)

// Library reads each file once. It is safe for concurrent use, and does nothing until it is asked.
type Library struct {
	Tree files.Tree
	// Ansible names the installation of ansible-core. Empty means the one on PATH.
	Ansible string

	core     memo[struct{}, *Core]
	modules  memo[string, *Module]
	runtimes memo[string, *runtime]
	sources  memo[string, *Source]
}

// Search is where one task looks, before it looks in ansible-core.
type Search struct {
	Modules, ModuleUtils, ActionPlugins []string
	// ModuleTrees come after Modules, and are searched two folders deep.
	ModuleTrees []string
	// CollectionDirs hold, or are, folders named ansible_collections.
	CollectionDirs []string
	// Collections are tried for a short name, as with the collections keyword.
	Collections []string
	// ModulesOnly passes over action plugins, as when one of them runs the module of its own name.
	ModulesOnly bool
}

// Core returns the installation of ansible-core.
func (l *Library) Core() (*Core, error) {
	return l.core.get(struct{}{}, func() (*Core, error) { return findCore(l.Ansible) })
}

// Python returns the controller's interpreter: ansible-core's, or else the one on PATH.
func (l *Library) Python() string {
	if core, err := l.Core(); err == nil && core.Python != "" {
		return core.Python
	}
	found, _ := exec.LookPath("python3")
	return cmp.Or(found, "/usr/bin/python3")
}

// Collection returns the folder of a collection, given as "namespace.name". After
// s.CollectionDirs it looks among those that were installed with ansible-core.
func (l *Library) Collection(name string, s *Search) (string, error) {
	if dir := s.Collection(l.Tree, name); dir != "" {
		return dir, nil
	}
	core, err := l.Core()
	if err == nil {
		if dir := (&Search{CollectionDirs: core.sites}).Collection(l.Tree, name); dir != "" {
			return dir, nil
		}
	}
	missing := fmt.Errorf("the collection %s is not installed on the controller: install it there with 'ansible-galaxy collection install %[1]s'", name)
	if err != nil {
		missing = fmt.Errorf("%w; %w", missing, err)
	}
	return "", missing
}

// Collection returns the folder of a collection that is in s.CollectionDirs, or "".
func (s *Search) Collection(tree files.Tree, name string) string {
	for _, dir := range s.CollectionDirs {
		if path.Base(dir) != "ansible_collections" {
			dir = path.Join(dir, "ansible_collections")
		}
		if dir = path.Join(dir, strings.ReplaceAll(name, ".", "/")); tree.IsDir(dir) {
			return dir
		}
	}
	return ""
}

// A memo works each value out once. It forgets failures, since a later task may install what was missing.
type memo[K comparable, V any] struct{ known sync.Map }

func (m *memo[K, V]) get(key K, load func() (V, error)) (V, error) {
	get, ok := m.known.Load(key)
	if !ok {
		get, _ = m.known.LoadOrStore(key, sync.OnceValues(load))
	}
	v, err := get.(func() (V, error))()
	if err != nil {
		m.known.Delete(key)
	}
	return v, err
}

package playbook

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/internal/python/helper"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// This file runs the vars plugins that are written in Python.

// hostGroupVars is the vars plugin that drover has itself.
const hostGroupVars = "host_group_vars"

// enablesVars reports whether the settings name a vars plugin.
func (s *session) enablesVars(name string) bool {
	if s.Config.VarsPlugins == nil {
		return name == hostGroupVars
	}
	return slices.ContainsFunc(s.Config.VarsPlugins, func(enabled string) bool { return short(enabled) == name })
}

// varsPlugins lists those that may run, weakest first: the project's own, and then the others that the settings name.
func (s *session) varsPlugins() []string {
	own := s.finder.PluginNames(helper.Vars)
	names := slices.DeleteFunc(slices.Clone(own), func(name string) bool { return !s.enablesVars(name) && s.finder.MustBeEnabled(name) })
	for _, name := range s.Config.VarsPlugins {
		if name != "" && short(name) != hostGroupVars && !slices.Contains(own, short(name)) {
			names = append(names, name)
		}
	}
	return names
}

// runPlugins returns what the vars plugins of d's project have for a folder.
func (d *varsDir) runPlugins(c jinja.Context, from *varsDir, about authored.Entities) ([]*value.Dict, error) {
	s := d.session
	c.Env = s.env
	var layers []*value.Dict
	for _, name := range s.varsPlugins() {
		plugin, err := s.finder.Plugin(c.Ctx, helper.Vars, name, false)
		if err != nil {
			return nil, err
		}
		folder := helper.Folder{Path: from.path, OfInventory: from.ofInventory, Basedir: d.path, Entities: about}
		run := func() (*value.Dict, error) { return plugin.Variables(c, folder, s.enablesVars(short(name))) }
		if about.Host == "" && c.Cache != nil {
			// Many hosts have the same groups, and all get the same answer.
			run = shared(c, groupsKey{d, from, from.refreshes.Load(), name, strings.Join(about.Groups, "\n")}, run)
		}
		vars, err := run()
		if err != nil {
			return nil, fmt.Errorf("%v failed: %w", plugin, err)
		}
		layers = append(layers, vars)
	}
	return layers, nil
}

type groupsKey struct {
	project, from  *varsDir
	refreshes      int64
	plugin, groups string
}

// shared returns a function that calls run once in c's run for a key.
func shared(c jinja.Context, key groupsKey, run func() (*value.Dict, error)) func() (*value.Dict, error) {
	first, _ := c.Cache.LoadOrStore(key, sync.OnceValues(run))
	return first.(func() (*value.Dict, error))
}

// warnOfUnusedVarsPlugins tells of vars plugins that lie beside an inventory, where Ansible does not look for them.
func (s *session) warnOfUnusedVarsPlugins(dir string) {
	folder := path.Join(dir, "vars_plugins")
	configured := slices.ContainsFunc(s.Config.PluginPaths["vars"], func(other string) bool { return s.abs(other) == folder })
	if !configured && (s.Config.PlaybookDir == "" || s.abs(s.Config.PlaybookDir) != dir) && len(s.finder.PythonFiles(folder)) > 0 {
		s.warn(fmt.Sprintf("As in Ansible, the plugins in %s run only if that is beside the playbook, or is named in the setting vars_plugins.", folder))
	}
}

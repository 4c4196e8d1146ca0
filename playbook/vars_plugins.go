package playbook

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/helper"
)

// This file runs the vars plugins that are written in Python.

// hostGroupVars is the vars plugin that drover has itself.
const hostGroupVars = "host_group_vars"

// enabledVars lists the vars plugins that the settings name.
func (s *session) enabledVars() []string {
	if s.Config.VarsPlugins == nil {
		return defaultVarsPlugins
	}
	return s.Config.VarsPlugins
}

var defaultVarsPlugins = []string{hostGroupVars}

func (s *session) enablesVars(name string) bool {
	return slices.ContainsFunc(s.enabledVars(), func(enabled string) bool { return short(enabled) == short(name) })
}

// varsPlugins lists those that may run, weakest first: the project's own, and then the others that the settings name.
func (s *session) varsPlugins(ctx context.Context) []string {
	own := s.finder.PluginNames(ctx, helper.Vars)
	if len(own) == 0 {
		return s.enabledVars()
	}
	names := slices.DeleteFunc(own, func(name string) bool { return !s.enablesVars(name) && s.finder.MustBeEnabled(ctx, name) })
	for _, name := range s.enabledVars() {
		if !slices.Contains(names, strings.TrimPrefix(name, "ansible.legacy.")) {
			names = append(names, name)
		}
	}
	return names
}

// runPlugin returns what a vars plugin of d's project has for a folder, weakest first.
func (d *varsDir) runPlugin(c jinja.Context, name string, from *varsDir, about authored.Entities) ([]*value.Dict, error) {
	s := d.session
	plugin, err := s.finder.Plugin(c.Ctx, helper.Vars, name, short(name) == hostGroupVars)
	if err != nil {
		return nil, err
	}
	if plugin == nil {
		return from.readFiles(about)
	}
	c.Env = s.env
	folder := helper.Folder{Path: from.path, OfInventory: from.ofInventory, Basedir: d.path, Entities: about}
	run := func() (*value.Dict, error) { return plugin.Variables(c, folder, s.enablesVars(name)) }
	if about.Host == "" {
		// Many hosts have the same groups, and all get the same answer.
		key := groupsKey{d, from, about.Version, name, strings.Join(about.Groups, "\n")}
		first, _ := c.Cache.LoadOrStore(key, sync.OnceValues(run))
		run = first.(func() (*value.Dict, error))
	}
	vars, err := run()
	if err != nil {
		return nil, fmt.Errorf("%v failed: %w", plugin, err)
	}
	return []*value.Dict{vars}, nil
}

type groupsKey struct {
	project, from  *varsDir
	version        int
	plugin, groups string
}

// warnOfUnusedVarsPlugins tells of vars plugins that lie beside an inventory, where Ansible does not look for them.
func (s *session) warnOfUnusedVarsPlugins(dir string) {
	folder := path.Join(dir, "vars_plugins")
	configured := slices.ContainsFunc(s.Config.PluginPaths["vars"], func(other string) bool { return s.abs(other) == folder })
	if !configured && (s.Config.PlaybookDir == "" || s.abs(s.Config.PlaybookDir) != dir) && len(s.finder.PythonFiles(folder)) > 0 {
		s.warn(fmt.Sprintf("As in Ansible, the plugins in %s run only if that is beside the playbook, or is named in the setting vars_plugins.", folder))
	}
}

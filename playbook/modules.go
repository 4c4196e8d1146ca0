package playbook

import (
	"context"
	_ "embed" // for the redirected names
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

// ansibleModules names the modules of ansible.builtin, with those that older releases had.
const ansibleModules = `add_host apt apt_key apt_repository assemble assert async_status blockinfile command copy cron
deb822_repository debconf debug dnf dnf5 dpkg_selections expect fail fetch file find gather_facts get_url getent git
group group_by hostname include_vars iptables known_hosts lineinfile meta mount_facts package package_facts pause ping
pip raw reboot replace rpm_key script service service_facts set_fact set_stats setup shell slurp stat subversion systemd
systemd_service sysvinit tempfile template unarchive uri user validate_argument_spec wait_for wait_for_connection yum
yum_repository`

// redirectedModules names the modules that moved to collections and that
// Ansible still knows by their short names.
//
//go:embed redirected.txt
var redirectedModules string

func lists(words, name string) bool {
	for word := range strings.FieldsSeq(words) {
		if word == name {
			return true
		}
	}
	return false
}

// action returns the action that a task here means by name. It reports false if
// nothing, not even a module that drover lacks, explains the name.
func (p *place) action(name string) (action.ActionPlugin, bool) {
	if plugin, ok := p.nativeAction(name); ok {
		return plugin, true
	}
	if p.isModule(name) {
		return missingModule{name}, true
	}
	return nil, false
}

func (p *place) nativeAction(name string) (action.ActionPlugin, bool) {
	names := []string{name, short(name)}
	for _, collection := range p.collections {
		names = append(names, collection+"."+name)
	}
	for _, name := range names {
		if plugin, ok := p.actions[name]; ok {
			return plugin, true
		}
	}
	return nil, false
}

// isModule reports whether name could be a real Ansible module.
func (p *place) isModule(name string) bool {
	bare := short(name)
	switch {
	case lists(ansibleModules, bare), lists(redirectedModules, bare):
		return true
	case strings.HasPrefix(name, "ansible.builtin."):
		return false
	case strings.Count(bare, ".") >= 2:
		return true
	}
	return p.inLibrary(bare) || name == bare && slices.ContainsFunc(p.collections, func(c string) bool { return short(c+".") != "" })
}

func (p *place) inLibrary(name string) bool {
	for _, dir := range p.pluginDirs("library", p.Config.Library) {
		if p.holdsPlugin(dir, name) || p.holdsPlugin(path.Join(dir, "../action_plugins"), name) {
			return true
		}
	}
	return false
}

func (p *place) holdsPlugin(dir, name string) bool {
	entries, _ := p.tree.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			if p.holdsPlugin(path.Join(dir, entry.Name()), name) {
				return true
			}
		} else if strings.TrimSuffix(entry.Name(), path.Ext(entry.Name())) == name {
			return true
		}
	}
	return false
}

// pluginDirs lists where plugins of one kind may be: in the roles loaded so far,
// beside the playbook, and in configured.
func (p *place) pluginDirs(kind string, configured []string) []string {
	var dirs []string
	for _, root := range append(p.roleRoots(), p.dir) {
		dirs = append(dirs, path.Join(root, kind))
	}
	return append(dirs, configured...)
}

func (p *place) actionNames() []string {
	return slices.AppendSeq(strings.Fields(ansibleModules), maps.Keys(p.actions))
}

// missingModule is a real module that nothing here can run. Roles name modules
// for systems that they are not on, so it is an error only if its task runs.
type missingModule struct{ name string }

func (m missingModule) Info() action.Info { return action.Info{Name: m.name, Check: true} }

func (m missingModule) BindArgs(map[string]any) (action.ActionPlugin, error) { return m, nil }

func (m missingModule) Run(context.Context, *action.Request) (result.Outcome, error) {
	return result.Outcome{}, fmt.Errorf("drover has no action for the module '%s'", m.name)
}

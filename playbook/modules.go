package playbook

import (
	_ "embed" // for the redirected names
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/python/invoke"
	"github.com/drover/drover/internal/run/scope"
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
// nothing explains the name. Roles name modules for systems that they are not on,
// so whether a module is installed matters only when its task runs.
func (p *place) action(name string) (action.ActionPlugin, bool) {
	if own, ok := p.named(p.Actions, name); ok {
		return own, true
	}
	module := moduleAction{place: p, name: name}
	native, ok := p.nativeAction(name)
	switch {
	case !ok:
		return module, p.isModule(name) || p.survey != nil
	case !invoke.HasModule(native.Info().Name) && senderOptions[native.Info().Name] == "":
		return native, true
	case p.shadowed(name):
		return module, true
	case p.Config.Modules == NativeOnly:
		return native, true
	}
	return eitherAction{native: native, module: module}, true
}

func (p *place) nativeAction(name string) (action.ActionPlugin, bool) {
	return p.named(p.actions, name)
}

func (p *place) named(table map[string]action.ActionPlugin, name string) (action.ActionPlugin, bool) {
	names := []string{name, short(name)}
	for _, collection := range p.collections {
		names = append(names, collection+"."+name)
	}
	for _, name := range names {
		if plugin, ok := table[name]; ok {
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
	s := p.moduleSearch()
	return catalog.Plugins(p.tree, slices.Concat(s.ModuleDirs(p.tree), s.ActionPlugins)...)[bare] != "" ||
		name == bare && slices.ContainsFunc(p.collections, func(c string) bool { return short(c+".") != "" })
}

// shadowed reports whether the author has a module of their own under a builtin's name.
func (p *place) shadowed(name string) bool {
	if strings.HasPrefix(name, "ansible.builtin.") || senderOptions[short(name)] != "" {
		return false
	}
	dirs := append(p.pluginDirs("library", nil), p.configuredModules()...)
	for _, collection := range p.collections {
		if dir, _ := p.inCollection(collection+"."+name, "plugins/modules"); dir != "" && name == short(name) {
			dirs = append(dirs, path.Dir(dir))
		}
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		listed, ok := p.plugins.Load(dir)
		if !ok {
			listed, _ = p.plugins.LoadOrStore(dir, catalog.Plugins(p.tree, dir))
		}
		return listed.(map[string]string)[short(name)] != ""
	})
}

func (p *place) moduleSearch() catalog.Search {
	return catalog.Search{
		Modules: p.pluginDirs("library", nil), ModuleTrees: p.withConfigured(nil, p.Config.Library),
		ModuleUtils:   p.pluginDirs("module_utils", p.Config.ModuleUtils),
		ActionPlugins: p.pluginDirs("action_plugins", p.Config.PluginPaths["action"]), Collections: p.collections,
		CollectionDirs: p.collectionDirs(),
	}
}

// pluginDirs lists where plugins of one kind may be: beside the playbook, in the
// roles loaded so far, and in configured.
func (p *place) pluginDirs(kind string, configured []string) []string {
	var dirs []string
	for _, root := range slices.Concat([]string{p.dir}, p.playbookDirs.all(), p.roleRoots.all()) {
		dirs = append(dirs, path.Join(root, kind))
	}
	return p.withConfigured(slices.Compact(dirs), configured)
}

func (s *session) withConfigured(dirs, configured []string) []string {
	for _, dir := range configured {
		dirs = append(dirs, s.abs(dir))
	}
	return dirs
}

func (p *place) actionNames() []string {
	return slices.AppendSeq(strings.Fields(ansibleModules), maps.Keys(p.actions))
}

func (s *session) newLibrary() *catalog.Library {
	return &catalog.Library{Tree: s.tree, Ansible: s.Config.AnsibleCore}
}

type libraryKey struct{ session *session }

// library returns the modules of the run that v belongs to. The next run sees what has changed on disk.
func (s *session) library(v *scope.Scope) *catalog.Library {
	library, _ := oncePerRun(v, libraryKey{s}, func() (*catalog.Library, error) { return s.newLibrary(), nil })
	return library
}

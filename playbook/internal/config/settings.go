package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/setting"
)

// defaultInventory is read if nothing names another.
const defaultInventory = "/etc/ansible/hosts"

func (r *reader) readPaths() {
	r.RolesPath = r.searchPath(r.base("DEFAULT_ROLES_PATH"), "roles", "/etc/ansible/roles")
	r.CollectionsPath = r.searchPath(r.base("COLLECTIONS_PATHS"), "collections")
	r.Library = r.searchPath(r.base("DEFAULT_MODULE_PATH"), "plugins/modules")
	r.ModuleUtils = r.searchPath(r.base("DEFAULT_MODULE_UTILS_PATH"), "plugins/module_utils")
	r.PluginPaths = map[string][]string{}
	for kind, name := range map[string]string{
		"action":    "DEFAULT_ACTION_PLUGIN_PATH",
		"filter":    "DEFAULT_FILTER_PLUGIN_PATH",
		"inventory": "DEFAULT_INVENTORY_PLUGIN_PATH",
		"lookup":    "DEFAULT_LOOKUP_PLUGIN_PATH",
		"test":      "DEFAULT_TEST_PLUGIN_PATH",
		"vars":      "DEFAULT_VARS_PLUGIN_PATH",
	} {
		r.PluginPaths[kind] = r.searchPath(r.base(name), "plugins/"+kind)
	}
}

func (r *reader) readInventory() {
	r.Inventory = r.paths(r.base("DEFAULT_HOST_LIST"), ",")
	if r.Inventory == nil && exists(defaultInventory) {
		r.Inventory = []string{defaultInventory}
	}
	r.IgnoreExtensions = r.base("INVENTORY_IGNORE_EXTS").list(",")
	r.IgnorePatterns = r.base("INVENTORY_IGNORE_PATTERNS").list(",")
	r.InventoryPlugins = r.base("INVENTORY_ENABLED").list(",")
	r.VarsPlugins = r.base("VARIABLE_PLUGINS_ENABLED").list(",")
	r.RequireInventory = r.boolean(r.base("INVENTORY_UNPARSED_IS_FAILED"), false)
	r.RequireEveryInventory = r.boolean(r.base("INVENTORY_ANY_UNPARSED_IS_FAILED"), false)
	r.HostPatternMismatch = r.choice(r.base("HOST_PATTERN_MISMATCH"), "warning", "error", "ignore")
}

func (r *reader) readPasswords() {
	r.VaultPasswordFile = r.path(r.base("DEFAULT_VAULT_PASSWORD_FILE"))
	r.VaultIdentityList = r.base("DEFAULT_VAULT_IDENTITY_LIST").list(",")
	r.VaultIdentity = r.base("DEFAULT_VAULT_IDENTITY").text
	r.VaultIDMatch = r.boolean(r.base("DEFAULT_VAULT_ID_MATCH"), false)
	r.AskPassword = r.boolean(r.base("DEFAULT_ASK_PASS"), false)
	r.AskBecomePassword = r.boolean(r.base("DEFAULT_BECOME_ASK_PASS"), false)
	r.AskVaultPassword = r.boolean(r.base("DEFAULT_ASK_VAULT_PASS"), false)
	r.PasswordFile = r.path(r.base("CONNECTION_PASSWORD_FILE"))
	r.BecomePasswordFile = r.path(r.base("BECOME_PASSWORD_FILE"))
}

// readConnection takes from r.PluginOptions what can be said once for all plugins.
func (r *reader) readConnection() {
	r.Transport = r.base("DEFAULT_TRANSPORT").text
	r.RemoteUser = r.shared("remote_user", r.base("DEFAULT_REMOTE_USER")).text
	r.RemotePort = r.integer(r.shared("port", r.base("DEFAULT_REMOTE_PORT")), 1)
	r.PrivateKeyFile = r.shared("private_key_file", r.option("ssh", "private_key_file")).text
	r.HostKeyChecking = r.boolean(r.shared("host_key_checking", r.option("ssh", "host_key_checking")), true)
	r.Timeout = r.seconds(r.shared("timeout", r.option("ssh", "timeout")))
	r.SSHArgs = r.shared("ssh_args", r.option("ssh", "ssh_args")).text
	r.SSHCommonArgs = r.shared("ssh_common_args", r.option("ssh", "ssh_common_args")).text
	r.SSHExtraArgs = r.shared("ssh_extra_args", r.option("ssh", "ssh_extra_args")).text

	r.Become = r.boolean(r.base("DEFAULT_BECOME"), false)
	r.BecomeMethod = r.base("DEFAULT_BECOME_METHOD").text
	r.BecomeSameUser = r.boolean(r.base("BECOME_ALLOW_SAME_USER"), false)
	r.GeneralBecomeUser = r.base("DEFAULT_BECOME_USER").text
	r.BecomeUser = r.shared("become_user", r.base("DEFAULT_BECOME_USER")).text
	r.BecomeExe = r.shared("become_exe", r.base("DEFAULT_BECOME_EXE")).text
	r.BecomeFlags = r.shared("become_flags", r.base("DEFAULT_BECOME_FLAGS")).text
}

func (r *reader) readExecution() {
	r.Forks = r.integer(r.base("DEFAULT_FORKS"), 1)
	r.Verbosity = r.integer(r.base("DEFAULT_VERBOSITY"), 0)
	r.ForceHandlers = r.boolean(r.base("DEFAULT_FORCE_HANDLERS"), false)
	r.Gathering = r.choice(r.base("DEFAULT_GATHERING"), "implicit", "explicit", "smart")
	r.NoFactVariables = !r.boolean(r.base("INJECT_FACTS_AS_VARS"), true)
	r.AllowBrokenConditionals = r.boolean(r.base("ALLOW_BROKEN_CONDITIONALS"), false)
	r.DuplicateKeys = r.choice(r.base("DUPLICATE_YAML_DICT_KEY"), "warn", "error", "ignore")
	r.AnsibleManaged = r.base("DEFAULT_MANAGED_STR").text
	r.InterpreterPython = r.base("INTERPRETER_PYTHON").text
	r.Strategy = r.base("DEFAULT_STRATEGY").text
	r.AnyErrorsFatal = r.boolean(r.base("ANY_ERRORS_FATAL"), false)
	r.TaskTimeout = r.seconds(r.base("TASK_TIMEOUT"))
	r.NoLog = r.boolean(r.base("DEFAULT_NO_LOG"), false)
	r.NoTargetSyslog = r.boolean(r.base("DEFAULT_NO_TARGET_SYSLOG"), false)
	r.SyslogFacility = r.base("DEFAULT_SYSLOG_FACILITY").text
	r.Executable = r.base("DEFAULT_EXECUTABLE").text
	r.Tags = r.base("TAGS_RUN").list(",")
	r.SkipTags = r.base("TAGS_SKIP").list(",")
	r.Diff = r.boolean(r.base("DIFF_ALWAYS"), false)
	r.AllowMissingHandlers = !r.boolean(r.base("ERROR_ON_MISSING_HANDLER"), true)
	r.LogPath = r.path(r.base("DEFAULT_LOG_PATH"))
	r.AnsibleVersion = r.own("DROVER_ANSIBLE_VERSION", "drover.ansible_version").text
	r.Modules = r.choice(r.own("DROVER_MODULES", "drover.modules"), "auto", "native", "python")
	r.AnsibleCore = r.path(r.own("DROVER_ANSIBLE", "drover.ansible"))
}

func (r *reader) readVariables() {
	r.HashBehaviour = r.choice(r.base("DEFAULT_HASH_BEHAVIOUR"), "replace", "merge")
	r.PrivateRoleVars = r.boolean(r.base("DEFAULT_PRIVATE_ROLE_VARS"), false)
	r.PublicIncludes = !r.PrivateRoleVars && r.base("DEFAULT_PRIVATE_ROLE_VARS").text != ""
	extensions := r.base("DEFAULT_JINJA2_EXTENSIONS")
	for _, name := range extensions.list(",") {
		if setting.JinjaExtension(name) != "" {
			r.JinjaExtensions = append(r.JinjaExtensions, name)
		} else if name != "[]" { // which ansible-config init writes for none
			r.warn(extensions, "the extension %s is not supported, so its tags are errors", name)
		}
	}
}

func (r *reader) readFactCache() {
	plugin := r.base("CACHE_PLUGIN")
	if name := plugins.Short(plugin.text); name != "jsonfile" {
		if name != "" && name != "memory" {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s = %s is not supported and has no effect", plugin.origin, plugin.text))
		}
		return
	}
	r.CacheDir = r.path(r.base("CACHE_PLUGIN_CONNECTION"))
	if r.CacheDir == "" {
		r.warn(plugin, "jsonfile needs a folder in fact_caching_connection, so no facts are kept")
		return
	}
	r.CachePrefix = r.base("CACHE_PLUGIN_PREFIX").text
	timeout := r.base("CACHE_PLUGIN_TIMEOUT")
	r.CacheTimeout = r.seconds(timeout)
	if timeout.text != "" && r.CacheTimeout == 0 {
		r.CacheTimeout = -1
	}
}

// checkCallbacks warns of the callback plugins that are asked for. The default one is what a console does anyway.
func (r *reader) checkCallbacks() {
	for _, name := range []string{"DEFAULT_STDOUT_CALLBACK", "CALLBACKS_ENABLED"} {
		w := r.base(name)
		asked := slices.DeleteFunc(w.list(","), func(plugin string) bool { return plugins.Short(plugin) == "default" })
		if len(asked) > 0 {
			r.warn(w, "callback plugins do not run in drover, so there is no %s", strings.Join(asked, ", "))
		}
	}
}

// checkLacking refuses, or warns of, each setting that asks for what drover does not do.
// The options of other plugins are checked by the tasks that use those.
func (r *reader) checkLacking() {
	for _, s := range slices.Concat(setting.Base, setting.OfRun) {
		w := r.find(&s)
		if !s.Lacks(w.text) {
			continue
		}
		lacking := fmt.Sprintf("%s = %s is not supported", w.origin, w.text)
		if s.Class == setting.Warned {
			r.Warnings = append(r.Warnings, lacking+" and has no effect")
			continue
		}
		r.errs = append(r.errs, fmt.Errorf("%s, and tasks would run differently without it", lacking))
	}
}

package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/format/ini"
	"github.com/drover/drover/internal/format/kv"
)

func (r *reader) readPaths() {
	r.RolesPath = r.searchPath(r.find("ROLES_PATH", "defaults.roles_path"), "roles", "/etc/ansible/roles")
	r.CollectionsPath = r.searchPath(r.find("COLLECTIONS_PATH", "defaults.collections_path"), "collections")
	r.Library = r.searchPath(r.find("LIBRARY", "defaults.library"), "plugins/modules")
	r.ModuleUtils = r.searchPath(r.find("MODULE_UTILS", "defaults.module_utils"), "plugins/module_utils")
	r.Inventory = r.paths(r.find("INVENTORY", "defaults.inventory"), ",")
	r.IgnoreExtensions = r.find("INVENTORY_IGNORE", "inventory.ignore_extensions", "defaults.inventory_ignore_extensions").list(",")
	r.IgnorePatterns = r.find("INVENTORY_IGNORE_REGEX", "inventory.ignore_patterns", "defaults.inventory_ignore_patterns").list(",")
	r.PluginPaths = map[string][]string{}
	for _, kind := range []string{"action", "filter", "lookup", "test", "vars"} {
		name := kind + "_plugins"
		r.PluginPaths[kind] = r.searchPath(r.find(strings.ToUpper(name), "defaults."+name), "plugins/"+kind)
	}
	r.VaultPasswordFile = r.path(r.find("VAULT_PASSWORD_FILE", "defaults.vault_password_file"))
	r.VaultIdentityList = r.find("VAULT_IDENTITY_LIST", "defaults.vault_identity_list").list(",")
}

func (r *reader) readConnection() {
	r.RemoteUser = r.find("REMOTE_USER", "defaults.remote_user").text
	r.RemotePort = r.integer(r.find("REMOTE_PORT", "defaults.remote_port"), 1)
	r.PrivateKeyFile = r.path(r.find("PRIVATE_KEY_FILE", "defaults.private_key_file"))
	r.HostKeyChecking = r.boolean(r.find("SSH_HOST_KEY_CHECKING", "HOST_KEY_CHECKING",
		"ssh_connection.host_key_checking", "defaults.host_key_checking"), true)
	r.Timeout = r.seconds(r.find("SSH_TIMEOUT", "TIMEOUT", "ssh_connection.timeout", "defaults.timeout"))
	r.Transport = r.find("TRANSPORT", "defaults.transport").text
	r.SSHArgs = r.find("SSH_ARGS", "ssh_connection.ssh_args").text
	r.SSHCommonArgs = r.find("SSH_COMMON_ARGS", "ssh_connection.ssh_common_args").text
	r.SSHExtraArgs = r.find("SSH_EXTRA_ARGS", "ssh_connection.ssh_extra_args").text
	r.Become = r.boolean(r.find("BECOME", "privilege_escalation.become"), false)
	r.BecomeUser = r.find("BECOME_USER", "privilege_escalation.become_user").text
	r.BecomeMethod = r.find("BECOME_METHOD", "privilege_escalation.become_method").text
	r.BecomeExe = r.find("BECOME_EXE", "privilege_escalation.become_exe").text
	r.BecomeFlags = r.find("BECOME_FLAGS", "privilege_escalation.become_flags").text
}

func (r *reader) readExecution() {
	r.Forks = r.integer(r.find("FORKS", "defaults.forks"), 1)
	r.ForceHandlers = r.boolean(r.find("FORCE_HANDLERS", "defaults.force_handlers"), false)
	r.Gathering = r.choice(r.find("GATHERING", "defaults.gathering"), "implicit", "explicit", "smart")
	r.NoFactVariables = !r.boolean(r.find("INJECT_FACT_VARS", "defaults.inject_facts_as_vars"), true)
	r.AllowBrokenConditionals = r.boolean(r.find("ALLOW_BROKEN_CONDITIONALS", "defaults.allow_broken_conditionals"), false)
	r.AnsibleManaged = r.find("defaults.ansible_managed").text
	r.InterpreterPython = r.find("PYTHON_INTERPRETER", "defaults.interpreter_python").text
	r.Strategy = r.find("STRATEGY", "defaults.strategy").text
	r.AnyErrorsFatal = r.boolean(r.find("ANY_ERRORS_FATAL", "defaults.any_errors_fatal"), false)
	r.TaskTimeout = r.seconds(r.find("TASK_TIMEOUT", "defaults.task_timeout"))
	r.NoLog = r.boolean(r.find("NO_LOG", "defaults.no_log"), false)
	r.Executable = r.find("EXECUTABLE", "defaults.executable").text
	r.Tags, r.SkipTags = r.find("RUN_TAGS", "tags.run").list(","), r.find("SKIP_TAGS", "tags.skip").list(",")
	r.Diff = r.boolean(r.find("DIFF_ALWAYS", "diff.always"), false)
	r.Modules = r.choice(r.find("DROVER_MODULES", "drover.modules"), "auto", "native", "python")
	r.AnsibleCore = r.path(r.find("DROVER_ANSIBLE", "drover.ansible"))
}

// refused lists settings without which tasks would quietly get other variables, or run
// as another user or by another way: the variable, the option, and the value that drover behaves as, if there is one.
var refused = [][3]string{
	{"HASH_BEHAVIOUR", "defaults.hash_behaviour", "replace"},
	{"PRIVATE_ROLE_VARS", "defaults.private_role_vars", "false"},
	{"PLAYBOOK_VARS_ROOT", "defaults.playbook_vars_root", "top"},
	{"VARS_ENABLED", "defaults.vars_plugins_enabled", "host_group_vars"},
	{"PRECEDENCE", "defaults.precedence"},
	{"SUDO_CHDIR", "sudo_become_plugin.chdir"},
	{"BECOME_ALLOW_SAME_USER", "privilege_escalation.become_allow_same_user", "false"},
}

// unsupported lists, in the same form, the other settings that change results.
var unsupported = [][3]string{
	{"ERROR_ON_MISSING_HANDLER", "defaults.error_on_missing_handler", "true"},
	{"CACHE_PLUGIN", "defaults.fact_caching", "memory"},
	{"VAULT_ID_MATCH", "defaults.vault_id_match", "false"},
	{"JINJA2_EXTENSIONS", "defaults.jinja2_extensions"},
	{"BECOME_ASK_PASS", "privilege_escalation.become_ask_pass", "false"},
	{"BECOME_PASSWORD_FILE", "defaults.become_password_file"},
	{"CONNECTION_PASSWORD_FILE", "defaults.connection_password_file"},
	{"ASK_PASS", "defaults.ask_pass", "false"},
	{"ASK_VAULT_PASS", "defaults.ask_vault_pass", "false"},
	{"DUPLICATE_YAML_DICT_KEY", "defaults.duplicate_dict_key", "warn"},
	{"HOST_PATTERN_MISMATCH", "inventory.host_pattern_mismatch", "warning"},
	{"YAML_FILENAME_EXT", "defaults.yaml_valid_extensions"},
}

// refusedForMethods returns, in the form of refused, the settings of the become methods'
// own sections. One is harmless if it says what drover would use without it.
func (r *reader) refusedForMethods() (all [][3]string) {
	for _, m := range [][2]string{{"sudo", "-H -S -n"}, {"su", ""}, {"doas", ""}} {
		variable := strings.ToUpper(m[0])
		section := m[0] + "_become_plugin"
		all = append(all,
			[3]string{variable + "_USER", section + ".user", cmp.Or(r.BecomeUser, "root")},
			[3]string{variable + "_EXE", section + ".executable", cmp.Or(r.BecomeExe, m[0])},
			[3]string{variable + "_FLAGS", section + ".flags", cmp.Or(r.BecomeFlags, m[1])},
		)
	}
	return all
}

func (r *reader) checkUnsupported() {
	for _, u := range slices.Concat(refused, r.refusedForMethods()) {
		if s := r.find(u[0], u[1]); s.text != "" && normalize(s.text) != u[2] {
			r.errs = append(r.errs, fmt.Errorf("%s = %s is not supported, and tasks would run differently without it", s.origin, s.text))
		}
	}
	// drover has its own client in place of ssh, but not of a wrapper that may lead elsewhere.
	if s := r.find("SSH_EXECUTABLE", "ssh_connection.ssh_executable"); s.text != "" && filepath.Base(s.text) != "ssh" {
		r.errs = append(r.errs, fmt.Errorf("%s = %s is not supported: drover has its own SSH client", s.origin, s.text))
	}
	r.choice(r.find("TRANSFORM_INVALID_GROUP_CHARS", "defaults.force_valid_group_names"), "never", "ignore")
	for _, u := range unsupported {
		s := r.find(u[0], u[1])
		if s.text != "" && normalize(s.text) != u[2] {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s = %s is not supported and has no effect", s.origin, s.text))
		}
	}
}

// setting is a value as written. Its text is empty if it is absent.
type setting struct {
	text   string
	origin string // for messages
	base   string // the folder that relative paths start from
}

// find returns the first that is set of names, each a section.option or a
// variable's name after ANSIBLE_, or the whole name of one of drover's variables.
func (r *reader) find(names ...string) setting {
	for _, name := range names {
		s := setting{origin: "ANSIBLE_" + name, base: r.dir}
		if strings.HasPrefix(name, "DROVER_") {
			s.origin = name
		}
		if section, key, inFile := strings.Cut(name, "."); !inFile {
			s.text = r.getenv(s.origin)
		} else if options := r.file.Options(section); ini.Index(options, key) >= 0 {
			s = setting{kv.Unquote(options[ini.Index(options, key)].Value), r.File + ": " + key, filepath.Dir(r.File)}
		}
		if s.text != "" {
			return s
		}
	}
	return setting{}
}

func (s setting) list(separator string) (items []string) {
	for item := range strings.SplitSeq(s.text, separator) {
		if item = kv.Unquote(strings.TrimSpace(item)); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (r *reader) refuse(s setting, want string) {
	r.errs = append(r.errs, fmt.Errorf("%s must be %s, not %q", s.origin, want, s.text))
}

func (r *reader) path(s setting) string {
	if s.text == "" {
		return ""
	}
	return r.abs(s.base, strings.ReplaceAll(s.text, "{{CWD}}", r.dir))
}

func (r *reader) paths(s setting, separator string) []string {
	names := s.list(separator)
	for i, name := range names {
		names[i] = r.path(setting{text: name, base: s.base})
	}
	return names
}

func (r *reader) searchPath(s setting, folder string, more ...string) []string {
	if s.text != "" {
		return r.paths(s, string(os.PathListSeparator))
	}
	home := cmp.Or(r.path(r.find("HOME", "defaults.home")), r.abs(r.dir, "~/.ansible"))
	return append([]string{home + "/" + folder, "/usr/share/ansible/" + folder}, more...)
}

func (r *reader) integer(s setting, least int) int {
	n, err := strconv.Atoi(s.text)
	if s.text != "" && (err != nil || n < least) {
		r.refuse(s, fmt.Sprintf("an integer of at least %d", least))
	}
	return n
}

func (r *reader) seconds(s setting) time.Duration {
	return time.Duration(r.integer(s, 0)) * time.Second
}

func (r *reader) choice(s setting, choices ...string) string {
	if s.text != "" && !slices.Contains(choices, s.text) {
		r.refuse(s, "one of "+strings.Join(choices, ", "))
	}
	return s.text
}

func (r *reader) boolean(s setting, absent bool) bool {
	if s.text == "" {
		return absent
	}
	s.text = normalize(s.text)
	return r.choice(s, "true", "false") == "true"
}

// normalize gives every spelling of a boolean one form. A remark after it is
// dropped: Ansible would read "True # why" as false.
func normalize(text string) string {
	word, _, _ := strings.Cut(text, "#")
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "true", "yes", "on", "1", "y", "t":
		return "true"
	case "false", "no", "off", "0", "n", "f":
		return "false"
	}
	return text
}

package config

import (
	"strings"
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
	r.Tags = r.find("RUN_TAGS", "tags.run").list(",")
	r.SkipTags = r.find("SKIP_TAGS", "tags.skip").list(",")
	r.Diff = r.boolean(r.find("DIFF_ALWAYS", "diff.always"), false)
	r.Modules = r.choice(r.find("DROVER_MODULES", "drover.modules"), "auto", "native", "python")
	r.AnsibleCore = r.path(r.find("DROVER_ANSIBLE", "drover.ansible"))
}

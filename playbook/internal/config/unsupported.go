package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// fixed is a setting that drover lacks.
type fixed struct {
	variable, option string
	// behavesAs is the value that changes nothing, if there is one.
	behavesAs string
}

// differs returns the setting if it is given a value that drover does not behave as.
func (r *reader) differs(f fixed) (setting, bool) {
	s := r.find(f.variable, f.option)
	return s, s.text != "" && normalize(s.text) != f.behavesAs
}

// refused lists settings without which tasks would quietly get other variables, or run
// as another user or by another way.
var refused = []fixed{
	{"HASH_BEHAVIOUR", "defaults.hash_behaviour", "replace"},
	{"PRIVATE_ROLE_VARS", "defaults.private_role_vars", "false"},
	{"PLAYBOOK_VARS_ROOT", "defaults.playbook_vars_root", "top"},
	{"VARS_ENABLED", "defaults.vars_plugins_enabled", "host_group_vars"},
	{"PRECEDENCE", "defaults.precedence", ""},
	{"SUDO_CHDIR", "sudo_become_plugin.chdir", ""},
	{"BECOME_ALLOW_SAME_USER", "privilege_escalation.become_allow_same_user", "false"},
}

// unsupported lists the other settings that change results.
var unsupported = []fixed{
	{"ERROR_ON_MISSING_HANDLER", "defaults.error_on_missing_handler", "true"},
	{"CACHE_PLUGIN", "defaults.fact_caching", "memory"},
	{"VAULT_ID_MATCH", "defaults.vault_id_match", "false"},
	{"JINJA2_EXTENSIONS", "defaults.jinja2_extensions", ""},
	{"BECOME_ASK_PASS", "privilege_escalation.become_ask_pass", "false"},
	{"BECOME_PASSWORD_FILE", "defaults.become_password_file", ""},
	{"CONNECTION_PASSWORD_FILE", "defaults.connection_password_file", ""},
	{"ASK_PASS", "defaults.ask_pass", "false"},
	{"ASK_VAULT_PASS", "defaults.ask_vault_pass", "false"},
	{"DUPLICATE_YAML_DICT_KEY", "defaults.duplicate_dict_key", "warn"},
	{"HOST_PATTERN_MISMATCH", "inventory.host_pattern_mismatch", "warning"},
	{"YAML_FILENAME_EXT", "defaults.yaml_valid_extensions", ""},
}

// refusedForMethods returns the settings of the become methods'
// own sections. One is harmless if it says what drover would use without it.
func (r *reader) refusedForMethods() (all []fixed) {
	for _, method := range []struct{ name, flags string }{{"sudo", "-H -S -n"}, {"su", ""}, {"doas", ""}} {
		variable := strings.ToUpper(method.name)
		section := method.name + "_become_plugin"
		all = append(all,
			fixed{variable + "_USER", section + ".user", cmp.Or(r.BecomeUser, "root")},
			fixed{variable + "_EXE", section + ".executable", cmp.Or(r.BecomeExe, method.name)},
			fixed{variable + "_FLAGS", section + ".flags", cmp.Or(r.BecomeFlags, method.flags)},
		)
	}
	return all
}

func (r *reader) checkUnsupported() {
	for _, f := range slices.Concat(refused, r.refusedForMethods()) {
		if s, differs := r.differs(f); differs {
			r.errs = append(r.errs, fmt.Errorf("%s = %s is not supported, and tasks would run differently without it", s.origin, s.text))
		}
	}
	// drover has its own client in place of ssh, but not of a wrapper that may lead elsewhere.
	if s := r.find("SSH_EXECUTABLE", "ssh_connection.ssh_executable"); s.text != "" && filepath.Base(s.text) != "ssh" {
		r.errs = append(r.errs, fmt.Errorf("%s = %s is not supported: drover has its own SSH client", s.origin, s.text))
	}
	// The other choices would rename groups.
	r.choice(r.find("TRANSFORM_INVALID_GROUP_CHARS", "defaults.force_valid_group_names"), "never", "ignore")
	for _, f := range unsupported {
		if s, differs := r.differs(f); differs {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s = %s is not supported and has no effect", s.origin, s.text))
		}
	}
}

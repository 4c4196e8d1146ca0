package loose

// These tables were found by running ansible-core. Each has the names of options, by action.

const anyOther = "*"

// passedOver has the names that an action takes, and does nothing with.
var passedOver = map[string]string{
	"fetch":                  anyOther,
	"raw":                    anyOther,
	"setup":                  "parallel", // of gather_facts, which here has only one module to run
	"template":               "decrypt local_follow",
	"validate_argument_spec": anyOther,
}

// falseUnlessTrue has the switches for which any value will do.
var falseUnlessTrue = map[string]string{
	"assemble":  "remote_src",
	"copy":      "decrypt follow force",
	"fetch":     "fail_on_missing flat validate_checksum",
	"set_stats": "aggregate per_host",
	"template":  "follow force lstrip_blocks trim_blocks",
	"unarchive": "copy decrypt",
}

// neverNull has the options that have a default, and either choices or a type that is not text.
// A null for any other counts as not given.
var neverNull = map[string]string{
	"apt": `allow_change_held_packages allow_downgrade allow_unauthenticated auto_install_module_deps autoclean autoremove
		cache_valid_time clean fail_on_autoremove force force_apt_get lock_timeout only_upgrade purge state
		update_cache_retries update_cache_retry_max_delay upgrade`,
	"apt_repository": "install_python_apt state update_cache update_cache_retries update_cache_retry_max_delay validate_certs",
	"assemble":       "backup unsafe_writes",
	"assert":         "quiet",
	"authorized_key": "exclusive follow manage_dir state validate_certs",
	"blockinfile":    "append_newline backup create prepend_newline state unsafe_writes",
	"command":        "expand_argument_vars stdin_add_newline strip_empty_ends",
	"copy":           "unsafe_writes",
	"cron":           "backup disabled env state",
	"debug":          "verbosity",
	"file":           "follow force recurse unsafe_writes",
	"find":           "age_stamp checksum_algorithm exact_mode file_type follow get_checksum hidden patterns read_whole_file recurse use_regex",
	"get_url": `backup decompress force force_basic_auth timeout unredirected_headers unsafe_writes use_netrc use_proxy
		validate_certs`,
	"getent":          "fail_key",
	"group":           "force local non_unique state system",
	"ini_file":        "allow_no_value backup create exclusive follow ignore_spaces modify_inactive_option no_extra_spaces state unsafe_writes",
	"lineinfile":      "backrefs backup create firstmatch state unsafe_writes",
	"package_facts":   "manager strategy",
	"pause":           "echo",
	"replace":         "backup unsafe_writes",
	"set_fact":        "cacheable",
	"setup":           "filter gather_subset gather_timeout",
	"shell":           "stdin_add_newline strip_empty_ends",
	"stat":            "checksum_algorithm follow get_attributes get_checksum get_mime get_selinux_context",
	"sysctl":          "ignoreerrors reload state sysctl_set",
	"systemd_service": "daemon_reexec daemon_reload no_block scope",
	"tempfile":        "state",
	"template":        "unsafe_writes",
	"unarchive":       "exclude extra_opts include keep_newer list_files remote_src unsafe_writes validate_certs",
	"uri": `body_format decompress follow_redirects force force_basic_auth headers remote_src return_content status_code timeout
		unredirected_headers unsafe_writes use_netrc use_proxy validate_certs`,
	"user":     "append create_home force move_home non_unique remove ssh_key_bits state system update_password",
	"wait_for": "active_connection_states connect_timeout delay sleep state timeout",
}

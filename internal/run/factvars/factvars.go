// Package factvars files what hosts say about themselves, without letting them
// steer the run.
package factvars

import (
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/value"
)

const prefix = "ansible_"

// Merge returns a copy of known, a host's ansible_facts, with learned added, and
// those of the new facts that are also variables.
func Merge(known *value.Dict, learned map[string]any) (all, injected *value.Dict) {
	all = known.Clone()
	injected = value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(learned)) {
		v := value.Of(learned[name])
		// Ansible keeps the prefix on this one fact.
		if name == "ansible_local" {
			all.Set(name, v)
		} else {
			all.Set(strings.TrimPrefix(name, prefix), v)
		}
		if !Reserved(name) {
			injected.Set(name, v)
		}
	}
	return all, injected
}

// Reserved reports whether a variable of that name decides where or how tasks
// run, or describes the run, so that no fact may set it.
func Reserved(name string) bool {
	rest, prefixed := strings.CutPrefix(name, prefix)
	if !prefixed {
		return slices.Contains(magic, name)
	}
	if strings.HasPrefix(rest, "ssh_host_key_") && strings.Contains(rest, "_public") {
		return false
	}
	if slices.Contains(settings, rest) || strings.HasSuffix(rest, "_interpreter") {
		return true
	}
	// A network interface gives a fact such as ansible_docker_gwbridge.
	family, _, inFamily := strings.Cut(rest, "_")
	return inFamily && slices.Contains(families, family) && !strings.HasSuffix(rest, "bridge")
}

var magic = []string{
	"group_names", "groups", "hostvars", "inventory_dir", "inventory_file", "inventory_hostname",
	"inventory_hostname_short", "omit", "play_hosts", "playbook_dir", "role_name", "role_names", "role_path", "vars",
	"lookup", "query", "q", "range", "dict", "now", "undef", "namespace", "mitogen_kind",
}

var settings = []string{
	"become", "check_mode", "config_file", "connection", "diff_mode", "executable", "facts", "facts_modules", "forks", "host",
	"host_key_checking", "index_var", "interpreter_python_fallback", "inventory_sources", "limit", "loop", "loop_var", "managed", "network_os",
	"pass", "password", "pipelining", "port", "private_key", "private_key_file", "private_key_passphrase",
	"remote_addr", "remote_tmp", "remote_user", "rsync_path", "run_tags", "search_path", "skip_tags", "sshpass_prompt", "su", "sudo",
	"timeout", "user", "verbosity", "version",
}

var families = []string{
	"async", "become", "buildah", "chroot", "connection", "dependent", "doas", "docker", "failed", "incus", "jail", "kubectl",
	"local", "lookup", "lxc", "lxd", "machinectl", "nsenter", "paramiko", "parent", "play", "playbook", "podman", "psrp", "role",
	"scp", "setns", "sftp", "shell", "ssh", "su", "sudo", "winrm",
}

package finder

import (
	_ "embed" // for the redirected names
	"strings"
	"sync"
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

// isKnownModule reports whether Ansible knows a short name without being given any folder.
func isKnownModule(name string) bool { return knownModules()[name] }

var knownModules = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{}
	for name := range strings.FieldsSeq(ansibleModules + " " + redirectedModules) {
		known[name] = true
	}
	return known
})

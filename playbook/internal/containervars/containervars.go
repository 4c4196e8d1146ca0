// Package containervars reads the variables of Ansible's container connections.
package containervars

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/internal/format/kv"
)

// ansibleNames maps connection names, short and in full, to kinds.
var ansibleNames = map[string]container.Kind{
	"docker": container.Docker, "community.docker.docker": container.Docker, "community.general.docker": container.Docker,
	"podman": container.Podman, "containers.podman.podman": container.Podman,
	"buildah": container.Buildah, "containers.podman.buildah": container.Buildah,
	"kubectl": container.Kubectl, "kubernetes.core.kubectl": container.Kubectl, "community.kubernetes.kubectl": container.Kubectl,
	"lxc": container.LXC, "community.general.lxc": container.LXC,
	"lxd": container.LXD, "community.general.lxd": container.LXD,
	"incus": container.Incus, "community.general.incus": container.Incus,
	"jail": container.Jail, "community.general.jail": container.Jail,
	"chroot": container.Chroot, "community.general.chroot": container.Chroot,
	"machinectl": container.Machinectl, "setns": container.Setns, "nsenter": container.Setns, "community.docker.nsenter": container.Setns,
}

// Dialer returns the Dialer for an Ansible connection name, such as
// "community.docker.docker". It reports false if the name is not a container's.
// lookup gives the host's variables as text, inventory_hostname among them. The
// error names a variable that is set and cannot be honoured.
func Dialer(name string, lookup func(variable string) (string, bool)) (_ container.Dialer, ok bool, _ error) {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "ansible.builtin."), "ansible.legacy.")
	kind, ok := ansibleNames[name]
	if !ok {
		return container.Dialer{}, false, nil
	}
	m := &mapping{lookup: lookup, Dialer: container.Dialer{Kind: kind}}
	m.Name = m.own("host", "ansible_host", "inventory_hostname")
	switch kind {
	case container.Docker, container.Podman, container.Buildah:
		m.engine()
	case container.Kubectl:
		m.kubectl()
	case container.LXD, container.Incus:
		m.lxd()
	case container.Jail, container.Machinectl:
		m.User = m.own("user", "ansible_user")
	case container.Chroot:
		m.Exe = m.own("exe")
	case container.Setns:
		m.setns(name)
	}
	return m.Dialer, true, m.err
}

// A mapping fills in a Dialer from variables, and keeps the first error.
type mapping struct {
	container.Dialer
	lookup func(string) (string, bool)
	err    error
}

// first returns the first of the variables that is set.
func (m *mapping) first(variables ...string) string {
	for _, variable := range variables {
		if value, ok := m.lookup(variable); ok && value != "" {
			return value
		}
	}
	return ""
}

func (m *mapping) variable(option string) string { return "ansible_" + string(m.Kind) + "_" + option }

// own returns the connection's own variable for option, or else one of the others.
func (m *mapping) own(option string, others ...string) string {
	return cmp.Or(m.first(m.variable(option)), m.first(others...))
}

func (m *mapping) refuse(option, why string) {
	if m.own(option) != "" && m.err == nil {
		m.err = fmt.Errorf("%s is not supported: %s", m.variable(option), why)
	}
}

func (m *mapping) words(option string) []string {
	words, err := kv.Split(m.own(option))
	if err != nil && m.err == nil {
		m.err = fmt.Errorf("%s: %w", m.variable(option), err)
	}
	return words
}

// boolean returns option's value, or fallback if it is not set.
func (m *mapping) boolean(option string, fallback bool) bool {
	switch text := strings.ToLower(m.own(option)); text {
	case "":
		return fallback
	case "yes", "y", "on":
		return true
	case "no", "n", "off":
		return false
	default:
		value, err := strconv.ParseBool(text)
		if err != nil && m.err == nil {
			m.err = fmt.Errorf("%s must be true or false, not %q", m.variable(option), text)
		}
		return value
	}
}

// flag returns "--name=value", or nothing if value is empty.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{"--" + name + "=" + value}
}

func (m *mapping) engine() {
	m.User = m.own("user", "ansible_user")
	m.Exe = m.own("executable")
	m.Flags = m.words("extra_args")
	m.ExecFlags = flag("workdir", m.own("working_dir"))
	if m.Kind == container.Buildah {
		m.ExecFlags = flag("workingdir", m.own("working_dir"))
	}
	if m.Kind != container.Buildah && m.boolean("privileged", false) {
		m.ExecFlags = append(m.ExecFlags, "--privileged")
	}
	m.refuse("extra_env", "use the environment keyword")
}

func (m *mapping) kubectl() {
	// For kubectl, "host" is the API server.
	m.Name = m.own("pod", "ansible_host", "inventory_hostname")
	for _, f := range []struct{ name, value string }{
		{"kubeconfig", m.own("kubeconfig", "ansible_kubectl_config")},
		{"context", m.own("context")},
		{"namespace", m.own("namespace")},
		{"server", m.own("host", "ansible_kubectl_server")},
		{"username", m.own("username", "ansible_kubectl_user")},
		{"client-certificate", m.own("cert_file", "ansible_kubectl_client_cert")},
		{"client-key", m.own("key_file", "ansible_kubectl_client_key")},
		{"certificate-authority", m.own("ssl_ca_cert", "ansible_kubectl_ca_cert")},
	} {
		m.Flags = append(m.Flags, flag(f.name, f.value)...)
	}
	if !m.boolean("validate_certs", true) || !m.boolean("verify_ssl", true) {
		m.Flags = append(m.Flags, "--insecure-skip-tls-verify=true")
	}
	m.Flags = append(m.Flags, m.words("extra_args")...)
	m.ExecFlags = flag("container", m.own("container"))
	for _, secret := range []string{"token", "api_key", "password"} {
		m.refuse(secret, "it would show in kubectl's command line; put it in a kubeconfig file")
	}
	m.refuse("local_env_vars", "set them in the environment of this program")
}

func (m *mapping) lxd() {
	instance, _, _ := strings.Cut(m.Name, ".") // An instance's name has no dots; a host's may.
	m.Name = cmp.Or(m.own("remote"), "local") + ":" + instance
	m.Flags = flag("project", m.own("project"))
	m.User = m.first("ansible_user")
}

// setns serves community.docker.nsenter, which enters process 1 unless told
// otherwise, and Mitogen's setns, which names a container and its tool.
func (m *mapping) setns(name string) {
	if name != "setns" {
		m.Name = cmp.Or(m.first("ansible_nsenter_pid"), "1")
		return
	}
	m.LeaderOf = container.Kind(m.first("mitogen_kind"))
	m.User = m.first("ansible_user")
}

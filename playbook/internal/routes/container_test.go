package routes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/playbook/internal/routes"
)

func TestContainers(t *testing.T) {
	for _, tt := range []struct {
		kind string
		vars []any
		want container.Dialer
	}{
		{"docker", nil, container.Dialer{Kind: container.Docker, Name: "web"}},
		{
			"community.docker.docker", []any{"ansible_host", "c", "ansible_user", "u", "ansible_docker_extra_args", "-H 'a b'", "ansible_docker_privileged", true},
			container.Dialer{Kind: container.Docker, Name: "c", User: "u", Flags: []string{"-H", "a b"}, ExecFlags: []string{"--privileged"}},
		},
		{
			"containers.podman.podman", []any{"ansible_host", "c", "ansible_podman_host", "d", "ansible_podman_executable", "/p"},
			container.Dialer{Kind: container.Podman, Name: "d", Exe: "/p"},
		},
		{"docker", []any{"ansible_ssh_user", "u"}, container.Dialer{Kind: container.Docker, Name: "web", User: "u"}},
		{"docker", []any{"ansible_ssh_user", "weaker", "ansible_user", "u"}, container.Dialer{Kind: container.Docker, Name: "web", User: "u"}},
		{"podman", []any{"ansible_ssh_user", "u"}, container.Dialer{Kind: container.Podman, Name: "web"}},
		{"buildah", []any{"ansible_user", "u"}, container.Dialer{Kind: container.Buildah, Name: "web", User: "u"}},
		{"community.general.lxc", []any{"ansible_lxc_host", "c"}, container.Dialer{Kind: container.LXC, Name: "c"}},
		{
			"lxd", []any{"ansible_host", "c.example.com", "ansible_lxd_project", "p", "ansible_user", "u"},
			container.Dialer{Kind: container.LXD, Name: "local:c", User: "u", Flags: []string{"--project=p"}},
		},
		{"incus", []any{"ansible_incus_remote", "r"}, container.Dialer{Kind: container.Incus, Name: "r:web", Flags: []string{"--project=default"}}},
		{"jail", []any{"ansible_jail_user", "u"}, container.Dialer{Kind: container.Jail, Name: "web", User: "u"}},
		{
			"chroot", []any{"ansible_host", "/srv/root", "ansible_chroot_exe", "/sbin/chroot"},
			container.Dialer{Kind: container.Chroot, Name: "/srv/root", Exe: "/sbin/chroot"},
		},
		{"community.docker.nsenter", nil, container.Dialer{Kind: container.Setns, Name: "1"}},
		{"setns", []any{"mitogen_kind", "podman"}, container.Dialer{Kind: container.Setns, Name: "web", LeaderOf: container.Podman}},
	} {
		router := &routes.Router{Defaults: routes.Defaults{Connection: tt.kind}}
		dialer, err := router.Dialer(routeTo(t, nil, tt.vars...))
		require.NoError(t, err)
		assert.Equal(t, tt.want, dialer, tt.kind)
	}
}

func TestOptionsThatAContainerCannotHonourAreNamed(t *testing.T) {
	for _, tt := range []struct {
		kind, variable string
		value          any
	}{
		{"kubectl", "ansible_kubectl_local_env_vars", []any{"hunter2"}},
		{"docker", "ansible_docker_privileged", "very"},
		{"podman", "ansible_podman_privilege_escalation", "doas"},
		{"buildah", "ansible_buildah_auto_commit", true},
		{"lxd", "lxd_become_method", "sudo -u"},
		{"docker", "ansible_shell_type", "powershell"},
		{"ssh", "ansible_shell_type", "ansible.builtin.cmd"},
	} {
		router := &routes.Router{Defaults: routes.Defaults{Connection: tt.kind}}
		_, err := router.Dialer(routeTo(t, nil, tt.variable, tt.value))
		require.ErrorContains(t, err, tt.variable)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestPodmansEscalationChangesTheLogin(t *testing.T) {
	router := &routes.Router{Defaults: routes.Defaults{Connection: "podman"}}
	for method, want := range map[string]string{"auto": "app", "none": "app", "sudo": "root", "su": "root"} {
		dialer, err := router.Dialer(routeTo(t, nil, "ansible_user", "app", "ansible_podman_privilege_escalation", method))
		require.NoError(t, err)
		assert.Equal(t, want, router.Login(dialer), method)
	}
}

func TestTheRemoteUserKeywordAdjustsTheProgramsDialer(t *testing.T) {
	for _, tt := range []struct {
		given connection.Dialer
		want  string
	}{
		{container.Dialer{Kind: container.Docker, Name: "c", User: "own"}, "app"},
		{&container.Dialer{Kind: container.Podman, Name: "c"}, "app"},
		{&ssh.Dialer{Host: "h", User: "own"}, "app"},
		// As in Ansible, kubectl has no such option.
		{container.Dialer{Kind: container.Kubectl, Name: "c", User: "own"}, "own"},
	} {
		route := routeTo(t, authored.Keywords{authored.RemoteUser: {"app"}})
		route.Given = tt.given
		router := new(routes.Router)
		dialer, err := router.Dialer(route)
		require.NoError(t, err)
		assert.Equal(t, tt.want, router.Login(dialer), tt.given)
	}
}

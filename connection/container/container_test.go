package container_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/internal/containervars"
)

func variables(pairs string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		for pair := range strings.SplitSeq(pairs+";inventory_hostname=box", ";") {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value, true
			}
		}
		return "", false
	}
}

func TestCommandLines(t *testing.T) {
	for _, tt := range []struct{ name, vars, want string }{
		{"docker", "", "docker|exec|-i|box"},
		{"community.docker.docker", "ansible_host=c;ansible_user=u;ansible_docker_extra_args=-H 'a b';ansible_docker_privileged=True", "docker|-H|a b|exec|-i|--user|u|--privileged|c"},
		{"containers.podman.podman", "ansible_host=c;ansible_podman_host=d;ansible_podman_executable=/p", "/p|exec|-i|d"},
		{"buildah", "ansible_user=u", "buildah|run|--user|u|--|box"},
		{"kubernetes.core.kubectl", "ansible_kubectl_pod=p;ansible_kubectl_namespace=n;ansible_kubectl_container=c;ansible_kubectl_host=s;ansible_kubectl_verify_ssl=no",
			"kubectl|--namespace=n|--server=s|--insecure-skip-tls-verify=true|exec|-i|--container=c|p|--"},
		{"community.general.lxc", "ansible_lxc_host=c", "lxc-attach|--clear-env|-n|c|--"},
		{"lxd", "ansible_host=c.example.com;ansible_lxd_project=p", "lxc|--project=p|exec|--mode=non-interactive|local:c|--"},
		{"incus", "ansible_incus_remote=r", "incus|exec|--mode=non-interactive|r:box|--"},
		{"jail", "ansible_jail_user=u", "jexec|-U|u|box"},
		{"chroot", "ansible_host=/srv/root;ansible_chroot_exe=/sbin/chroot", "/sbin/chroot|/srv/root"},
		{"community.docker.nsenter", "", "nsenter|--all|--root|--wd|--target|1|--"},
	} {
		d, ok, err := containervars.Dialer(tt.name, variables(tt.vars))
		require.NoError(t, err)
		require.True(t, ok, tt.name)
		argv, _, err := container.Prefix(d)
		require.NoError(t, err)
		assert.Equal(t, tt.want, strings.Join(argv, "|"))
	}
}

func TestBadSettings(t *testing.T) {
	_, ok, err := containervars.Dialer("ssh", variables(""))
	assert.False(t, ok)
	assert.NoError(t, err)
	_, _, err = containervars.Dialer("kubectl", variables("ansible_kubectl_token=hunter2"))
	assert.ErrorContains(t, err, "ansible_kubectl_token is not supported")
	_, _, err = containervars.Dialer("docker", variables("ansible_docker_privileged=very"))
	assert.ErrorContains(t, err, "must be true or false")

	for want, d := range map[string]container.Dialer{
		"unknown kind":     {Name: "c"},
		"has no name":      {Kind: container.Docker},
		"taken for a flag": {Kind: container.Docker, Name: "--privileged"},
		"cannot find":      {Kind: container.Setns, Name: "c", LeaderOf: container.Jail},
		"/no/docker":       {Kind: container.Docker, Name: "c", Exe: "/no/docker"},
	} {
		_, err := d.Dial(t.Context())
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, connection.ErrUnreachable)
	}
}

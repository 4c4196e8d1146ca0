package container

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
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
		d, ok, err := FromAnsible(tt.name, variables(tt.vars))
		require.NoError(t, err)
		require.True(t, ok, tt.name)
		argv, _, err := d.prefix()
		require.NoError(t, err)
		assert.Equal(t, tt.want, strings.Join(argv, "|"))
	}
}

func TestBadSettings(t *testing.T) {
	_, ok, err := FromAnsible("ssh", variables(""))
	assert.False(t, ok)
	assert.NoError(t, err)
	_, _, err = FromAnsible("kubectl", variables("ansible_kubectl_token=hunter2"))
	assert.ErrorContains(t, err, "ansible_kubectl_token is not supported")
	_, _, err = FromAnsible("docker", variables("ansible_docker_privileged=very"))
	assert.ErrorContains(t, err, "must be true or false")

	for want, d := range map[string]Dialer{
		"unknown kind":     {Name: "c"},
		"has no name":      {Kind: Docker},
		"taken for a flag": {Kind: Docker, Name: "--privileged"},
		"cannot find":      {Kind: Setns, Name: "c", LeaderOf: Jail},
		"/no/docker":       {Kind: Docker, Name: "c", Exe: "/no/docker"},
	} {
		_, err := d.Dial(t.Context())
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, connection.ErrUnreachable)
	}
}

package containervars_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/playbook/internal/containervars"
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

func TestDialers(t *testing.T) {
	for _, tt := range []struct {
		name, vars string
		want       container.Dialer
	}{
		{"docker", "",
			container.Dialer{Kind: container.Docker, Name: "box"}},
		{"community.docker.docker", "ansible_host=c;ansible_user=u;ansible_docker_extra_args=-H 'a b';ansible_docker_privileged=True",
			container.Dialer{Kind: container.Docker, Name: "c", User: "u", Flags: []string{"-H", "a b"}, ExecFlags: []string{"--privileged"}}},
		{"containers.podman.podman", "ansible_host=c;ansible_podman_host=d;ansible_podman_executable=/p",
			container.Dialer{Kind: container.Podman, Name: "d", Exe: "/p"}},
		{"buildah", "ansible_user=u",
			container.Dialer{Kind: container.Buildah, Name: "box", User: "u"}},
		{"kubernetes.core.kubectl", "ansible_kubectl_pod=p;ansible_kubectl_namespace=n;ansible_kubectl_container=c;ansible_kubectl_host=s;ansible_kubectl_verify_ssl=no",
			container.Dialer{Kind: container.Kubectl, Name: "p", Flags: []string{"--namespace=n", "--server=s", "--insecure-skip-tls-verify=true"}, ExecFlags: []string{"--container=c"}}},
		{"community.general.lxc", "ansible_lxc_host=c",
			container.Dialer{Kind: container.LXC, Name: "c"}},
		{"lxd", "ansible_host=c.example.com;ansible_lxd_project=p",
			container.Dialer{Kind: container.LXD, Name: "local:c", Flags: []string{"--project=p"}}},
		{"incus", "ansible_incus_remote=r",
			container.Dialer{Kind: container.Incus, Name: "r:box"}},
		{"jail", "ansible_jail_user=u",
			container.Dialer{Kind: container.Jail, Name: "box", User: "u"}},
		{"chroot", "ansible_host=/srv/root;ansible_chroot_exe=/sbin/chroot",
			container.Dialer{Kind: container.Chroot, Name: "/srv/root", Exe: "/sbin/chroot"}},
		{"community.docker.nsenter", "",
			container.Dialer{Kind: container.Setns, Name: "1"}},
	} {
		d, ok, err := containervars.Dialer(tt.name, variables(tt.vars))
		require.NoError(t, err)
		require.True(t, ok, tt.name)
		assert.Equal(t, tt.want, d)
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
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/dev/testenv"
)

// whoAndWhere is a playbook that prints its task's user, folder and $EXTRA.
const whoAndWhere = `- hosts: all
  gather_facts: false
  tasks:
    - {shell: 'echo "$(id -un) in $(pwd) with ${EXTRA:-nothing}"', register: seen}
    - {debug: {var: seen.stdout}}
`

// isolated runs the command on a server that has its own mounts and processes, so that containers
// end with it. $ROOT in script is a BusyBox root, and "$@" the command. It returns the output.
func isolated(t *testing.T, config, script string) string {
	server := testenv.SSHD(t, testenv.Options{
		Users: []testenv.User{{Name: "app"}},
		Setup: `printf 'Defaults !fqdn\nroot ALL=(ALL) ALL\n' >/etc/sudoers
echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts; mount -t tmpfs tmpfs /var/lib; mount -t tmpfs tmpfs /dev/shm`,
	})
	root := filepath.Join(server.Dir, "root")
	require.NoError(t, testenv.BusyBoxRoot(root))
	conn, err := server.Dialer().Dial(t.Context())
	require.NoError(t, err)
	defer conn.Close()

	cmd := prepare(t, whoAndWhere)
	configure(t, cmd, config)
	var out strings.Builder
	exit, err := conn.Exec(t.Context(), &connection.Cmd{
		Argv: slices.Concat(
			[]string{"env", "-C", cmd.Dir, "ROOT=" + root}, cmd.Env,
			[]string{"/bin/sh", "-ec", "exec 2>&1; mknod -m 666 $ROOT/dev/null c 1 3; " + script, "sh"}, cmd.Args, []string{"-i", "box,"},
		),
		Stdout: &out,
	})
	require.NoError(t, err)
	require.Zero(t, exit.Code, out.String())
	return out.String()
}

// controlGroup returns the name of a control group, which is removed after t if a tool has made it.
func controlGroup(t *testing.T) string {
	name := fmt.Sprint("drover_test_", os.Getpid())
	t.Cleanup(func() {
		for _, pattern := range []string{name + "/conmon", name, "*/" + name + "/conmon", "*/" + name} {
			dirs, _ := filepath.Glob("/sys/fs/cgroup/" + pattern)
			for _, dir := range dirs {
				os.Remove(dir)
			}
		}
	})
	return name
}

func TestRealSudoTakesItsSection(t *testing.T) {
	out := isolated(t, "[sudo_become_plugin]\nuser = app\nchdir = /usr\n", `"$@" -c local -b`)
	assert.Contains(t, out, "app in /usr with nothing")
}

func TestRealPodmanTakesItsOptions(t *testing.T) {
	const flags = "--runtime runc --cgroup-manager cgroupfs --storage-driver vfs --events-backend none"
	out := isolated(t, "[defaults]\nremote_user = root\npodman_extra_args = "+flags, `
trap 'podman `+flags+` rm -f -t 0 box' EXIT
podman `+flags+` run -d --name box --network none --cgroup-parent /`+controlGroup(t)+` --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 \
	--rootfs $ROOT /bin/sh -c 'sleep 600 & wait'
"$@" -c podman -u guest -e '{"ansible_podman_working_directory": "/etc", "ansible_podman_extra_env": {"EXTRA": "a b"}}'`)
	assert.Contains(t, out, "guest in /etc with a b")
}

func TestRealPodmanEscalatesInside(t *testing.T) {
	const flags = "--runtime runc --cgroup-manager cgroupfs --storage-driver vfs --events-backend none"
	// The container has the server's programs and accounts, since BusyBox has no sudo.
	out := isolated(t, "[defaults]\npodman_extra_args = "+flags, `
echo 'app ALL=(ALL) NOPASSWD: ALL' >>/etc/sudoers
mkdir full; for dir in bin lib lib64 sbin; do ln -s usr/$dir full/$dir; done; cp -a /etc full/etc
trap 'podman `+flags+` rm -f -t 0 box' EXIT
podman `+flags+` run -d --name box --network none --cgroup-parent /`+controlGroup(t)+` --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 \
	-v /usr:/usr:ro --rootfs $PWD/full /bin/sh -c 'sleep 600 & wait'
"$@" -c podman -u app -e ansible_podman_privilege_escalation=sudo
"$@" -c podman -u app -e ansible_podman_privilege_escalation=sudo -b --become-user app`)
	assert.Regexp(t, `(?s)root in / with.*app in / with`, out)
}

func TestRealBuildahTakesItsOptions(t *testing.T) {
	out := isolated(t, "[defaults]\nremote_user = guest\nbuildah_extra_args = --storage-driver vfs\n", `
buildah --storage-driver vfs from --name box scratch
cp -a $ROOT/. "$(buildah --storage-driver vfs mount box)"
BUILDAH_ISOLATION=chroot ANSIBLE_BUILDAH_WORKING_DIRECTORY=/etc "$@" -c buildah -e '{"ansible_buildah_extra_env": {"EXTRA": 1}}'`)
	assert.Contains(t, out, "guest in /etc with 1")
}

func TestRealSSHIsRunThroughAWrapperAndRetried(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{
		Config: []string{"KexAlgorithms sntrup761x25519-sha512@openssh.com"},
		Setup: `cat >wrapper <<END
#!/bin/sh
mkdir $DIR/booted 2>/dev/null && { echo still booting >&2; exit 255; }
ssh -F none -o UserKnownHostsFile=$DIR/known_hosts "\$@"
END
chmod +x wrapper`,
	})
	play := func(config string) string {
		cmd := prepare(t, whoAndWhere, "-i", server.Addr()+",", "--private-key", server.KeyFile, "--ssh-common-args", "-F none")
		configure(t, cmd, "[ssh_connection]\n"+config)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	assert.Contains(t, play(""), "or ansible_ssh_executable")
	assert.Contains(t, play("retries = 1\nssh_executable = "+server.Dir+"/wrapper\n"), "root in "+server.Home)
	assert.Equal(t, 1, server.Logins())
}

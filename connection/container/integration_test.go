package container_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func run(t *testing.T, c connection.Connection, script string) string {
	t.Helper()
	var out strings.Builder
	exit, err := c.Exec(t.Context(), &connection.Cmd{Argv: []string{"/bin/sh", "-ec", "exec 2>&1; " + script}, Stdout: &out})
	require.NoError(t, err)
	require.Zero(t, exit.Code, out.String())
	return strings.TrimSpace(out.String())
}

// A node is an SSH server with its own mounts and processes, so that containers
// started on it end with it. $ROOT in its scripts is a BusyBox root.
type node struct {
	*testenv.Server
	root string
	conn connection.Connection
}

func newNode(t *testing.T) *node {
	t.Parallel()
	n := &node{Server: testenv.SSHD(t, testenv.Options{
		Users: []testenv.User{{Name: "ops", Password: "right"}},
		Setup: `printf 'Defaults !fqdn, secure_path=/usr/sbin:/usr/bin:/bin\nops ALL=(ALL) ALL\n' >/etc/sudoers
echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts; mount -t tmpfs tmpfs /var/lib; mount -t tmpfs tmpfs /dev/shm`,
	})}
	n.root = n.Dir + "/root"
	require.NoError(t, testenv.BusyBoxRoot(n.root))
	var err error
	n.conn, err = n.Dialer().Dial(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { n.conn.Close() })
	n.run(t, `echo inside >$ROOT/etc/place; mknod -m 666 $ROOT/dev/null c 1 3`)
	return n
}

func (n *node) run(t *testing.T, script string) string {
	t.Helper()
	return run(t, n.conn, "ROOT="+n.root+"; "+script)
}

// enters checks that d leads into the BusyBox root, as root and as another user.
func (n *node) enters(t *testing.T, d container.Dialer) container.Dialer {
	t.Helper()
	d.Via = n.Dialer()
	for _, user := range []string{"root", "guest"} {
		d := d
		d.User = strings.TrimPrefix(user, "root")
		c, err := d.Dial(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "inside\n"+user, run(t, c, "cat /etc/place; id -un"))
		require.NoError(t, c.Close())
	}
	return d
}

// tidyCgroups removes, after t, the control groups that a tool makes and leaves empty.
func tidyCgroups(t *testing.T, name string) {
	find := func() []string {
		unified, _ := filepath.Glob("/sys/fs/cgroup/" + name)
		split, _ := filepath.Glob("/sys/fs/cgroup/*/" + name)
		return append(unified, split...)
	}
	before := find()
	t.Cleanup(func() {
		for _, dir := range find() {
			if !slices.Contains(before, dir) {
				os.Remove(dir + "/conmon")
				os.Remove(dir)
			}
		}
	})
}

func TestChroot(t *testing.T) {
	n := newNode(t)
	d := n.enters(t, container.Dialer{Kind: container.Chroot, Name: n.root})
	drovertest.TestDialer(t, d)

	d.Via = nil
	c, err := d.Dial(t.Context())
	require.NoError(t, err)
	defer c.Close()
	assert.Equal(t, "inside", run(t, c, "cat /etc/place"))
}

func TestSetns(t *testing.T) {
	n := newNode(t)
	pid := n.run(t, `unshare --mount --pid --uts --fork --root=$ROOT --mount-proc /bin/sh -c ': >/tmp/up; sleep 600 & wait' >/dev/null 2>&1 &
until [ -e $ROOT/tmp/up ]; do sleep 0.05; done; cat /proc/$!/task/$!/children`)
	drovertest.TestDialer(t, n.enters(t, container.Dialer{Kind: container.Setns, Name: pid}))
}

func TestPodman(t *testing.T) {
	tidyCgroups(t, "libpod_parent")
	n := newNode(t)
	flags := strings.Fields("--runtime runc --cgroup-manager cgroupfs --storage-driver vfs --events-backend none")
	podman := "podman " + strings.Join(flags, " ")
	n.run(t, podman+` run -d --name box --network none --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 --rootfs $ROOT /bin/sh -c 'sleep 600 & wait'`)
	defer n.run(t, podman+" rm -f -t 0 box")
	drovertest.TestDialer(t, n.enters(t, container.Dialer{Kind: container.Podman, Name: "box", Flags: flags}))
	n.enters(t, container.Dialer{Kind: container.Setns, Name: "box", LeaderOf: container.Podman})
}

func TestBuildah(t *testing.T) {
	n := newNode(t)
	n.run(t, `buildah --storage-driver vfs from --name box scratch; cp -a $ROOT/. "$(buildah --storage-driver vfs mount box)"`)
	drovertest.TestDialer(t, n.enters(t, container.Dialer{
		Kind: container.Buildah, Name: "box", Flags: []string{"--storage-driver", "vfs"}, ExecFlags: []string{"--isolation", "chroot"},
	}))
}

func TestLXC(t *testing.T) {
	n := newNode(t)
	name := "drover-" + fmt.Sprint(n.Port)
	n.run(t, `name=`+name+`; mount -t tmpfs tmpfs /sys/fs/cgroup; mkdir -p /var/lib/lxc/$name; cat >/var/lib/lxc/$name/config <<END
lxc.rootfs.path = dir:$ROOT
lxc.net.0.type = empty
lxc.mount.auto = proc
lxc.apparmor.profile = unconfined
END
lxc-start -n $name -- /bin/sh -c 'sleep 600 & wait'; lxc-wait -n $name -s RUNNING -t 30`)
	defer n.run(t, "lxc-stop -k -n "+name)
	drovertest.TestDialer(t, n.enters(t, container.Dialer{Kind: container.LXC, Name: name}))
	n.enters(t, container.Dialer{Kind: container.Setns, Name: name, LeaderOf: container.LXC})
}

func TestPoolSharesEachLayer(t *testing.T) {
	n := newNode(t)
	bastion, err := drovertest.NewSSHServer(t.TempDir())
	require.NoError(t, err)
	defer bastion.Close()
	host := n.Dialer()
	host.User, host.Via = "ops", bastion.Dialer()
	d := container.Dialer{Kind: container.Chroot, Name: n.root, Via: host, Become: &connection.Become{Password: "right"}}

	var pool connection.Pool
	defer pool.Close()
	var hosts sync.WaitGroup
	before := n.Logins()
	for i := range 12 {
		hosts.Go(func() {
			c := pool.Bind(connection.Target{Host: fmt.Sprint(i), Dialer: d, Become: &connection.Become{Method: "su", User: "guest"}})
			assert.Equal(t, "inside\nguest", run(t, c, "cat /etc/place; id -un"))
		})
	}
	hosts.Wait()
	assert.Equal(t, 1, bastion.Logins())
	assert.Equal(t, before+1, n.Logins())

	_, dials, err := connection.As[connection.NetDialer](t.Context(), pool.Bind(connection.Target{Host: "0", Dialer: d}))
	require.NoError(t, err)
	assert.False(t, dials, "the host's network is not the container's")

	d.Name = "/no/such/root"
	_, err = d.Dial(t.Context())
	assert.ErrorContains(t, err, "cannot change root directory")
}

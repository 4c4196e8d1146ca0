package builtin_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/result"
)

// syncServer has free, whose sudo asks for nothing, asked, whose sudo wants a password and a terminal, and app.
func syncServer(t *testing.T) *testenv.Server {
	return testenv.SSHD(t, testenv.Options{
		Users: []testenv.User{{Name: "free"}, {Name: "asked", Password: "open sesame"}, {Name: "app", Password: "app's own"}},
		Setup: `printf '%s\n' 'free ALL=(ALL) NOPASSWD: ALL' 'asked ALL=(ALL) ALL' 'Defaults:asked requiretty' >/etc/sudoers.d/test`,
	})
}

func syncRigAs(t *testing.T, server *testenv.Server, user string) *syncRig {
	dialer := server.Dialer()
	dialer.User = user
	return newSyncRig(t, dialer)
}

// writer returns who has written a file on the server.
func writer(t *testing.T, server *testenv.Server, name string) string {
	conn, err := server.Dialer().Dial(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	var owner strings.Builder
	_, err = conn.Exec(t.Context(), &connection.Cmd{Argv: []string{"stat", "-c", "%U", name}, Stdout: &owner})
	require.NoError(t, err)
	return strings.TrimSpace(owner.String())
}

func TestSynchronizeOverSSHRunsAsTheRightUser(t *testing.T) {
	t.Parallel()
	server := syncServer(t)
	for name, c := range map[string]struct {
		login, rsyncPath, want string
		become                 *connection.Become
	}{
		"the login":              {login: "free", want: "free"},
		"sudo":                   {login: "free", become: &connection.Become{}, want: "root"},
		"sudo with a password":   {login: "asked", become: &connection.Become{User: "app", Password: "open sesame"}, want: "app"},
		"su":                     {login: "free", become: &connection.Become{Method: "su", User: "app", Password: "app's own"}, want: "app"},
		"rsync_path":             {login: "free", rsyncPath: "sudo rsync", want: "root"},
		"rsync_path over become": {login: "free", rsyncPath: "rsync", become: &connection.Become{User: "app"}, want: "free"},
	} {
		t.Run(name, func(t *testing.T) {
			r := syncRigAs(t, server, c.login)
			r.task.Become = c.become
			r.put(r.src+"large", noise(5<<20))
			logins := server.Logins()
			s := builtin.Synchronize{Src: r.src, Dest: r.dest, RsyncPath: c.rsyncPath, Owner: new(false), Group: new(false), DestPort: server.Port}
			r.converges(s)
			back := r.dir + "back/"
			r.converges(builtin.Synchronize{Src: r.dest, Dest: back, Mode: "pull", RsyncPath: c.rsyncPath})
			assert.Equal(t, logins+1, server.Logins())
			assert.Equal(t, r.holds(r.src), r.holds(back))
			assert.Equal(t, c.want, writer(t, server, r.dest+"a"))
		})
	}

	t.Run("paths start at the login's home", func(t *testing.T) {
		r := syncRigAs(t, server, "free")
		r.task.Become = &connection.Become{Flags: []string{"-i"}}
		for dest, want := range map[string]string{"~/by tilde": "/free/by tilde/", "relative": "/free/relative/"} {
			r.converges(builtin.Synchronize{Src: r.src, Dest: dest})
			assert.Equal(t, r.holds(r.src), r.holds(server.Dir+want))
		}
	})

	t.Run("a wrong password", func(t *testing.T) {
		r := syncRigAs(t, server, "asked")
		r.task.Become = &connection.Become{Password: "guess"}
		assert.Contains(t, r.ends(result.Failed, builtin.Synchronize{Src: r.src, Dest: r.dest}).Msg, "password")
	})

	t.Run("another port", func(t *testing.T) {
		r := syncRigAs(t, server, "free")
		assert.Contains(t, r.ends(result.Failed, builtin.Synchronize{Src: r.src, Dest: r.dest, DestPort: 1}).Msg, "dest_port")
	})
}

func TestSynchronizeBetweenHostsThatCannotLogInToEachOther(t *testing.T) {
	t.Parallel()
	web, other := syncServer(t), syncServer(t)
	r := syncRigAs(t, web, "free")
	delegate := other.Dialer()
	delegate.User = "free"
	r.hosts[1].Dialer = delegate
	r.task.DelegateTo = "other"
	r.task.Become = &connection.Become{}
	require.NoError(t, os.Chmod(r.src+"a", 0o600))

	r.converges(builtin.Synchronize{Src: r.src, Dest: "~/sent"})
	r.converges(builtin.Synchronize{Src: "sent/", Dest: r.dest, Mode: "pull"})
	assert.Equal(t, r.holds(r.src), r.holds(web.Dir+"/free/sent/"))
	assert.Equal(t, r.holds(r.src), r.holds(r.dest))
	assert.Equal(t, []int{1, 1}, []int{web.Logins(), other.Logins()})
}

func TestSynchronizeOverSSHIsInterrupted(t *testing.T) {
	t.Parallel()
	server := syncServer(t)
	t.Run("by a lost link", func(t *testing.T) {
		relay := testenv.NewRelay(t, server.Addr())
		dialer := server.Dialer()
		dialer.Port = relay.Port
		r := newSyncRig(t, dialer)
		r.ends(result.Unreachable, r.slowly(relay.Cut))
		r.noRsyncIsLeft()
	})
	t.Run("by cancelling under sudo", func(t *testing.T) {
		r := syncRigAs(t, server, "free")
		r.task.Become = &connection.Become{}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		assert.Contains(t, r.runIn(ctx, r.slowly(cancel)).Msg, "cancel")
		r.noRsyncIsLeft()
	})
}

func TestSynchronizeWithAContainer(t *testing.T) {
	t.Parallel()
	machine := testenv.NewMachine(t, testenv.MachineOptions{})
	r := newSyncRig(t, machine.Dialer())
	r.put(r.src+"large", noise(5<<20))
	r.converges(builtin.Synchronize{Src: r.src, Dest: "/srv/sent"})

	r.task.DelegateTo = "web"
	r.converges(builtin.Synchronize{Src: "/srv/sent/", Dest: "/srv/within"})

	r.task.DelegateTo = nil
	r.converges(builtin.Synchronize{Src: "/srv/within/", Dest: r.dest, Mode: "pull"})
	assert.Equal(t, r.holds(r.src), r.holds(r.dest))

	// The container, which has no network, is the delegate.
	r.hosts[0].Dialer, r.hosts[1].Dialer = r.hosts[1].Dialer, r.hosts[0].Dialer
	r.task.DelegateTo = "other"
	r.converges(builtin.Synchronize{Src: "/srv/within/", Dest: r.dir + "from within/", Delete: true})
	assert.Equal(t, r.holds(r.src), r.holds(r.dir+"from within/"))
}

func TestSynchronizeSaysThatABusyBoxHasNoRsync(t *testing.T) {
	t.Parallel()
	r := newSyncRig(t, busyBoxServer(t).Dialer())
	assert.Contains(t, r.ends(result.Failed, builtin.Synchronize{Src: r.src, Dest: "/tmp/x"}).Msg, "rsync was not found on web")
}

func TestSynchronizeWithADaemon(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	// The host has no part in this, and is never dialled.
	r := newSyncRig(t, elsewhere{})
	store := t.TempDir() + "/"
	config := r.dir + "rsyncd.conf"
	r.put(config, fmt.Sprintf("use chroot = no\nmunge symlinks = no\nlog file = /dev/null\n[store]\npath = %s\nread only = no\nuid = 0\ngid = 0\n", store))
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	go serveRsync(listener, config)

	url := "rsync://" + listener.Addr().String() + "/store/"
	r.converges(builtin.Synchronize{Src: r.src, Dest: url})
	r.converges(builtin.Synchronize{Src: url, Dest: r.dest, Mode: "pull"})
	assert.Equal(t, r.holds(r.src), r.holds(r.dest))
}

// serveRsync starts a daemon for each connection, as inetd would.
func serveRsync(listener *net.TCPListener, config string) {
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		if socket, err := conn.File(); err == nil {
			daemon := exec.Command("rsync", "--daemon", "--config="+config)
			daemon.Stdin = socket
			_ = daemon.Run() // The client reports what goes wrong.
			socket.Close()
		}
		conn.Close()
	}
}

package builtin_test

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
)

// ownFiles dials this machine, as a user's transport would that has its own way to work on files.
type ownFiles struct {
	requests atomic.Int32
	// lost makes commands and forwarding fail as they do on a dead link.
	lost     atomic.Bool
	forwards bool
}

type ownFilesConn struct {
	connection.Connection
	dialer *ownFiles
}

type forwardingConn struct{ ownFilesConn }

func (d *ownFiles) Dial(ctx context.Context) (connection.Connection, error) {
	inner, err := local.Dialer{}.Dial(ctx)
	if d.forwards {
		return forwardingConn{ownFilesConn{inner, d}}, err
	}
	return ownFilesConn{inner, d}, err
}

func (c ownFilesConn) Files(ctx context.Context, req *remote.Request) ([]remote.File, error) {
	c.dialer.requests.Add(1)
	return remote.Do(ctx, c.Connection, req)
}

func (c ownFilesConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	if c.dialer.lost.Load() {
		return connection.Exit{}, connection.ErrUnreachable
	}
	return c.Connection.Exec(ctx, cmd)
}

func (c forwardingConn) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if c.dialer.lost.Load() {
		return nil, io.EOF
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func TestOwnFileSystemRunsRealCommands(t *testing.T) {
	dialer := new(ownFiles)
	r := rigThrough(t, dialer)
	r.env = map[string]any{"PLACE": r.dir}
	r.changes(builtin.Copy{Content: "x", Dest: r.at("made")})
	assert.Positive(t, dialer.requests.Load(), "files go through the connection's own method")

	assert.Equal(t, r.dir, r.changes(builtin.Command{Cmd: "echo $PLACE"}).Data["stdout"])
	r.ok(builtin.Command{Cmd: "false", Creates: "$PLACE/m*"})
	r.fails(builtin.Command{Cmd: r.at("no-program")}, "No such file or directory")
	r.fails(builtin.Command{Cmd: "true", Chdir: r.at("no-directory")}, "Unable to change directory")

	r.env["TMPDIR"] = r.dir
	r.write("where.sh", "#!/bin/sh\necho \"$0\"\n")
	assert.Contains(t, r.changes(builtin.Script{Cmd: r.at("where.sh")}).Data["stdout"], r.dir+"/.drover-")
	assert.Equal(t, r.dir, path.Dir(decodeAs[builtin.FileResult](t, r.changes(builtin.Tempfile{})).Path))

	r.ok(builtin.Ping{})
	dialer.lost.Store(true)
	r.ends(result.Unreachable, builtin.Ping{})
}

func TestOwnFileSystemHasTheTargetsZoneAndAccounts(t *testing.T) {
	r := rigThrough(t, new(ownFiles))
	r.env = map[string]any{"TZ": "EAST-3"}
	r.changes(builtin.File{Path: r.at("dated"), State: builtin.Touched, ModificationTime: "202001010300.00"})
	assert.Equal(t, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), r.stat("dated").Mtime.UTC())

	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	require.NoError(t, w.WriteHeader(&tar.Header{Name: "member", Mode: 0o644, Uname: "drover-nobody", Uid: 4242, Gname: "drover-nobody", Gid: 4242}))
	require.NoError(t, w.Close())
	r.write("a.tar", packed.String())
	r.changes(builtin.Unarchive{Src: r.at("a.tar"), Dest: r.dir})
	owner := os.Getuid()
	if owner == 0 {
		owner = 4242 // Root gives a file away, by number if the name is unknown.
	}
	assert.Equal(t, owner, r.stat("member").UID)
}

func TestOwnFileSystemReachesTheNetwork(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		user, _, _ := req.BasicAuth()
		fmt.Fprint(w, "hello ", user)
	}))
	defer server.Close()
	port := server.Listener.Addr().(*net.TCPAddr).Port
	get := builtin.URI{URL: server.URL, ReturnContent: true}

	t.Run("by tools", func(t *testing.T) {
		if _, err := exec.LookPath("curl"); err != nil {
			t.Skip(err)
		}
		r := rigThrough(t, new(ownFiles))
		assert.Equal(t, "hello ", r.ok(get).Data["content"])
		r.ok(builtin.WaitFor{Port: port, Timeout: -1})
	})
	t.Run("by forwarding", func(t *testing.T) {
		dialer := &ownFiles{forwards: true}
		r := rigThrough(t, dialer)
		r.write("netrc", "machine 127.0.0.1 login carol password letmein\n")
		r.env = map[string]any{"NETRC": r.at("netrc")}
		assert.Equal(t, "hello carol", r.ok(get).Data["content"])

		dialer.lost.Store(true)
		r.ends(result.Unreachable, builtin.WaitFor{Port: port, State: builtin.Stopped, Timeout: -1})
	})
}

// filesOnly has a fake host's files and rules, and none of its other abilities.
type filesOnly struct{ host *drovertest.Host }

func (d filesOnly) Dial(ctx context.Context) (connection.Connection, error) {
	conn, err := d.host.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return struct {
		connection.Connection
		remote.FileSystem
	}{conn, conn.(remote.FileSystem)}, nil
}

func TestOwnFileSystemIsNotAssumedToReboot(t *testing.T) {
	host := drovertest.NewHost(t, "h", drovertest.Rule{Command: "*boot_id*", Stdout: "part of an id"})
	r := newFileRig(t, filesOnly{host})
	r.fails(builtin.Reboot{}, `Unable to find command "shutdown"`)
	host.WriteFile("/sbin/shutdown", "", 0o755)
	r.fails(builtin.Reboot{}, "its answer is incomplete")
}

func TestFakeHostGetsAnAsyncCommandAsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := drovertest.NewHost(t, "h", drovertest.Rule{Command: "ls $HOME", Stdout: "listed"})
		r := newFileRig(t, host)
		r.async = &executor.Async{Limit: time.Minute, Poll: time.Second}
		assert.Equal(t, "listed", r.changes(builtin.Command{Cmd: "ls $HOME"}).Data["stdout"])
	})
}

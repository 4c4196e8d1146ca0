package builtin_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/result"
)

// greeter listens on loopback, and greets each connection without closing it.
func greeter(t testing.TB) (net.Listener, int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			fmt.Fprint(conn, "hello\nversion 7\n")
		}
	}()
	return listener, listener.Addr().(*net.TCPAddr).Port
}

func checkPortWaits(r *fileRig, canListen bool) {
	listener, port := greeter(r)
	r.ok(builtin.WaitFor{Port: port})
	r.fails(builtin.WaitFor{Port: port, State: "stopped", Timeout: -1}, fmt.Sprintf("Timeout when waiting for 127.0.0.1:%d to stop.", port))
	if search := (builtin.WaitFor{Port: port, SearchRegex: `^version (?P<n>\d)(x)?$`}); canListen {
		res := decodeAs[builtin.WaitResult](r, r.ok(search))
		assert.Equal(r, []*string{new("7"), nil}, res.MatchGroups)
		assert.Equal(r, map[string]*string{"n": new("7")}, res.MatchGroupdict)
		r.fails(builtin.WaitFor{Port: port, SearchRegex: "bye", Timeout: -1}, "search string bye")
	} else {
		r.fails(search, "Unsupported parameters")
	}
	listener.Close()
	r.ok(builtin.WaitFor{Port: port, State: "stopped"})
	r.fails(builtin.WaitFor{Port: port, Timeout: -1, Msg: "not up"}, "not up")
}

func TestWaitForPort(t *testing.T) {
	onEachRoute(t, func(r *fileRig, _ string) { checkPortWaits(r, true) })
	t.Run("busybox", func(t *testing.T) {
		checkPortWaits(remoteRig(t, busyBoxServer(t, "AllowTcpForwarding no").Dialer()), false)
	})
}

func TestWaitForDrained(t *testing.T) {
	if _, err := os.Stat("/proc/net/tcp"); err != nil {
		t.Skip("draining is for Linux")
	}
	r := localRig(t)
	listener, port := greeter(t)
	drained := builtin.WaitFor{Port: port, State: builtin.Drained, Timeout: -1, ActiveConnectionStates: []string{"ESTABLISHED"}}
	r.ok(drained)
	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	r.fails(drained, "to drain")
	excluding := drained
	excluding.ExcludeHosts = []string{"localhost"}
	r.ok(excluding)
	conn.Close()
	drained.Timeout, drained.Sleep = time.Minute, time.Millisecond
	r.ok(drained)
}

func TestWaitForInFakeTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := drovertest.NewHost(t, "h")
		r := newFileRig(t, host)
		time.AfterFunc(time.Minute, func() { host.WriteFile("/tmp/log", "booting\n", 0o644) })
		time.AfterFunc(90500*time.Millisecond, func() { host.WriteFile("/tmp/log", "ready\n", 0o644) })
		assert.Equal(t, 91, r.ok(builtin.WaitFor{Path: "/tmp/log", SearchRegex: "ready"}).Data["elapsed"])
		assert.Equal(t, 300, r.fails(builtin.WaitFor{Path: "/tmp/never", Delay: time.Minute}, "file /tmp/never").Data["elapsed"])
		assert.Equal(t, 7, r.ok(builtin.WaitFor{Timeout: 7 * time.Second}).Data["elapsed"])
		instant, err := action.Bind(builtin.WaitFor{}, action.Vars{}, map[string]any{"timeout": "0"})
		require.NoError(t, err)
		assert.Equal(t, 0, r.ok(instant).Data["elapsed"])

		host.SetReachable(false)
		r.ends(result.Unreachable, builtin.WaitFor{Path: "/tmp/log", State: builtin.Absent})
		assert.Equal(t, 600, r.fails(builtin.WaitForConnection{}, "timed out waiting for ping module test").Data["elapsed"])
		time.AfterFunc(42*time.Second, func() { host.SetReachable(true) })
		assert.Equal(t, 45, r.ok(builtin.WaitForConnection{Sleep: 5 * time.Second}).Data["elapsed"])
	})
}

func TestRebootWaitsForAnotherBootID(t *testing.T) {
	const readID = "cat /proc/sys/kernel/random/boot_id*"
	for name, test := range map[string]struct {
		shutdown drovertest.Rule
		after    []drovertest.Rule
		failure  string
	}{
		"comes back": {drovertest.Rule{Disconnect: true}, []drovertest.Rule{
			{Command: readID, Times: 2, Stdout: "old"}, {Command: readID, Times: 1, Disconnect: true}, {Command: readID, Times: 1, Delay: time.Hour},
			{Command: readID, Stdout: "new"}, {Command: "whoami", Times: 1, Code: 1}, {Command: "whoami"},
		}, ""},
		"never goes":    {drovertest.Rule{}, []drovertest.Rule{{Command: readID, Stdout: "old\n"}}, "boot time has not changed"},
		"empty answer":  {drovertest.Rule{}, []drovertest.Rule{{Command: readID}}, "printed nothing"},
		"failed answer": {drovertest.Rule{}, []drovertest.Rule{{Command: readID, Stdout: "System is going down", Code: 1}}, "last boot time check"},
		"never returns": {drovertest.Rule{Code: 143}, []drovertest.Rule{{Command: readID, Disconnect: true}}, "last boot time check"},
		"never ready":   {drovertest.Rule{}, []drovertest.Rule{{Command: readID, Stdout: "new"}, {Command: "whoami", Code: 1}}, "post-reboot test command"},
		"refused":       {drovertest.Rule{Code: 1, Stderr: "must be root"}, nil, "Reboot command failed: must be root"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test.shutdown.Command, test.shutdown.Times = "shutdown -r +2 h now", 1
				host := drovertest.NewHost(t, "h", drovertest.Rule{Command: readID, Times: 1, Stdout: "old"}, test.shutdown)
				host.Add(test.after...)
				r, reboot := newFileRig(t, host), builtin.Reboot{PreRebootDelay: 150 * time.Second, Msg: "-h now"}
				r.check = true
				r.changes(reboot)
				require.Empty(t, host.Commands())
				if r.check = false; test.failure == "" {
					want := builtin.RebootResult{Verdict: result.Verdict{Changed: true}, Rebooted: true, Elapsed: 15}
					assert.Equal(t, want, decodeAs[builtin.RebootResult](t, r.changes(reboot)))
				} else {
					r.fails(reboot, test.failure)
				}
			})
		})
	}
}

func TestRebootCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var given atomic.Int32
		host := drovertest.NewHost(t, "h", drovertest.Rule{Command: "cat *", Stdout: "old"},
			drovertest.Rule{Command: "restart now", Run: func(context.Context, drovertest.Call, io.Writer, io.Writer) int { given.Add(1); return 0 }})
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, cancel)
		assert.Equal(t, result.Cancelled, newFileRig(t, host).runIn(ctx, builtin.Reboot{RebootCommand: "restart now"}).Status)
		assert.EqualValues(t, 1, given.Load())
	})
}

func TestRebootRefusesTheController(t *testing.T) {
	r := localRig(t)
	harmless := builtin.Reboot{RebootCommand: "/bin/sh -c ': >" + r.at("ran") + "'", BootTimeCommand: "echo 1", RebootTimeout: time.Second}
	r.fails(harmless, "would reboot the control node")
	assert.Empty(t, r.names("."))
}

// The stub stands for shutdown: it changes the id and has the link cut.
func TestRebootOverOpenSSH(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{BusyBox: true, Setup: "rm -f /run/busybox/bin/reboot /run/busybox/bin/halt /run/busybox/bin/poweroff"})
	relay, dialer := testenv.NewRelay(t, server.Addr()), server.Dialer()
	dialer.Port = relay.Port
	r := remoteRig(t, dialer)
	reboot := builtin.Reboot{SearchPaths: []string{r.dir}, BootTimeCommand: "cat " + r.at("id"), RebootTimeout: time.Minute}
	r.write("id", "old")
	r.fails(reboot, `Unable to find command "shutdown"`)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			relay.Cut()
			conn.Close()
		}
	}()
	stub := fmt.Sprintf("#!/bin/sh\necho \"$@\" >%s\nnc 127.0.0.1 %d\nsleep 60\n", r.at("id"), listener.Addr().(*net.TCPAddr).Port)
	r.changes(builtin.Copy{Content: stub, Dest: r.at("shutdown"), Mode: "0755"})
	r.changes(reboot)
	assert.Equal(t, "-r now Reboot initiated by drover\n", r.read("id"))
	assert.Equal(t, 2, server.Logins())
}

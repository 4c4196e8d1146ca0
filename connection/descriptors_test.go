package connection_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/posix/shell"
)

// withFewDescriptors runs the test again in a process that may open 64 files, and reports whether this is that process.
func withFewDescriptors(t *testing.T) bool {
	if os.Getenv("DROVER_TEST_FEW") != "" {
		return true
	}
	t.Parallel()
	cmd := exec.Command("/bin/sh", "-c", `ulimit -n 64 && exec "$@"`, "sh", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "DROVER_TEST_FEW=1")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "--- PASS")
	return false
}

// visit runs a task on each of 30 hosts, so many at a time.
func visit(t *testing.T, pool *connection.Pool, forks int, become *connection.Become, after func() error) {
	var tasks errgroup.Group
	tasks.SetLimit(forks)
	for host := range 30 {
		tasks.Go(func() error {
			if err := pingTarget(t.Context(), pool, connection.Target{Host: strconv.Itoa(host), Dialer: local.Dialer{}, Become: become}); err != nil {
				return err
			}
			return after()
		})
	}
	require.NoError(t, tasks.Wait())
}

func TestIdleLoginsLeaveDescriptorsForTheProgram(t *testing.T) {
	if !withFewDescriptors(t) {
		return
	}
	pool := newPool(t)
	busy := pool.Bind(connection.Target{Host: "busy", Dialer: local.Dialer{}})
	parent := runScript(t, busy, "echo $PPID")
	openSome := func() error {
		for range 6 {
			f, err := os.Open(os.DevNull)
			if err != nil {
				return err
			}
			defer f.Close()
		}
		return nil
	}
	visit(t, pool, 1, nil, openSome)
	visit(t, pool, 1, &connection.Become{Exe: fakeSudo(t), Password: "right"}, openSome)
	assert.Equal(t, parent, runScript(t, busy, "echo $PPID"), "a login that is lent stays")
}

func TestMoreTasksAtOnceThanDescriptors(t *testing.T) {
	if withFewDescriptors(t) {
		visit(t, newPool(t), 30, nil, func() error { return nil })
	}
}

func TestAChildWithTheLastDescriptorIsShortOfThem(t *testing.T) {
	if !withFewDescriptors(t) {
		return
	}
	const last = 63
	require.NoError(t, unix.Dup2(syscall.Stdin, last))
	file := os.NewFile(last, "last")
	defer file.Close()
	cmd := exec.Command("/bin/true")
	cmd.ExtraFiles = []*os.File{file}
	_, err := shell.StartProcess(cmd)
	assert.True(t, shell.OutOfDescriptors(err), "got %v", err)
}

func TestLoginsStayWhileDescriptorsLast(t *testing.T) {
	if !withFewDescriptors(t) {
		return
	}
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		for host := range 100 {
			require.NoError(t, ping(t.Context(), pool, strconv.Itoa(host), d))
		}
		assert.Zero(t, d.closes.Load())
	})
}

// busyHelper is a kept Python that runs a module for as long as its command lasts.
type busyHelper struct{ connection.Connection }

func (busyHelper) Idle() bool { return false }
func (busyHelper) Yield()     {}

func TestWaitForADescriptorOutlastsAModule(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		var freed atomic.Bool
		d.exec = func(int32) error {
			time.Sleep(time.Minute)
			freed.Store(true)
			return nil
		}
		lease := pool.Bind(connection.Target{Host: "busy", Dialer: d})
		defer lease.Close()
		kept, err := lease.(connection.Keeper).Keep(t.Context(), "python", func(_ context.Context, conn connection.Connection) (io.Closer, error) {
			return busyHelper{conn}, nil
		})
		require.NoError(t, err)
		python := kept.(busyHelper)
		var module errgroup.Group
		module.Go(func() error {
			_, err := python.Exec(shell.WithHelper(t.Context(), python), &connection.Cmd{})
			return err
		})

		short := dialFunc(func(context.Context) (connection.Connection, error) {
			if !freed.Load() {
				return nil, syscall.EMFILE
			}
			return stubConn{new(stubDialer)}, nil
		})
		assert.NoError(t, ping(t.Context(), pool, "waiting", short))
		require.NoError(t, module.Wait())
	})
}

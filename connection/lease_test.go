package connection_test

import (
	"context"
	"io"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/dev/testenv"
)

func TestResetLetsAnotherLeasesCommandFinish(t *testing.T) {
	t.Parallel()
	s, here, _ := inProcess(t)
	_, elsewhere, _ := inProcess(t)
	pool := newPool(t)
	for i, resetter := range []connection.Dialer{here, elsewhere} {
		lease := pool.Bind(connection.Target{Host: "web", Dialer: here})
		stdin, feed := io.Pipe()
		var out strings.Builder
		reset := sync.OnceFunc(func() {
			assert.NoError(t, pool.Bind(connection.Target{Host: "web", Dialer: resetter}).Reset(t.Context()))
			feed.Close()
		})
		exit, err := lease.Exec(t.Context(), &connection.Cmd{
			Argv: []string{"/bin/sh", "-c", "echo started >&2; cat; echo finished"}, Stdin: stdin, Stdout: &out,
			Stderr: onOutput(func([]byte) { reset() }),
		})
		require.NoError(t, err)
		assert.Equal(t, []any{0, "finished\n"}, []any{exit.Code, out.String()})
		require.NoError(t, lease.Close())
		assert.Equal(t, i+1, s.Logins())
	}
}

func TestRetiredLoginEndsWithItsLastLease(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		target := connection.Target{Host: "a", Dialer: d}
		first, second := pool.Bind(target), pool.Bind(target)
		for _, lease := range []connection.Binding{first, second} {
			_, err := lease.(connection.Wrapper).Unwrap(t.Context())
			require.NoError(t, err)
		}
		require.NoError(t, first.Reset(t.Context()))
		require.NoError(t, pingTarget(t.Context(), pool, target))
		assert.EqualValues(t, 2, d.dials.Load(), "the old login is lent no more")
		synctest.Wait()
		assert.Zero(t, d.closes.Load())

		require.NoError(t, second.Close())
		synctest.Wait()
		assert.EqualValues(t, 1, d.closes.Load())
	})
}

func TestResetsDoNotStarveADial(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		var tasks sync.WaitGroup
		tasks.Go(func() { assert.NoError(t, ping(t.Context(), pool, "a", d)) })
		for range 10 {
			time.Sleep(300 * time.Millisecond)
			require.NoError(t, pool.Bind(connection.Target{Host: "a"}).Reset(t.Context()))
		}
		tasks.Wait()
		assert.EqualValues(t, 1, d.dials.Load())
		assert.EqualValues(t, 1, d.closes.Load())
	})
}

func TestPoolCloseEndsARetiredLogin(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		runScript(t, pool.Bind(connection.Target{Host: "a", Dialer: d}), "true")
		require.NoError(t, pool.Bind(connection.Target{Host: "a"}).Reset(t.Context()))
		require.NoError(t, pool.Close())
		assert.EqualValues(t, 1, d.closes.Load())
	})
}

// A daemonHelper is a helper with a command that runs until it is closed.
type daemonHelper struct {
	stop context.CancelFunc
	done chan struct{}
}

func openDaemon(_ context.Context, c connection.Connection) (io.Closer, error) {
	ctx, stop := context.WithCancel(context.Background())
	h := &daemonHelper{stop, make(chan struct{})}
	started := make(chan struct{}, 1)
	stdin, feed := io.Pipe()
	context.AfterFunc(ctx, func() { feed.Close() })
	go func() {
		defer close(h.done)
		_, _ = c.Exec(ctx, &connection.Cmd{
			Argv: []string{"/bin/sh", "-c", "echo; cat"}, Stdin: stdin, Stdout: onOutput(func([]byte) { started <- struct{}{} }),
		})
	}()
	select {
	case <-started:
	case <-h.done:
	}
	return h, nil
}

func (h *daemonHelper) Close() error {
	h.stop()
	<-h.done
	return nil
}

func TestHelperGivesWayOnceItsLeaseEnds(t *testing.T) {
	t.Parallel()
	_, d, _ := inProcess(t)
	d.MaxSessions = 1
	pool, target := newPool(t), connection.Target{Host: "h", Dialer: d}
	lease := pool.Bind(target)
	helper, err := lease.(connection.Keeper).Keep(t.Context(), "daemon", openDaemon)
	require.NoError(t, err)

	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, pingTarget(brief, pool, target), context.DeadlineExceeded)
	require.NoError(t, lease.Close())

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, pingTarget(ctx, pool, target))
	<-helper.(*daemonHelper).done
	again, err := pool.Bind(target).(connection.Keeper).Keep(ctx, "daemon", openDaemon)
	require.NoError(t, err)
	assert.NotSame(t, helper, again)
}

func TestIdleShellsBehindAWrapperGiveWay(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{Config: []string{"MaxSessions 2"}})
	sudo := fakeSudo(t)
	t.Parallel()
	pool := newPool(t)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for user := range 4 {
		become := &connection.Become{Exe: sudo, Password: "right", User: strconv.Itoa(user)}
		require.NoError(t, pingTarget(ctx, pool, connection.Target{Host: "h", Dialer: execOnly{s.Dialer()}, Become: become}))
	}
}

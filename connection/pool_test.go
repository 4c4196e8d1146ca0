package connection_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/safety/lifetime"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A stubDialer counts what happens to its connections. Each dial takes a second.
type stubDialer struct {
	dials, closes, execs, escalations atomic.Int32
	dialErr                           error
	exec                              func(n int32) error
}

func (d *stubDialer) Dial(ctx context.Context) (connection.Connection, error) {
	d.dials.Add(1)
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return stubConn{d}, d.dialErr
}

type stubConn struct{ *stubDialer }

func (c stubConn) Exec(context.Context, *connection.Cmd) (connection.Exit, error) {
	if n := c.execs.Add(1); c.exec != nil {
		return connection.Exit{}, c.exec(n)
	}
	return connection.Exit{}, nil
}

func (c stubConn) Close() error { c.closes.Add(1); return nil }

func (c stubConn) Escalate(_ context.Context, b connection.Become) (connection.Connection, error) {
	if c.escalations.Add(1); b.Password == "wrong" {
		return nil, errors.New("refused")
	}
	return c, nil
}

type dialFunc func(context.Context) (connection.Connection, error)

func (f dialFunc) Dial(ctx context.Context) (connection.Connection, error) { return f(ctx) }

type keyedDialer struct {
	*stubDialer
	settings []string
}

func (d keyedDialer) DialKey() any { return fmt.Sprint(d.settings) }

func ping(ctx context.Context, pool *connection.Pool, host string, d connection.Dialer) error {
	return pingTarget(ctx, pool, connection.Target{Host: host, Dialer: d})
}

func pingTarget(ctx context.Context, pool *connection.Pool, target connection.Target) error {
	lease := pool.Bind(target)
	defer lease.Close()
	_, err := lease.Exec(ctx, &connection.Cmd{Argv: []string{"true"}})
	return err
}

func inFakeTime(t *testing.T, test func(t *testing.T, pool *connection.Pool, d *stubDialer)) {
	synctest.Test(t, func(t *testing.T) { test(t, newPool(t), new(stubDialer)) })
}

func TestPoolLogsInOncePerHostAndSettings(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		var tasks sync.WaitGroup
		dial := dialFunc(d.Dial)
		for range 5 {
			for _, host := range []string{"a", "b"} {
				for _, dialer := range []connection.Dialer{d, dial, keyedDialer{d, []string{"x"}}, keyedDialer{d, []string{"y"}}} {
					tasks.Go(func() { assert.NoError(t, ping(t.Context(), pool, host, dialer)) })
				}
			}
		}
		tasks.Wait()
		assert.EqualValues(t, 8, d.dials.Load())
		assert.Zero(t, d.closes.Load())
		require.NoError(t, pool.Close())
		assert.EqualValues(t, 8, d.closes.Load())
		assert.ErrorContains(t, ping(t.Context(), pool, "a", d), "pool is closed")
	})
}

// plainDialer cannot be compared with ==, and has no key.
type plainDialer struct {
	connection.Dialer
	args []string
	env  map[string]string
}

func TestDialersThatMayLeadElsewhereNeverShareALogin(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		to := func(d *stubDialer) dialFunc {
			return func(ctx context.Context) (connection.Connection, error) { return d.Dial(ctx) }
		}
		other := new(stubDialer)
		here, there, env := to(d), to(other), map[string]string{"A": "1"}
		ctx, run := lifetime.StartRun(t.Context()) // It keeps any number of logins on a host.
		defer run.End()
		for range 2 {
			for _, dialer := range []connection.Dialer{
				here, there,
				plainDialer{Dialer: here}, plainDialer{Dialer: there},
				plainDialer{Dialer: d, args: []string{"staging"}}, plainDialer{Dialer: d, args: []string{"production"}},
				plainDialer{Dialer: d, env: env},
			} {
				require.NoError(t, ping(ctx, pool, "web1", dialer))
			}
		}
		assert.EqualValues(t, 5, d.dials.Load())
		assert.EqualValues(t, 2, other.dials.Load())
	})
}

func TestBecomePrintsNoPassword(t *testing.T) {
	assert.Equal(t, "root by sudo", fmt.Sprintf("%+v", &connection.Become{Password: "hunter2"}))
}

func TestPoolBoundsDials(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		pool.MaxDials = 4
		start := time.Now()
		var tasks sync.WaitGroup
		for i := range 12 {
			tasks.Go(func() { assert.NoError(t, ping(t.Context(), pool, fmt.Sprint(i), d)) })
		}
		tasks.Wait()
		assert.Equal(t, 3*time.Second, time.Since(start))
	})
}

func TestPoolDialFailures(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		d.dialErr = errors.New("no route")
		err := ping(t.Context(), pool, "a", d)
		assert.ErrorIs(t, err, connection.ErrUnreachable)
		assert.ErrorIs(t, err, d.dialErr)
		assert.EqualError(t, err, "no route")
		d.dialErr = nil
		assert.NoError(t, ping(t.Context(), pool, "a", d), "a failure is not remembered")

		assert.EqualError(t, ping(t.Context(), pool, "a", nil), `host "a" has no dialer`)
		assert.EqualError(t, ping(t.Context(), pool, "b", dialFunc(func(context.Context) (connection.Connection, error) { panic("oops") })), "panic: oops")
		assert.ErrorContains(t, ping(t.Context(), &connection.Pool{MaxDials: -1}, "a", d), "cannot be negative")
	})
}

func TestPoolDialOutlivesOneWaiter(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		go func() { assert.ErrorIs(t, ping(ctx, pool, "a", d), context.DeadlineExceeded) }()
		synctest.Wait()
		require.NoError(t, ping(t.Context(), pool, "a", d))
		assert.EqualValues(t, 1, d.dials.Load())
	})
}

func TestPoolCloseEndsADial(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		start := time.Now()
		go func() { assert.Error(t, ping(t.Context(), pool, "a", d)) }()
		synctest.Wait()
		require.NoError(t, pool.Close())
		synctest.Wait()
		assert.Zero(t, time.Since(start))
	})
}

func TestPoolResendsOnlyWhatNeverStarted(t *testing.T) {
	notStarted := errors.Join(connection.ErrUnreachable, connection.ErrNotStarted)
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		d.exec = func(n int32) error { return map[int32]error{1: notStarted, 3: connection.ErrUnreachable}[n] }
		assert.NoError(t, ping(t.Context(), pool, "a", d))
		assert.ErrorIs(t, ping(t.Context(), pool, "a", d), connection.ErrUnreachable)
		assert.EqualValues(t, 3, d.execs.Load())
		assert.NoError(t, ping(t.Context(), pool, "a", d))
		assert.EqualValues(t, 3, d.dials.Load())
	})
}

func TestPoolKeepsUsersAndHelpersUntilReset(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		helpers := new(stubDialer)
		open := func(ctx context.Context, c connection.Connection) (io.Closer, error) {
			assert.NoError(t, c.Close(), "a helper cannot close the login")
			return helpers.Dial(ctx)
		}
		var tasks sync.WaitGroup
		for _, b := range []*connection.Become{nil, nil, {}, {User: "root", Method: "sudo"}, {User: "app"}} {
			tasks.Go(func() {
				lease := pool.Bind(connection.Target{Host: "a", Dialer: d, Become: b})
				defer lease.Close()
				_, err := lease.(connection.Keeper).Keep(t.Context(), "python", open)
				assert.NoError(t, err)
			})
		}
		tasks.Wait()
		assert.EqualValues(t, 3, helpers.dials.Load())
		assert.EqualValues(t, 2, d.escalations.Load())
		assert.Zero(t, d.closes.Load())

		err := pingTarget(t.Context(), pool, connection.Target{Host: "a", Dialer: d, Become: &connection.Become{Password: "wrong"}})
		assert.EqualError(t, err, "refused")
		assert.NotErrorIs(t, err, connection.ErrUnreachable)

		require.NoError(t, ping(t.Context(), pool, "b", d))
		require.NoError(t, pool.Bind(connection.Target{Host: "a"}).Reset(t.Context()))
		assert.EqualValues(t, 3, helpers.closes.Load())
		assert.EqualValues(t, 3, d.closes.Load(), "a's login and its two users, but not b's")
		require.NoError(t, ping(t.Context(), pool, "a", d))
		assert.EqualValues(t, 3, d.dials.Load())
	})
}

func TestDialSharedLastsAsLongAsItsLeases(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		pool.MaxDials = 1
		through := func(via connection.Dialer) dialFunc {
			return func(ctx context.Context) (connection.Connection, error) { return connection.DialShared(ctx, via) }
		}
		for _, host := range []string{"a", "b"} {
			require.NoError(t, ping(t.Context(), pool, host, through(d)))
		}
		assert.EqualValues(t, 1, d.dials.Load())
		for closes, host := range []string{"a", "b"} {
			require.NoError(t, pool.Bind(connection.Target{Host: host}).Reset(t.Context()))
			synctest.Wait()
			assert.EqualValues(t, closes, d.closes.Load())
		}
		for _, host := range []string{"c", "d"} {
			require.NoError(t, ping(t.Context(), pool, host, through(dialFunc(d.Dial))))
		}
		assert.EqualValues(t, 3, d.dials.Load(), "different functions may lead to different places")
	})
}

// echoFrom checks that c can reach a port on its target's loopback.
func echoFrom(t *testing.T, c connection.Connection) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer l.Close()
	dialer, ok, err := connection.As[connection.NetDialer](t.Context(), c)
	require.NoError(t, err)
	require.True(t, ok)
	out, err := dialer.DialContext(t.Context(), "tcp", l.Addr().String())
	require.NoError(t, err)
	defer out.Close()
	in, err := l.Accept()
	require.NoError(t, err)
	_, err = io.WriteString(in, "hello")
	require.NoError(t, errors.Join(err, in.Close()))
	got, _ := io.ReadAll(out)
	assert.Equal(t, "hello", string(got))
}

func BenchmarkBind(b *testing.B) {
	pool, d := newPool(b), new(stubDialer)
	require.NoError(b, ping(b.Context(), pool, "a", d))
	b.ReportAllocs()
	for b.Loop() {
		require.NoError(b, ping(b.Context(), pool, "a", d))
	}
}

func TestPoolGivesUpOnDescriptorsThatNeverCome(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		require.NoError(t, ping(t.Context(), pool, "idle", d))
		d.dialErr = fmt.Errorf("socket: %w", syscall.EMFILE)
		assert.ErrorIs(t, ping(t.Context(), pool, "new", d), syscall.EMFILE)
		assert.EqualValues(t, 1, d.closes.Load())
	})
}

package connection_test

import (
	"context"
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
)

// eachAbort runs test with each way for a callback not to return, and what the error must say of it.
func eachAbort(t *testing.T, test func(t *testing.T, abort func(), want string)) {
	t.Parallel()
	for want, abort := range map[string]func(){"panic: oops": func() { panic("oops") }, "ended its goroutine": runtime.Goexit} {
		t.Run(want, func(t *testing.T) { test(t, abort, want) })
	}
}

// A faulty is a Dialer, a Connection, a helper, a reader and a writer that aborts in one of its methods.
type faulty struct {
	in    string
	abort func()
}

func (f *faulty) at(method string) {
	if f.in == method {
		f.abort()
	}
}

func (f *faulty) Dial(context.Context) (connection.Connection, error) { f.at("Dial"); return f, nil }
func (f *faulty) Close() error                                        { f.at("Close"); return nil }
func (f *faulty) Read([]byte) (int, error)                            { f.at("Read"); return 0, io.EOF }
func (f *faulty) Write(p []byte) (int, error)                         { f.at("Write"); return len(p), nil }

func (f *faulty) Exec(context.Context, *connection.Cmd) (connection.Exit, error) {
	f.at("Exec")
	return connection.Exit{}, nil
}

// escalating escalates to what its function returns.
type escalating struct {
	faulty
	to func() connection.Connection
}

func (e *escalating) Dial(context.Context) (connection.Connection, error) { return e, nil }

func (e *escalating) Escalate(context.Context, connection.Become) (connection.Connection, error) {
	return e.to(), nil
}

// sizedReader's content would travel with the request.
type sizedReader struct{ io.Reader }

func (sizedReader) Len() int { return 1 }

func shared(d connection.Dialer) dialFunc {
	return func(ctx context.Context) (connection.Connection, error) { return connection.DialShared(ctx, d) }
}

func TestAbortOnTheWayInFailsTheCommand(t *testing.T) {
	eachAbort(t, func(t *testing.T, abort func(), want string) {
		pool := newPool(t)
		pool.MaxDials = 1
		for name, target := range map[string]connection.Target{
			"Dial":              {Dialer: &faulty{"Dial", abort}},
			"a bastion's Dial":  {Dialer: shared(&faulty{"Dial", abort})},
			"Exec under become": {Dialer: &faulty{"Exec", abort}, Become: &connection.Become{}},
			"Escalate":          {Dialer: &escalating{to: func() connection.Connection { abort(); return nil }}, Become: &connection.Become{}},
		} {
			assert.ErrorContains(t, pingTarget(t.Context(), pool, target), want, name)
		}
		_, err := pool.Bind(connection.Target{Dialer: new(faulty)}).(connection.Keeper).Keep(t.Context(), 1,
			func(context.Context, connection.Connection) (io.Closer, error) { abort(); return nil, nil })
		assert.ErrorContains(t, err, want)
	})
}

func TestEscalatorThatReturnsNothing(t *testing.T) {
	target := connection.Target{Dialer: &escalating{to: func() connection.Connection { return nil }}, Become: &connection.Become{}}
	assert.ErrorContains(t, pingTarget(t.Context(), newPool(t), target), "escalated to no connection")
}

func TestAbortInCloseIsAnError(t *testing.T) {
	eachAbort(t, func(t *testing.T, abort func(), want string) {
		bad := &faulty{"Close", abort}
		for name, target := range map[string]connection.Target{
			"a login": {Dialer: bad},
			"a user":  {Dialer: &escalating{to: func() connection.Connection { return bad }}, Become: &connection.Become{}},
		} {
			pool := new(connection.Pool)
			require.NoError(t, pingTarget(t.Context(), pool, target))
			require.NoError(t, pool.Bind(target).Reset(t.Context()), name)
			require.NoError(t, pingTarget(t.Context(), pool, target))
			assert.ErrorContains(t, pool.Close(), want, name)
		}

		pool, d := new(connection.Pool), new(stubDialer)
		require.NoError(t, ping(t.Context(), pool, "behind a bastion", shared(bad)))
		login := dialFunc(func(context.Context) (connection.Connection, error) { return stubConn{d}, nil })
		_, err := pool.Bind(connection.Target{Dialer: login}).(connection.Keeper).Keep(t.Context(), 1,
			func(context.Context, connection.Connection) (io.Closer, error) { return bad, nil })
		require.NoError(t, err)
		require.NoError(t, pool.Close())
		assert.EqualValues(t, 1, d.closes.Load(), "the login closes after its helper has failed to")
	})
}

func TestAbortInACommandsStreams(t *testing.T) {
	eachAbort(t, func(t *testing.T, abort func(), want string) {
		_, remote, _ := inProcess(t)
		remote.MaxSessions = 2
		reader, writer := &faulty{"Read", abort}, &faulty{"Write", abort}
		for _, d := range []connection.Dialer{local.Dialer{}, remote} {
			c := newPool(t).Bind(connection.Target{Dialer: d})
			for name, cmd := range map[string]connection.Cmd{
				"Stdout": {Stdout: writer}, "Stderr": {Stderr: writer},
				"streamed Stdin": {Stdin: reader}, "sized Stdin": {Stdin: sizedReader{reader}},
			} {
				cmd.Argv = []string{"/bin/sh", "-c", "echo; echo >&2; cat"}
				_, err := c.Exec(t.Context(), &cmd)
				assert.ErrorContains(t, err, want, name)
			}
			assert.ErrorContains(t, connection.Upload(t.Context(), c, t.TempDir()+"/file", reader, 0o600), want)
			assert.ErrorContains(t, connection.Download(t.Context(), c, "/etc/passwd", writer), want)
			assert.Equal(t, "well", runScript(t, c, "echo well"))
		}
	})
}

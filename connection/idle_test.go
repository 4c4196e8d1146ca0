package connection_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/inventory"
)

// pass lets fake time pass, and what falls due happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// keyedAs dials a stub under another Dialer's key.
type keyedAs struct {
	*stubDialer
	like connection.KeyedDialer
}

func (d keyedAs) DialKey() any { return d.like.DialKey() }

func withPassword(d *stubDialer, n int) keyedAs {
	return keyedAs{d, ssh.Dialer{Host: "a", Password: fmt.Sprint("password", n)}}
}

func TestIdleLoginIsClosedAfterMaxIdleTime(t *testing.T) {
	for set, limit := range map[time.Duration]time.Duration{0: 5 * time.Minute, time.Hour: time.Hour} {
		inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
			pool.MaxIdleTime = set
			for range 3 {
				require.NoError(t, ping(t.Context(), pool, "a", d))
				pass(limit - 1)
			}
			assert.Equal(t, connection.PoolStats{Open: 1, Idle: 1, Dials: 1}, pool.Stats())
			pass(1)
			assert.Equal(t, connection.PoolStats{Dials: 1, MaxIdleTimeClosed: 1}, pool.Stats())
			assert.EqualValues(t, 1, d.closes.Load())
			assert.NoError(t, ping(t.Context(), pool, "a", d))
		})
	}
}

func TestNegativeMaxIdleTimeKeepsALogin(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		pool.MaxIdleTime = -1
		require.NoError(t, ping(t.Context(), pool, "a", d))
		pass(1000 * time.Hour)
		assert.Zero(t, d.closes.Load())
	})
}

func TestHeldLoginOutlastsTimeRotationAndEviction(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		lease := pool.Bind(connection.Target{Host: "a", Dialer: withPassword(d, 1)})
		runScript(t, lease, "true")
		require.NoError(t, ping(t.Context(), pool, "a", withPassword(d, 2)))
		require.NoError(t, pool.Evict(t.Context(), "a"))
		require.NoError(t, pool.Evict(t.Context(), "unknown"))
		assert.EqualValues(t, 1, d.closes.Load(), "Evict waits for the idle one")
		pass(time.Hour)
		assert.Equal(t, connection.PoolStats{Open: 1, InUse: 1, Dials: 2}, pool.Stats())
		require.NoError(t, lease.Close())
		pass(0)
		assert.Zero(t, pool.Stats().Open)
	})
}

func TestRunKeepsItsLoginsThroughAPause(t *testing.T) {
	for _, shared := range []bool{false, true} {
		inFakeTime(t, func(t *testing.T, pool *connection.Pool, _ *stubDialer) {
			host := drovertest.NewHost(t, "web", drovertest.Rule{Command: "true"})
			var runner drover.Runner
			if shared {
				runner.Connections = pool
			}
			command := drover.Task{Action: builtin.Command{Cmd: "true"}}
			pause := drover.Task{Action: builtin.Pause{}, Args: map[string]any{"minutes": 60}}
			start := time.Now()
			_, err := runner.Run(t.Context(), drovertest.Inventory(host), drover.Play{Hosts: "all", Tasks: []drover.Task{command, pause, command, pause}})
			require.NoError(t, err)
			assert.Equal(t, 2*time.Hour, time.Since(start))
			assert.Equal(t, 1, host.Logins())
			pass(5*time.Minute - 1)
			assert.Equal(t, shared, pool.Stats().Open == 1, "the idle time counts from the run's end")
			pass(1)
			assert.Zero(t, pool.Stats().Open)
		})
	}
}

func TestRotationSparesTheLoginOfARunUnderWay(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		ctx, run := lifetime.StartRun(t.Context())
		require.NoError(t, ping(ctx, pool, "a", withPassword(d, 1)))
		require.NoError(t, ping(t.Context(), pool, "a", withPassword(d, 2)))
		require.NoError(t, ping(ctx, pool, "a", withPassword(d, 1)))
		run.End()
		pass(0)
		assert.Equal(t, connection.PoolStats{Open: 1, Idle: 1, Dials: 2, ReplacedClosed: 1}, pool.Stats())

		require.NoError(t, ping(ctx, pool, "late", d))
		pass(time.Hour)
		assert.Zero(t, pool.Stats().Open, "a run that has ended keeps nothing")
	})
}

func TestRotationsLeaveFewLogins(t *testing.T) {
	type dialer = connection.KeyedDialer
	for name, c := range map[string]struct {
		make func(s string) dialer
		open int
	}{
		"password":           {func(s string) dialer { return ssh.Dialer{Password: s} }, 1},
		"key":                {func(s string) dialer { return ssh.Dialer{Keys: [][]byte{[]byte(s)}} }, 1},
		"key file":           {func(s string) dialer { return ssh.Dialer{KeyFiles: []string{s}} }, 1},
		"bastion's password": {func(s string) dialer { return ssh.Dialer{Via: ssh.Dialer{Password: s}} }, 1},
		"container's host":   {func(s string) dialer { return container.Dialer{Via: ssh.Dialer{Password: s}} }, 1},
		"container's become": {func(s string) dialer { return container.Dialer{Become: &connection.Become{Password: s}} }, 1},
		"option":             {func(s string) dialer { return ssh.Dialer{Options: []string{"CertificateFile=" + s}} }, 4},
		"own Dialer":         {func(s string) dialer { return keyedDialer{nil, []string{s}} }, 4},
		"user":               {func(s string) dialer { return ssh.Dialer{User: s} }, 4},
		"address":            {func(s string) dialer { return ssh.Dialer{Host: s} }, 4},
		"bastion":            {func(s string) dialer { return ssh.Dialer{Via: ssh.Dialer{Host: s}} }, 4},
	} {
		inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
			for i := range 20 {
				require.NoError(t, ping(t.Context(), pool, "a", keyedAs{d, c.make(fmt.Sprint(i))}))
			}
			pass(0)
			assert.Equal(t, c.open, pool.Stats().Open, name)
			pass(5 * time.Minute)
			assert.EqualValues(t, 20, d.closes.Load(), name)
		})
	}
}

func TestRotatedBecomePasswordsDoNotPileUpOnALogin(t *testing.T) {
	for passwords, dials := range map[int]int{2: 1, 21: 7} {
		inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
			for i := range 21 {
				become := &connection.Become{Password: fmt.Sprint(i % passwords)}
				require.NoError(t, pingTarget(t.Context(), pool, connection.Target{Host: "a", Dialer: d, Become: become}))
			}
			pass(0)
			assert.EqualValues(t, dials, d.dials.Load())
			assert.LessOrEqual(t, d.escalations.Load()+d.dials.Load()-d.closes.Load(), int32(3), "one login and two shells")
		})
	}
}

func TestCredentialsThatFailReplaceNothing(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		require.NoError(t, ping(t.Context(), pool, "a", withPassword(d, 1)))
		d.dialErr = assert.AnError
		require.Error(t, ping(t.Context(), pool, "a", withPassword(d, 2)))
		pass(0)
		assert.Equal(t, connection.PoolStats{Open: 1, Idle: 1, Dials: 1, FailedDials: 1}, pool.Stats())
	})
}

func TestCredentialsThatAlternateSettle(t *testing.T) {
	for _, n := range []int{2, 5} {
		inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
			for i := range 100 {
				require.NoError(t, ping(t.Context(), pool, "a", withPassword(d, i%n)))
			}
			assert.EqualValues(t, 2*n-1, d.dials.Load())
		})
	}
}

func TestManyAccountsOnOneHostSettle(t *testing.T) {
	for accounts, dials := range map[int]int{4: 4, 10: 16} {
		inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
			for i := range 100 {
				require.NoError(t, ping(t.Context(), pool, "a", keyedAs{d, ssh.Dialer{User: fmt.Sprint(i % accounts)}}))
			}
			assert.EqualValues(t, dials, d.dials.Load())
		})
	}
}

// sessionsOf counts the processes that serve a login of user's on s.
func sessionsOf(ctx context.Context, pool *connection.Pool, s *testenv.Server, user string) string {
	lease := pool.Bind(connection.Target{Host: "observer", Dialer: s.Dialer()})
	defer lease.Close()
	out, _ := tryScript(ctx, lease, `cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' '\n' | grep -c '^sshd.*: `+user+` .priv'`, nil)
	return out
}

func TestTwentyRotationsLeaveOneLoginOnOpenSSH(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{Users: []testenv.User{{Name: "app"}}, Config: []string{"PasswordAuthentication yes"}})
	t.Parallel()
	admin := newPool(t)
	root := admin.Bind(connection.Target{Host: "observer", Dialer: s.Dialer()})
	defer root.Close()
	pool := newPool(t)
	d := s.Dialer()
	d.User = "app"
	d.Options = append(d.Options, "PubkeyAuthentication=no")
	for i := range 20 {
		d.Password = fmt.Sprint("rotated-", i)
		require.Empty(t, runScript(t, root, "echo app:"+d.Password+" | /usr/sbin/chpasswd -c SHA256"))
		require.NoError(t, ping(t.Context(), pool, "web", d))
	}
	assert.Equal(t, 21, s.Logins())
	assert.Eventually(t, func() bool { return sessionsOf(t.Context(), admin, s, "app") == "1" }, patience, 20*time.Millisecond)
	require.NoError(t, pool.Evict(t.Context(), "web"))
	assert.Eventually(t, func() bool { return sessionsOf(t.Context(), admin, s, "app") == "0" }, patience, 20*time.Millisecond)
}

func TestAsyncJobOutlivesAnIdleLoginOnOpenSSH(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{})
	t.Parallel()
	pool := newPool(t)
	pool.MaxIdleTime = time.Nanosecond
	runner := drover.Runner{Connections: pool}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "web", Dialer: s.Dialer()}}}
	run := func(tasks ...drover.Task) {
		_, err := runner.Run(t.Context(), inv, drover.Play{Hosts: "all", Tasks: tasks})
		require.NoError(t, err)
	}
	noop := drover.Task{Action: builtin.Command{Cmd: "true"}}
	job := drover.Task{Action: builtin.Shell{Cmd: "until [ -e ~/go ]; do sleep 0.05; done; touch ~/done"}, Async: &executor.Async{Limit: time.Minute}}
	run(noop, job, noop)
	assert.Equal(t, 1, s.Logins())
	require.Eventually(t, func() bool { return pool.Stats().Open == 0 }, patience, time.Millisecond)
	run(drover.Task{Action: builtin.Shell{Cmd: "touch ~/go; until [ -e ~/done ]; do sleep 0.05; done"}, Timeout: patience})
	assert.Equal(t, 2, s.Logins())
}

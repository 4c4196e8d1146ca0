package connection_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// holding returns a lease that holds its login.
func holding(ctx context.Context, t *testing.T, pool *connection.Pool, host string, d connection.Dialer) connection.Binding {
	lease := pool.Bind(connection.Target{Host: host, Dialer: d})
	_, err := lease.Exec(ctx, &connection.Cmd{Argv: []string{"true"}})
	assert.NoError(t, err)
	return lease
}

func TestLeasesWaitInTurnForRoom(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		pool.MaxLogins = 1
		first := holding(t.Context(), t, pool, "first", d)
		served := make(chan string, 3)
		for _, host := range []string{"a", "b", "c"} {
			go func() {
				defer holding(t.Context(), t, pool, host, d).Close()
				served <- host
			}()
			pass(0)
		}
		brief, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		err := ping(brief, pool, "impatient", d)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "MaxLogins is 1")
		assert.NoError(t, ping(t.Context(), pool, "first", d), "a login that is open needs no room")
		assert.Equal(t, connection.PoolStats{Open: 1, InUse: 1, Waiting: 3, Dials: 1, WaitCount: 4, WaitDuration: time.Hour}, pool.Stats())

		require.NoError(t, first.Close())
		assert.Equal(t, "abc", <-served+<-served+<-served)
		assert.EqualValues(t, 3, pool.Stats().MaxLoginsClosed)
	})
}

func TestPoolCloseEndsAWaitForRoom(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		pool.MaxLogins = 1
		defer holding(t.Context(), t, pool, "a", d).Close()
		go func() { assert.ErrorContains(t, ping(t.Context(), pool, "b", d), "closed") }()
		pass(time.Minute)
		require.NoError(t, pool.Close())
		assert.Equal(t, connection.PoolStats{Dials: 1, WaitCount: 1, WaitDuration: time.Minute}, pool.Stats())
		assert.ErrorContains(t, ping(t.Context(), &connection.Pool{MaxLogins: -1}, "a", d), "MaxLogins is -1")
	})
}

func TestRoomIsTakenFirstFromLoginsThatNoRunUses(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		pool.MaxLogins = 2
		ctx, run := lifetime.StartRun(t.Context())
		defer run.End()
		require.NoError(t, ping(ctx, pool, "kept", d))
		for i := range 20 {
			require.NoError(t, ping(t.Context(), pool, fmt.Sprint(i), new(stubDialer)))
		}
		assert.Zero(t, d.closes.Load())
	})
}

func TestTaskNeverWaitsForItself(t *testing.T) {
	for name, task := range map[string]func(context.Context, *testing.T, *connection.Pool, string, *stubDialer){
		"a delegate": func(ctx context.Context, t *testing.T, pool *connection.Pool, host string, d *stubDialer) {
			defer holding(ctx, t, pool, host, d).Close()
			assert.NoError(t, ping(ctx, pool, "lb", d))
		},
		"two at once": func(ctx context.Context, t *testing.T, pool *connection.Pool, host string, d *stubDialer) {
			other := make(chan connection.Binding)
			go func() { other <- holding(ctx, t, pool, host+"'s peer", d) }()
			defer holding(ctx, t, pool, host, d).Close()
			assert.NoError(t, (<-other).Close())
		},
		"a run of its own": func(ctx context.Context, t *testing.T, pool *connection.Pool, host string, d *stubDialer) {
			defer holding(ctx, t, pool, host, d).Close()
			assert.NoError(t, ping(lifetime.StartTask(ctx), pool, "lb", d))
		},
		"a lease whose login was evicted": func(_ context.Context, t *testing.T, pool *connection.Pool, host string, d *stubDialer) {
			lease := holding(t.Context(), t, pool, host, d)
			defer lease.Close()
			assert.NoError(t, pool.Evict(t.Context(), host))
			runScript(t, lease, "true")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
				pool.MaxLogins = 2
				var tasks sync.WaitGroup
				for i := range 10 {
					tasks.Go(func() { task(lifetime.StartTask(t.Context()), t, pool, fmt.Sprint(i), d) })
				}
				tasks.Wait()
				pass(0)
				assert.LessOrEqual(t, pool.Stats().Open, 2)
			})
		})
	}
}

func TestStepOnADelegateDoesNotWaitForItsOwnTask(t *testing.T) {
	for _, ownContext := range []bool{false, true} {
		inFakeTime(t, func(t *testing.T, pool *connection.Pool, _ *stubDialer) {
			pool.MaxLogins = 1
			var hosts []*drovertest.Host
			for _, name := range []string{"lb", "web1", "web2", "web3"} {
				hosts = append(hosts, drovertest.NewHost(t, name, drovertest.Rule{Command: "*", Delay: time.Second}))
			}
			steps := drover.Steps(func(ctx context.Context, h *drover.Host) error {
				if ownContext {
					ctx = context.Background()
				}
				_, err := drover.Do(ctx, h.On("lb"), builtin.Command{Cmd: "drain"})
				return err
			})
			holder := action.Define(action.Info{Name: "holder"}, func(ctx context.Context, req *action.Request, _ struct{}) (result.Outcome, error) {
				if _, err := req.Conn.Exec(ctx, &connection.Cmd{Argv: []string{"true"}}); err != nil {
					return result.Outcome{}, err
				}
				return steps.Run(ctx, req)
			})
			runner := drover.Runner{Connections: pool}
			play := drover.Play{Hosts: "web*", Tasks: []drover.Task{{Action: holder(struct{}{})}}}
			_, err := runner.Run(t.Context(), drovertest.Inventory(hosts...), play)
			require.NoError(t, err)
			assert.Len(t, hosts[0].Commands(), 3)
		})
	}
}

func TestMaxLoginsHoldsUnderAnyMixOfUses(t *testing.T) {
	for seed := range uint64(20) {
		inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
			pool.MaxLogins = 3
			pool.MaxIdleTime = time.Second
			d.exec = func(n int32) error {
				dials := d.dials.Load()
				assert.LessOrEqual(t, pool.Stats().Open, 3, "seed %d, after %d dials", seed, dials)
				return map[int32]error{0: connection.ErrUnreachable}[n%7]
			}
			var tasks sync.WaitGroup
			for worker := range uint64(8) {
				random := rand.New(rand.NewPCG(seed, worker))
				tasks.Go(func() {
					for range 30 {
						host := fmt.Sprint(random.IntN(6))
						ctx, run := lifetime.StartRun(t.Context())
						ctx, cancel := context.WithTimeout(lifetime.StartTask(ctx), time.Duration(random.IntN(8))*time.Second)
						_ = ping(ctx, pool, host, withPassword(d, random.IntN(2)))
						if random.IntN(5) == 0 {
							_ = pool.Evict(ctx, host)
						}
						cancel()
						run.End()
					}
				})
			}
			tasks.Wait()
			pass(time.Minute)
			stats := pool.Stats()
			assert.Equal(t, []int{0, 0, 0, 0}, []int{stats.Open, stats.InUse, stats.Idle, stats.Waiting})
			assert.EqualValues(t, stats.Dials, d.closes.Load())
		})
	}
}

func TestOneLoginAtATimeReachesHostsBehindABastion(t *testing.T) {
	bastion := testenv.SSHD(t, testenv.Options{})
	s := testenv.SSHD(t, testenv.Options{})
	t.Parallel()
	d := s.Dialer()
	d.Via = bastion.Dialer()
	var inv inventory.Inventory
	for i := range 4 {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: fmt.Sprint("web", i), Dialer: d})
	}
	pool := newPool(t)
	pool.MaxLogins = 1
	runner := drover.Runner{Connections: pool}
	// mkdir fails if two hosts are at it together.
	alone := drover.Task{Action: builtin.Shell{Cmd: "mkdir ~/turn && sleep 0.1 && rmdir ~/turn"}, Timeout: patience}
	_, err := runner.Run(t.Context(), inv, drover.Play{Hosts: "all", Tasks: []drover.Task{alone}})
	require.NoError(t, err)
	assert.Equal(t, 4, s.Logins())
	assert.Equal(t, 1, pool.Stats().Open)
}

package connection_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/inventory"
)

// atOnce runs a shell command on each view, all at the same time.
func atOnce(ctx context.Context, commands map[*drover.Host]string) error {
	errs := make(chan error)
	for view, command := range commands {
		go func() {
			_, err := drover.Do(ctx, view, builtin.Shell{Cmd: command})
			errs <- err
		}()
	}
	var all error
	for range commands {
		all = errors.Join(all, <-errs)
	}
	return all
}

func TestTasksWithSeveralLoginsStayNearMaxLogins(t *testing.T) {
	items := drover.Task{
		Action:     builtin.Command{Cmd: "work"},
		DelegateTo: drover.Template("{{ item }}"),
		Loop:       &executor.Loop{Items: drover.Expr("['lb', inventory_hostname]"), Parallel: 2},
	}
	fanOut := drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
		commands := map[*drover.Host]string{}
		for i := range 40 {
			commands[h.On(fmt.Sprint("web", i))] = "work"
		}
		return atOnce(ctx, commands)
	})}
	for name, c := range map[string]struct {
		hosts string
		task  drover.Task
		takes time.Duration
		most  int
	}{
		"parallel items on delegates": {"web*", items, time.Second, 6},
		"steps at once":               {"lb", fanOut, time.Second, 3},
		"slow steps at once":          {"lb", fanOut, time.Minute, 7},
	} {
		inFakeTime(t, func(t *testing.T, pool *connection.Pool, _ *stubDialer) {
			pool.MaxLogins = 3
			rule := drovertest.Rule{Command: "*", Delay: c.takes}
			hosts := []*drovertest.Host{drovertest.NewHost(t, "lb", rule)}
			for i := range 40 {
				hosts = append(hosts, drovertest.NewHost(t, fmt.Sprint("web", i), rule))
			}
			done := make(chan error, 1)
			go func() {
				runner := drover.Runner{Connections: pool}
				_, err := runner.Run(t.Context(), drovertest.Inventory(hosts...), drover.Play{Hosts: c.hosts, Tasks: []drover.Task{c.task}})
				done <- err
			}()
			most := 0
			for len(done) == 0 {
				pass(time.Second / 4)
				most = max(most, pool.Stats().Open)
			}
			require.NoError(t, <-done)
			assert.LessOrEqual(t, most, c.most, name)
		})
	}
}

func TestTaskGetsAnyNumberOfLoginsInTheEnd(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		pool.MaxLogins = 1
		var tasks sync.WaitGroup
		for i := range 10 {
			tasks.Go(func() {
				ctx, cancel := context.WithTimeout(lifetime.StartTask(t.Context()), time.Hour)
				defer cancel()
				for j := range 4 {
					defer holding(ctx, t, pool, fmt.Sprint(i, "-", j), d).Close()
				}
			})
		}
		tasks.Wait()
		pass(0)
		assert.Equal(t, 1, pool.Stats().Open)
	})
}

func TestOverlappingLeasesStarveNobody(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		pool.MaxLogins = 1
		d.exec = func(int32) error {
			assert.Equal(t, 1, pool.Stats().Open)
			return nil
		}
		var leases sync.WaitGroup
		for i := range 60 {
			leases.Go(func() {
				time.Sleep(time.Duration(i) * time.Second)
				lease := holding(t.Context(), t, pool, "busy", d)
				defer lease.Close()
				time.Sleep(3 * time.Second)
				runScript(t, lease, "true")
			})
		}
		pass(10 * time.Second)
		start := time.Now()
		require.NoError(t, ping(t.Context(), pool, "other", d))
		assert.Less(t, time.Since(start), 10*time.Second)
		leases.Wait()
		stats := pool.Stats()
		assert.EqualValues(t, 3, stats.Dials)
		assert.EqualValues(t, 2, stats.MaxLoginsClosed)
	})
}

func TestEvictReachesADrainingLogin(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		pool.MaxLogins = 1
		early := holding(t.Context(), t, pool, "busy", d)
		other := make(chan error)
		go func() { other <- ping(t.Context(), pool, "other", new(stubDialer)) }()
		pass(time.Second)
		late := holding(t.Context(), t, pool, "busy", d)
		require.NoError(t, early.Close())
		pass(time.Minute)
		runScript(t, late, "true")
		assert.EqualValues(t, 1, d.dials.Load())

		require.NoError(t, pool.Evict(t.Context(), "busy"))
		runScript(t, late, "true")
		assert.EqualValues(t, 2, d.dials.Load())
		require.NoError(t, late.Close())
		assert.NoError(t, <-other)
	})
}

func TestStepsThatWaitForEachOtherFinishOnOpenSSH(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{})
	t.Parallel()
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "a", Dialer: s.Dialer()}, {Name: "b", Dialer: s.Dialer()}}}
	meet := drover.Steps(func(ctx context.Context, h *drover.Host) error {
		return atOnce(ctx, map[*drover.Host]string{
			h:         "touch ~/a; until [ -e ~/b ]; do sleep 0.1; done",
			h.On("b"): "touch ~/b; until [ -e ~/a ]; do sleep 0.1; done",
		})
	})
	pool := newPool(t)
	pool.MaxLogins = 1
	runner := drover.Runner{Connections: pool}
	_, err := runner.Run(t.Context(), inv, drover.Play{Hosts: "a", Tasks: []drover.Task{{Action: meet, Timeout: time.Minute}}})
	require.NoError(t, err)
}

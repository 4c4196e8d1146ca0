package connection_test

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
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
	shell := runScript(t, busy, "echo $PPID")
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
	assert.Equal(t, shell, runScript(t, busy, "echo $PPID"), "a login that is lent stays")
}

func TestMoreTasksAtOnceThanDescriptors(t *testing.T) {
	if withFewDescriptors(t) {
		visit(t, newPool(t), 30, nil, func() error { return nil })
	}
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

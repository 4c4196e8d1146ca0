package python_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/drover/drover"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const debianPython = "/usr/bin/python3"

func write(t testing.TB, dir, name, content string) string {
	name = filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o755))
	return name
}

func logging(t testing.TB) []result.Handler {
	return []result.Handler{result.On(func(_ context.Context, r *result.TaskResult) error {
		if r.Status == result.Failed || r.Status == result.Unreachable {
			t.Logf("%s: %s: %v", r.Task.Name, r.Status, r.Data)
		}
		return nil
	})}
}

// host runs tasks on one target, over a login that lasts as long as the test.
type host struct {
	t testing.TB
	inventory.Host
	runner  drover.Runner
	pool    *connection.Pool
	library *python.Library
}

func newHost(t testing.TB, core string) *host {
	h := &host{
		t: t, pool: &connection.Pool{},
		Host:    inventory.Host{Name: "h", Dialer: local.Dialer{}, Vars: map[string]any{"ansible_async_dir": t.TempDir(), "ansible_remote_tmp": t.TempDir()}},
		library: &python.Library{AnsibleCore: core},
	}
	h.runner.Connections = h.pool
	t.Cleanup(func() { require.NoError(t, h.pool.Close()) })
	return h
}

func (h *host) module(name string, args map[string]any) drover.Task {
	return drover.Task{Action: python.Module{Name: name, Args: args, Library: h.library}}
}

func (h *host) runAll(ctx context.Context, tasks ...drover.Task) (results []*result.TaskResult) {
	runner := h.runner
	runner.Callbacks = append(runner.Callbacks,
		result.On(func(_ context.Context, r *result.TaskResult) error { results = append(results, r); return nil }),
	)
	recap, err := runner.Run(ctx, inventory.Inventory{Hosts: []inventory.Host{h.Host}}, drover.Play{Hosts: h.Name, Tasks: tasks})
	require.NotNil(h.t, recap, "%v", err)
	return results
}

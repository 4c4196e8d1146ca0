package invoke_test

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
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// Most tests here call modules as a task does, through [python.Module], since what
// a module may count on spans the executor, the connection and the kept Python.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const debianPython = "/usr/bin/python3"

// debian returns a program of Debian's ansible-core, which is 2.14 in Debian 12.
func debian(t testing.TB) string {
	testenv.Integration(t)
	return "/usr/bin/ansible-playbook"
}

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
	runner   drover.Runner
	pool     *connection.Pool
	library  *python.Library
	warnings []string
}

func newHost(t testing.TB, core string) *host {
	h := &host{
		t: t, pool: &connection.Pool{},
		Host:    inventory.Host{Name: "h", Dialer: local.Dialer{}, Vars: map[string]any{"ansible_async_dir": t.TempDir(), "ansible_remote_tmp": t.TempDir()}},
		library: &python.Library{AnsibleCore: core, Modules: []string{"testdata/library"}},
	}
	h.runner.Connections = h.pool
	t.Cleanup(func() { require.NoError(t, h.pool.Close()) })
	return h
}

// withEachCore runs test with ansible-core 2.20 on its own Python, and with Debian's 2.14.
func withEachCore(t *testing.T, test func(*testing.T, *host)) {
	for name, pair := range map[string][2]string{"2.20": {testenv.Ansible(t), testenv.Ansible(t) + "/bin/python3"}, "2.14": {debian(t), debianPython}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, pair[0])
			h.Vars["ansible_python_interpreter"] = pair[1]
			test(t, h)
		})
	}
}

func (h *host) module(name string, args map[string]any) drover.Task {
	return drover.Task{Action: python.Module{Name: name, Args: args, Library: h.library}}
}

// code returns a task whose module runs Python text. What that puts in out is its result.
func (h *host) code(text string) drover.Task {
	return h.module("evaluate", map[string]any{"code": text})
}

func (h *host) runAll(ctx context.Context, tasks ...drover.Task) (results []*result.TaskResult) {
	runner := h.runner
	runner.Callbacks = append(runner.Callbacks,
		result.On(func(_ context.Context, r *result.TaskResult) error { results = append(results, r); return nil }),
		result.On(func(_ context.Context, w *result.Warning) error { h.warnings = append(h.warnings, w.Msg); return nil }))
	recap, err := runner.Run(ctx, inventory.Inventory{Hosts: []inventory.Host{h.Host}}, drover.Play{Hosts: h.Name, Tasks: tasks})
	require.NotNil(h.t, recap, "%v", err)
	return results
}

func (h *host) run(task drover.Task) *result.TaskResult {
	h.t.Helper()
	results := h.runAll(h.t.Context(), task)
	require.Len(h.t, results, 1)
	return results[0]
}

// ok returns the data of a task that must not fail.
func (h *host) ok(task drover.Task) map[string]any {
	h.t.Helper()
	r := h.run(task)
	require.Contains(h.t, []result.Status{result.OK, result.Changed}, r.Status, "%v", r.Data)
	return r.Data
}

// fails returns the message of a task that must fail.
func (h *host) fails(task drover.Task) string {
	h.t.Helper()
	r := h.run(task)
	require.Equal(h.t, result.Failed, r.Status, "%v", r.Data)
	return r.Msg
}

// Package pyhost lets tests call Ansible's modules as a task does, through [python.Module].
package pyhost

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// DebianPython is the interpreter of Debian's ansible-core.
const DebianPython = "/usr/bin/python3"

// A Target runs tasks on one host, over a login that lasts as long as the test.
type Target struct {
	T testing.TB
	inventory.Host
	Runner  drover.Runner
	Pool    *connection.Pool
	Library *python.Library
	// Warnings are those of every RunAll so far.
	Warnings []string
}

// New returns this machine as a target, with the modules of the ansible-core at core.
func New(t testing.TB, core string) *Target {
	vars := map[string]any{"ansible_async_dir": t.TempDir(), "ansible_remote_tmp": t.TempDir()}
	h := &Target{
		T:       t,
		Host:    inventory.Host{Name: "h", Dialer: local.Dialer{}, Vars: vars},
		Pool:    &connection.Pool{},
		Library: &python.Library{AnsibleCore: core},
	}
	h.Runner.Connections = h.Pool
	t.Cleanup(func() { require.NoError(t, h.Pool.Close()) })
	return h
}

// Module returns a task that calls a module of the target's library.
func (h *Target) Module(name string, args map[string]any) drover.Task {
	return drover.Task{Action: python.Module{Name: name, Args: args, Library: h.Library}}
}

// RunAll runs the tasks as one play, which must not be refused, and returns their results.
func (h *Target) RunAll(ctx context.Context, tasks ...drover.Task) (results []*result.TaskResult) {
	keepResult := result.On(func(_ context.Context, r *result.TaskResult) error {
		results = append(results, r)
		return nil
	})
	keepWarning := result.On(func(_ context.Context, w *result.Warning) error {
		h.Warnings = append(h.Warnings, w.Msg)
		return nil
	})
	runner := h.Runner
	runner.Callbacks = append(runner.Callbacks, keepResult, keepWarning)
	recap, err := runner.Run(ctx, inventory.Inventory{Hosts: []inventory.Host{h.Host}}, drover.Play{Hosts: h.Name, Tasks: tasks})
	require.NotNil(h.T, recap, "%v", err)
	return results
}

// Write makes an executable file and its folders in dir, and returns its path.
func Write(t testing.TB, dir, name, content string) string {
	name = filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o755))
	return name
}

// Logging returns handlers that put failures in the test's log.
func Logging(t testing.TB) []result.Handler {
	return []result.Handler{result.On(func(_ context.Context, r *result.TaskResult) error {
		if r.Status == result.Failed || r.Status == result.Unreachable {
			t.Logf("%s: %s: %v", r.Task.Name, r.Status, r.Data)
		}
		return nil
	})}
}

package invoke_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/drover/drover"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/result"
)

// Most tests here call modules as a task does, through python.Module, since what
// a module may count on spans the executor, the connection and the kept Python.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// debian returns a program of Debian's ansible-core, which is 2.14 in Debian 12.
func debian(t testing.TB) string {
	testenv.Integration(t)
	return "/usr/bin/ansible-playbook"
}

// host is a target that also has the modules in testdata/library.
type host struct{ *pyhost.Target }

func newHost(t testing.TB, core string) *host {
	h := &host{pyhost.New(t, core)}
	h.Library.Modules = []string{"testdata/library"}
	return h
}

// withEachCore runs test with ansible-core 2.20 on its own Python, and with Debian's 2.14.
func withEachCore(t *testing.T, test func(*testing.T, *host)) {
	for name, pair := range map[string][2]string{"2.20": {testenv.Ansible(t), testenv.Ansible(t) + "/bin/python3"}, "2.14": {debian(t), pyhost.DebianPython}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, pair[0])
			h.Vars["ansible_python_interpreter"] = pair[1]
			test(t, h)
		})
	}
}

// code returns a task whose module runs Python text. What that puts in out is its result.
func (h *host) code(text string) drover.Task {
	return h.Module("evaluate", map[string]any{"code": text})
}

func (h *host) run(task drover.Task) *result.TaskResult {
	h.T.Helper()
	results := h.RunAll(h.T.Context(), task)
	require.Len(h.T, results, 1)
	return results[0]
}

// ok returns the data of a task that must not fail.
func (h *host) ok(task drover.Task) map[string]any {
	h.T.Helper()
	r := h.run(task)
	require.Contains(h.T, []result.Status{result.OK, result.Changed}, r.Status, "%v", r.Data)
	return r.Data
}

// fails returns the message of a task that must fail.
func (h *host) fails(task drover.Task) string {
	h.T.Helper()
	r := h.run(task)
	require.Equal(h.T, result.Failed, r.Status, "%v", r.Data)
	return r.Msg
}

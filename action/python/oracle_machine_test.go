package python_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// A machineCase is a task, and the script that lays out the files that it starts from.
type machineCase struct {
	plant string
	args  map[string]any
}

// TestNativeActionsAgreeWithModulesOnAMachine is TestNativeActionsAgreeWithModules for
// actions that change a system's files. It also compares diffs, owners, warnings and the words of failures.
// The generators keep clear of the differences that docs/compatibility.md lists.
func TestNativeActionsAgreeWithModulesOnAMachine(t *testing.T) {
	seed, _ := strconv.ParseUint(os.Getenv("DROVER_SEED"), 10, 64)
	for _, c := range []struct {
		name string
		// look is the script that prints the state that a task leaves.
		look     string
		cases    int
		generate func(d *dice, check bool) machineCase
	}{
		{"community.general.ini_file", showFiles("/srv/ini"), 120, iniCase},
		{"ansible.posix.authorized_key", showFiles("/home/ann /srv/keys"), 80, keyCase},
		{"apt_repository", showFiles("/etc/apt/sources.list*"), 80, repositoryCase},
		{"cron", showCrontabs, 70, cronCase},
		{"ansible.posix.sysctl", showParameters, 60, sysctlCase},
		{"hostname", showNames, 30, hostnameCase},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newOracleMachine(t)
			d := &dice{Rand: rand.New(rand.NewPCG(seed, 2))}
			statuses := map[result.Status]int{}
			for range c.cases {
				check := d.IntN(5) == 0
				task := c.generate(d, check)
				want, got := task.observeBoth(h, c.name, check, c.look)
				assert.Equal(t, want, got, "seed %d, check %v, %#v after %q", seed, check, task.args, task.plant)
				statuses[want.Statuses[0]]++
			}
			t.Log(statuses)
			assert.Greater(t, statuses[result.Changed], c.cases/4)
			assert.Greater(t, statuses[result.OK], c.cases/30)
		})
	}
}

// newOracleMachine returns a machine whose name and network are its own. Its kernel is
// the real machine's, so it has no file that lists a parameter of that.
func newOracleMachine(t *testing.T) *pyhost.Target {
	h := pyhost.New(t, testenv.Ansible(t))
	t.Parallel()
	m := testenv.NewMachine(t, testenv.MachineOptions{
		Setup: "useradd -m ann; mkdir /srv/keys; rm -f /etc/sysctl.conf /etc/sysctl.d/* /usr/lib/sysctl.d/*",
	})
	for _, namespace := range []string{"/proc/self/ns/uts", "/proc/self/ns/net"} {
		ours, err := os.Readlink(namespace)
		require.NoError(t, err)
		its, err := m.Run("readlink " + namespace)
		require.NoError(t, err)
		require.NotEqual(t, ours, its)
	}
	h.Dialer = m.Dialer()
	h.Vars = map[string]any{"ansible_python_interpreter": "/usr/bin/python3"}
	h.Runner.Diff = true
	return h
}

// showFiles returns a script that prints all that is at and below the paths.
func showFiles(paths string) string {
	return "find " + paths + ` ! -name '.[bp]*' 2>/dev/null | sort | while read -r f; do
stat -c '%N %A %U:%G' "$f"; [ ! -f "$f" ] || cat -A "$f"; done | sed -E 's/\.[0-9]+\.[-0-9@:]+~/.backup/'
`
}

// A machineObservation is what running a task twice gives.
type machineObservation struct {
	Statuses []result.Status
	Data     []map[string]any
	Diffs    [][2]string
	Warnings []string
	State    string
}

// observeBoth runs the case through the module of that name, and then through the native action.
func (c machineCase) observeBoth(h *pyhost.Target, name string, check bool, look string) (theirs, ours machineObservation) {
	theirs = c.observe(h, h.Module(name, nil), check, look)
	ours = c.observe(h, drover.Task{Action: builtin.Actions()[name]}, check, look)
	if name == "apt_repository" {
		// Ansible shows only the lists that it makes or removes, in no order.
		assert.Subset(h.T, ours.Diffs, theirs.Diffs)
		ours.Diffs = theirs.Diffs
	}
	if theirs.Statuses[0] == result.Failed {
		// A native action rejects its options before it looks at anything to warn of.
		theirs.Warnings = ours.Warnings
	}
	return theirs, ours
}

func (c machineCase) observe(h *pyhost.Target, task drover.Task, check bool, look string) (o machineObservation) {
	task.Args = c.args
	task.IgnoreErrors = true
	if check {
		task.Check = executor.On
	}
	tasks := []drover.Task{{Action: builtin.Shell{Cmd: "set -e\n" + c.plant}}, task, task, {Action: builtin.Shell{Cmd: look}}}

	h.Warnings = nil
	h.Runner.Callbacks = []result.Handler{result.On(func(_ context.Context, e *result.FileDiff) error {
		// An action's diff of attributes is its own, and Ansible's of a file that stays as it is shows nothing.
		if e.Diff.Before != e.Diff.After && !strings.HasSuffix(e.Diff.AfterName, "(file attributes)") && e.Diff.After != "\n" {
			o.Diffs = append(o.Diffs, [2]string{e.Diff.Before, e.Diff.After})
		}
		return nil
	})}
	results := h.RunAll(h.T.Context(), tasks...)
	require.Len(h.T, results, len(tasks), results[0].Msg)
	for _, r := range results[1:3] {
		data := maps.Clone(r.Data)
		for _, key := range []string{"diff", "warnings", "deprecations", "exception", "invocation"} {
			delete(data, key)
		}
		if name, ok := data["backup_file"].(string); ok {
			data["backup_file"] = cronBackup.ReplaceAllString(backupSuffix.ReplaceAllString(name, ".backup"), "backup")
		}
		if removed, ok := data["sources_removed"].([]any); ok { // Ansible's have no order.
			data["sources_removed"] = slices.Sorted(slices.Values(decode.Texts(removed)))
		}
		o.Statuses = append(o.Statuses, r.Status)
		o.Data = append(o.Data, data)
	}
	for _, warning := range h.Warnings {
		if !strings.HasPrefix(warning, "Deprecated: Importing") { // That is about the module's own code.
			o.Warnings = append(o.Warnings, warning)
		}
	}
	o.State = fmt.Sprint(results[3].Data["stdout"])
	return o
}

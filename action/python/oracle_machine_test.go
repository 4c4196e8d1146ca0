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
// actions that change a system's files. It also compares diffs, owners and the words of failures.
// The generators keep clear of the differences that docs/compatibility.md lists.
func TestNativeActionsAgreeWithModulesOnAMachine(t *testing.T) {
	seed, _ := strconv.ParseUint(os.Getenv("DROVER_SEED"), 10, 64)
	for _, c := range []struct {
		name, dirs string
		cases      int
		generate   func(d *dice, check bool) machineCase
	}{
		{"community.general.ini_file", "/srv/ini", 120, iniCase},
		{"ansible.posix.authorized_key", "/home/ann /srv/keys", 80, keyCase},
		{"apt_repository", "/etc/apt/sources.list*", 80, repositoryCase},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := pyhost.New(t, testenv.Ansible(t))
			t.Parallel()
			h.Dialer = testenv.NewMachine(t, testenv.MachineOptions{Setup: "useradd -m ann; mkdir /srv/keys"}).Dialer()
			h.Vars = map[string]any{"ansible_python_interpreter": "/usr/bin/python3"}
			h.Runner.Diff = true
			d := &dice{Rand: rand.New(rand.NewPCG(seed, 2))}
			statuses := map[result.Status]int{}
			for range c.cases {
				check := d.IntN(5) == 0
				task := c.generate(d, check)
				want := task.observe(h, h.Module(c.name, nil), check, c.dirs)
				got := task.observe(h, drover.Task{Action: builtin.Actions()[c.name]}, check, c.dirs)
				if c.name == "apt_repository" {
					// Ansible shows only the lists that it makes or removes, in no order.
					assert.Subset(t, got.Diffs, want.Diffs)
					got.Diffs = want.Diffs
				}
				assert.Equal(t, want, got, "seed %d, check %v, %#v after %q", seed, check, task.args, task.plant)
				statuses[want.Statuses[0]]++
			}
			t.Log(statuses)
			assert.Greater(t, statuses[result.Changed], 20)
			assert.Greater(t, statuses[result.OK], 5)
		})
	}
}

// A machineObservation is what running a task twice gives.
type machineObservation struct {
	Statuses []result.Status
	Data     []map[string]any
	Diffs    [][2]string
	Files    string
}

func (c machineCase) observe(h *pyhost.Target, task drover.Task, check bool, dirs string) (o machineObservation) {
	task.Args = c.args
	task.IgnoreErrors = true
	if check {
		task.Check = executor.On
	}
	tasks := []drover.Task{{Action: builtin.Shell{Cmd: "set -e\n" + c.plant}}, task, task}
	look := "find " + dirs + ` ! -name '.[bp]*' 2>/dev/null | sort | while read -r f; do
stat -c '%N %A %U:%G' "$f"; [ ! -f "$f" ] || cat -A "$f"; done | sed -E 's/\.[0-9]+\.[-0-9@:]+~/.backup/'`
	tasks = append(tasks, drover.Task{Action: builtin.Shell{Cmd: look}})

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
			data["backup_file"] = backupSuffix.ReplaceAllString(name, ".backup")
		}
		if removed, ok := data["sources_removed"].([]any); ok { // Ansible's have no order.
			data["sources_removed"] = slices.Sorted(slices.Values(decode.Texts(removed)))
		}
		o.Statuses = append(o.Statuses, r.Status)
		o.Data = append(o.Data, data)
	}
	o.Files = fmt.Sprint(results[3].Data["stdout"])
	return o
}

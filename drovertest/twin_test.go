package drovertest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// TestTwins runs generated sequences of tasks on a simulated machine and on a Debian container, and
// expects the same of both. twin_exclusions_test.go lists what is not compared.
// To repeat one sequence, set DROVER_SEEDS high enough and use -run TestTwins/units/7.
func TestTwins(t *testing.T) {
	testenv.Integration(t)
	sources := twinSources(t)
	var counts twinCounts
	t.Cleanup(func() { t.Log(counts.String()) })
	for i, subject := range twinSubjects {
		for seed := range fleet.Seeds(1) {
			t.Run(fmt.Sprint(subject.name, "/", seed), func(t *testing.T) {
				t.Parallel()
				pair := newTwins(t)
				d := &twinDice{Rand: rand.New(rand.NewPCG(uint64(seed), uint64(i))), sources: sources}
				pair.follow(subject.sequence(d), &counts)
			})
		}
	}
}

// twins are a container and a simulated machine that are to stay alike.
type twins struct {
	t         *testing.T
	container *testenv.Machine
	machine   *drovertest.Host
	// real and simulated are the ways into those two.
	real, simulated twinSide
}

// A twinSide is one of the twins.
type twinSide struct {
	t      *testing.T
	dialer connection.Dialer
	pool   *connection.Pool
	// console is root's, and no task uses it.
	console connection.Connection
}

func newTwinSide(t *testing.T, login, console connection.Dialer) twinSide {
	s := twinSide{t: t, dialer: login, pool: &connection.Pool{}}
	var err error
	s.console, err = console.Dial(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, s.pool.Close())
		assert.NoError(t, s.console.Close())
	})
	return s
}

// follow runs the tasks on both, until they are no longer in the same state.
func (p *twins) follow(tasks []twinTask, counts *twinCounts) {
	// To ask for packages and units is slow, so that is done at intervals.
	const interval = 8
	if !p.sameFiles("the start") || !p.sameSystem("the start") {
		return
	}
	for i, task := range tasks {
		name := fmt.Sprintf("task %d", i)
		want := p.real.run(task)
		got := p.simulated.run(task)
		p.t.Logf("%s: %s: %s", name, want.Status, task)
		counts.add(task.action, want.Status)
		if lines := differences(want.comparable(task), got.comparable(task)); lines != "" {
			p.t.Errorf("%s: %s\n%s", name, task, lines)
		}
		if want.Status == result.Failed && got.Status == result.Failed && task.canFailHalfway() {
			p.evenOut()
		}
		if task.startsUnits() {
			p.settle()
		}
		if !p.sameFiles(name) || (i%interval == 0 || i == len(tasks)-1) && !p.sameSystem(name) {
			return
		}
	}
}

// A twinResult is what a task has reported.
type twinResult struct {
	Status   result.Status
	Data     map[string]any
	Diffs    []result.Diff
	Warnings []string
}

func (s twinSide) run(task twinTask) (r twinResult) {
	keep := result.On(func(_ context.Context, e result.Event) error {
		switch e := e.(type) {
		case *result.TaskResult:
			r.Status = e.Status
			r.Data = e.Data
		case *result.FileDiff:
			r.Diffs = append(r.Diffs, e.Diff)
		case *result.Warning:
			r.Warnings = append(r.Warnings, e.Msg)
		}
		return nil
	})
	one := drover.Task{Action: builtin.Actions()[task.action], Args: task.args, IgnoreErrors: true, Timeout: 30 * time.Second}
	if task.user != "" {
		one.Become = &connection.Become{User: task.user}
	}
	runner := drover.Runner{Connections: s.pool, Check: task.check, Diff: true, Callbacks: []result.Handler{keep}}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "box", Dialer: s.dialer}}}
	_, err := runner.Run(s.t.Context(), inv, drover.Play{Hosts: "all", Tasks: []drover.Task{one}})
	require.NoError(s.t, err, "%s", task)
	return r
}

// flatten returns each plain value within v as text, by a path such as "Data.stat.mode".
func flatten(v any) map[string]string {
	text, _ := json.Marshal(v) // A result has only canonical values.
	var plain any
	_ = json.Unmarshal(text, &plain)
	values := map[string]string{}
	var add func(name string, v any)
	add = func(name string, v any) {
		switch v := v.(type) {
		case map[string]any:
			for key, member := range v {
				add(name+"."+key, member)
			}
		case []any:
			for i, item := range v {
				add(fmt.Sprint(name, ".", i), item)
			}
		default:
			values[name[1:]] = shortened(fmt.Sprint(v))
		}
	}
	add("", plain)
	return values
}

// differences has a line for each name whose values differ.
func differences(want, got map[string]string) string {
	show := func(values map[string]string, name string) string {
		if text, has := values[name]; has {
			return fmt.Sprintf("%q", text)
		}
		return "nothing"
	}
	all := maps.Clone(want)
	maps.Copy(all, got)
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if show(want, name) != show(got, name) {
			fmt.Fprintf(&lines, "≠ %s: real %s, simulated %s\n", name, show(want, name), show(got, name))
		}
	}
	return lines.String()
}

// twinCounts says how the tasks of each action came out in the container.
type twinCounts struct {
	mu      sync.Mutex
	actions map[string]map[result.Status]int
}

func (c *twinCounts) add(action string, status result.Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.actions == nil {
		c.actions = map[string]map[result.Status]int{}
	}
	if c.actions[action] == nil {
		c.actions[action] = map[result.Status]int{}
	}
	c.actions[action][status]++
}

func (c *twinCounts) String() string {
	text := ""
	total := 0
	for _, action := range slices.Sorted(maps.Keys(c.actions)) {
		of := c.actions[action]
		text += fmt.Sprintf("\n%-16s %5d ok %5d changed %5d failed", action, of[result.OK], of[result.Changed], of[result.Failed])
		for _, n := range of {
			total += n
		}
	}
	return fmt.Sprint(total, " tasks compared", text)
}

package drover_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	tasks = []drover.Task
	vars  = map[string]any
	rule  = drovertest.Rule
)

// fleet is fake hosts named h1, h2 and so on, and the events of the last run on them.
type fleet struct {
	drover.Runner
	*drovertest.Recorder
	t     *testing.T
	hosts []*drovertest.Host
	began time.Time
}

// withFleet runs test in fake time. Each host answers "true", "false" and "sleep" (one minute).
func withFleet(t *testing.T, size int, test func(t *testing.T, f *fleet)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fleet{t: t}
		for i := range size {
			f.hosts = append(f.hosts, drovertest.NewHost(t, fmt.Sprint("h", i+1),
				rule{Command: "true"}, rule{Command: "false", Code: 1}, rule{Command: "sleep", Delay: time.Minute}))
		}
		test(t, f)
	})
}

func (f *fleet) host(n int) *drovertest.Host { return f.hosts[n-1] }

func (f *fleet) inventory() inventory.Inventory { return drovertest.Inventory(f.hosts...) }

func (f *fleet) play(ctx context.Context, plays ...drover.Play) (*result.Recap, error) {
	f.Recorder, f.began = new(drovertest.Recorder), time.Now()
	runner := f.Runner
	runner.Callbacks = append(slices.Clone(f.Callbacks), f.Recorder)
	for i := range plays {
		if plays[i].Hosts == "" {
			plays[i].Hosts = "all"
		}
	}
	return runner.Run(ctx, f.inventory(), plays...)
}

// try runs tasks on all hosts.
func (f *fleet) try(list ...drover.Task) (*result.Recap, error) {
	return f.play(f.t.Context(), drover.Play{Tasks: list})
}

// must is try for a run that has to succeed.
func (f *fleet) must(list ...drover.Task) {
	f.t.Helper()
	f.mustPlay(drover.Play{Tasks: list})
}

func (f *fleet) mustPlay(plays ...drover.Play) {
	f.t.Helper()
	_, err := f.play(f.t.Context(), plays...)
	require.NoError(f.t, err, "%s", failures(f.Recorder))
}

func (f *fleet) elapsed() time.Duration { return time.Since(f.began) }

// kinds lists the types of the events that belong to tasks.
func (f *fleet) kinds() []string {
	var names []string
	for _, e := range drovertest.Events[result.Event](f.Recorder) {
		switch e.(type) {
		case *result.PlayStart, *result.HostDone, *result.Recap:
		default:
			names = append(names, strings.TrimPrefix(fmt.Sprintf("%T", e), "*result."))
		}
	}
	return names
}

// starts tells when each host began the named task.
func (f *fleet) starts(task string) map[string]time.Duration {
	at := map[string]time.Duration{}
	for _, e := range drovertest.Events[*result.TaskStart](f.Recorder) {
		if e.Task.Name == task {
			at[e.Host] = e.Time.Sub(f.began)
		}
	}
	return at
}

func failures(rec *drovertest.Recorder) (lines []string) {
	for _, res := range drovertest.Events[*result.TaskResult](rec) {
		if res.Status == result.Failed || res.Status == result.Unreachable {
			lines = append(lines, fmt.Sprintf("%s: %s: %s %v", res.Host, res.Task.Name, res.Msg, res.Data))
		}
	}
	return lines
}

// sh is a task that is named after its command.
func sh(command string) drover.Task {
	return drover.Task{Name: command, Action: builtin.Shell{Cmd: command}}
}

// note is a task that does nothing.
func note(name string) drover.Task { return drover.Task{Name: name, Action: builtin.Debug{Msg: name}} }

// check is a task that fails unless expr holds.
func check(expr drover.Expr) drover.Task {
	return drover.Task{Name: "check", Action: builtin.Assert{That: expr}}
}

func with(task drover.Task, change func(*drover.Task)) drover.Task {
	change(&task)
	return task
}

// failOn is a task that fails on the named hosts.
func failOn(hosts ...string) drover.Task {
	return drover.Task{Name: "risky", Action: do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
		return result.Outcome{Failed: slices.Contains(hosts, req.Host)}, nil
	})}
}

// do is an action made of a function.
func do(run func(context.Context, *action.Request) (result.Outcome, error)) action.ActionPlugin {
	return action.Define(action.Info{Name: "custom", Check: true},
		func(ctx context.Context, req *action.Request, _ struct{}) (result.Outcome, error) {
			return run(ctx, req)
		})(struct{}{})
}

func returning(out result.Outcome, err error) action.ActionPlugin {
	return do(func(context.Context, *action.Request) (result.Outcome, error) { return out, err })
}

// gauge measures how many of its actions run at once. Each takes a second.
type gauge struct {
	mu        sync.Mutex
	now, peak int
}

func (g *gauge) action() action.ActionPlugin {
	add := func(n int) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.now += n
		g.peak = max(g.peak, g.now)
	}
	return do(func(context.Context, *action.Request) (result.Outcome, error) {
		add(1)
		time.Sleep(time.Second)
		add(-1)
		return result.Outcome{}, nil
	})
}

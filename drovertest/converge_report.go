package drovertest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/drover/drover"
	"github.com/drover/drover/drovertest/internal/history"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// A watchedRun is a run that has ended, with what it did to the fake hosts.
type watchedRun struct {
	events Recorder
	err    error
	hosts  []watchedHost
	// discreet has the names of the tasks whose changes must not be shown.
	discreet sync.Map
}

type watchedHost struct {
	*Host
	before, after map[string]string
	entries       []history.Entry
}

func watch(t testing.TB, runner drover.Runner, inv inventory.Inventory, plays []drover.Play) *watchedRun {
	run := new(watchedRun)
	for _, h := range append(slices.Clip(inv.Hosts), inventory.Host{Dialer: inv.Localhost}) {
		fake, ok := h.Dialer.(*Host)
		if ok && !slices.ContainsFunc(run.hosts, func(w watchedHost) bool { return w.Host == fake }) {
			run.hosts = append(run.hosts, watchedHost{Host: fake, before: fake.state(), entries: fake.log.Entries()})
		}
	}
	runner.Callbacks = append(slices.Clip(runner.Callbacks), &run.events)
	runner.Interceptors = append(slices.Clip(runner.Interceptors), run.noteDiscretion)
	_, run.err = runner.Run(t.Context(), inv, plays...)
	for i, h := range run.hosts {
		run.hosts[i].after = h.state()
		run.hosts[i].entries = h.log.Entries()[len(h.entries):]
	}
	return run
}

func (r *watchedRun) noteDiscretion(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
	if c.Request.NoLog || !c.Request.Diff {
		r.discreet.Store(c.Info.Name, true)
	}
	return next(ctx, c)
}

func (r *watchedRun) isDiscreet(task string) bool {
	_, discreet := r.discreet.Load(task)
	return discreet
}

// failures describes the tasks that failed or lost their host, and either were or were not forgiven.
func (r *watchedRun) failures(forgiven bool) (text string) {
	items := map[string]string{} // by host: a task's items come before its result
	for _, e := range Events[result.Event](&r.events) {
		switch e := e.(type) {
		case *result.ItemResult:
			if e.Status == result.Failed {
				items[e.Host] += fmt.Sprintf("  item %s: %s\n", e.Label, reason(e.Report))
			}
		case *result.TaskResult:
			if (e.Status == result.Failed || e.Status == result.Unreachable) && (e.Ignored || e.Rescued) == forgiven {
				text += fmt.Sprintf("%s failed on %s: %s\n%s", describeTask(e.Task), e.Host, reason(e.Report), items[e.Host])
			}
			delete(items, e.Host)
		}
	}
	return text
}

// reason is a failure's message, with the standard error of a command.
func reason(failure result.Report) string {
	stderr, _ := failure.Data["stderr"].(string)
	if strings.Contains(failure.Msg, strings.TrimSpace(stderr)) {
		return strings.TrimSpace(failure.Msg)
	}
	return strings.TrimSpace(failure.Msg + "\n" + stderr)
}

// reportedChanges describes the tasks whose results say that they changed something.
func (r *watchedRun) reportedChanges() string {
	var text strings.Builder
	pending := map[string]string{} // by host: a task's diffs come before its result
	for _, e := range Events[result.Event](&r.events) {
		switch e := e.(type) {
		case *result.FileDiff:
			pending[e.Host] += diffText(e.Diff)
		case *result.TaskResult:
			if e.Changed && e.Steps == 0 {
				fmt.Fprintf(&text, "%s changed %s\n%s", describeTask(e.Task), e.Host, cmp.Or(pending[e.Host], r.deeds(e.Origin)))
			}
			delete(pending, e.Host)
		}
	}
	return text.String()
}

func diffText(d result.Diff) string {
	text := udiff.Unified("before: "+d.BeforeName, "after: "+d.AfterName, d.Before, d.After)
	if d.Note != "" {
		text += strings.TrimSuffix(d.Note, "\n") + "\n"
	}
	return text
}

func describeTask(task result.TaskInfo) string {
	if task.Position == "" {
		return fmt.Sprintf("the task %q", task.Name)
	}
	return fmt.Sprintf("the task %q (%s)", task.Name, task.Position)
}

// deeds lists what a task that has no diff did to its fake host.
func (r *watchedRun) deeds(of result.Origin) (text string) {
	for _, h := range r.hosts {
		for _, entry := range h.entries {
			if h.Name == cmp.Or(of.Delegate, of.Host) && entry.Task == of.Task.Name && !r.isDiscreet(entry.Task) {
				text += "  " + entry.String() + "\n"
			}
		}
	}
	return text
}

// madeChanges describes how the fake hosts differ from before, and which tasks made them so.
func (r *watchedRun) madeChanges() (text string) {
	tasks := map[string]result.TaskInfo{}
	for _, e := range Events[*result.TaskResult](&r.events) {
		tasks[e.Task.Name] = e.Task
	}
	for _, h := range r.hosts {
		if maps.Equal(h.before, h.after) {
			continue
		}
		hidden := false
		for _, name := range changingTasks(h.entries) {
			task := cmp.Or(tasks[name], result.TaskInfo{Name: name})
			hidden = hidden || r.isDiscreet(name)
			text += fmt.Sprintf("%s changed %s\n", describeTask(task), h.Name)
		}
		if !hidden {
			text += difference(h.before, h.after)
		}
	}
	return text
}

// changingTasks names those that changed something. What the test did meanwhile was for the last command's sake.
func changingTasks(entries []history.Entry) (tasks []string) {
	commanding := ""
	for _, entry := range entries {
		task := entry.Task
		switch {
		case entry.Seeded:
			task = commanding
		case entry.Verb == history.Run:
			commanding = task
			continue
		}
		if !slices.Contains(tasks, task) {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

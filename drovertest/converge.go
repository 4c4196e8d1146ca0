package drovertest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/drover/drover"
	"github.com/drover/drover/drovertest/internal/history"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// TestPlays checks that plays converge, and leaves the hosts as the plays make them.
// It runs them three times, and stops at the first run that breaks its rule:
//
//  1. Check mode changes nothing. A task may fail in it, as one does that starts
//     a service whose package is only predicted. That is logged, and no fault.
//  2. The first real run succeeds.
//  3. The second succeeds, reports no change and makes none.
//
// A failure names the task and shows the difference, unless the task has NoLog. On a [Host] it also finds a change
// that its task does not report. Of other hosts it knows only the results. runner may be nil; its Check and Diff are not used.
func TestPlays(t testing.TB, runner *drover.Runner, inv inventory.Inventory, plays ...drover.Play) {
	t.Helper()
	for _, h := range inv.Hosts {
		// All three runs need the same controller.
		if fake, ok := h.Dialer.(*Host); ok && inv.Localhost == nil {
			inv.Localhost = fake.StandInController()
		}
	}
	run := func(check bool) *watchedRun {
		own := *cmp.Or(runner, &drover.Runner{})
		own.Check = check
		own.Diff = true
		return watch(t, own, inv, plays)
	}

	predicted := run(true)
	if changes := predicted.madeChanges(); changes != "" {
		t.Errorf("check mode must change nothing, but:\n%s", changes)
		return
	}
	first := run(false)
	if first.err != nil {
		t.Errorf("the first run must succeed, but: %v", first.err)
		return
	}
	if predicted.err != nil {
		t.Logf("check mode ended early, which is no fault: %v", predicted.err)
	}
	if len(Events[*result.TaskResult](&first.events)) == 0 {
		t.Error("the plays ran no task: do their Hosts match the inventory?")
		return
	}
	second := run(false)
	if second.err != nil {
		t.Errorf("the second run must succeed, but: %v", second.err)
	} else if changes := cmp.Or(second.reportedChanges(), second.madeChanges()); changes != "" {
		t.Errorf("the second run must change nothing, but:\n%s", changes)
	}
}

// A watchedRun is a run that has ended, with what it did to the fake hosts.
type watchedRun struct {
	events Recorder
	err    error
	hosts  []watchedHost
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
	_, run.err = runner.Run(t.Context(), inv, plays...)
	for i, h := range run.hosts {
		run.hosts[i].after = h.state()
		run.hosts[i].entries = h.log.Entries()[len(h.entries):]
	}
	return run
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
			if h.Name == cmp.Or(of.Delegate, of.Host) && entry.Task == of.Task.Name && !of.Task.NoLog {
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
		if !tasks[e.Task.Name].NoLog { // Of two with one name, that one counts.
			tasks[e.Task.Name] = e.Task
		}
	}
	for _, h := range r.hosts {
		if maps.Equal(h.before, h.after) {
			continue
		}
		hidden := false
		for _, name := range changingTasks(h.entries) {
			task := cmp.Or(tasks[name], result.TaskInfo{Name: name})
			hidden = hidden || task.NoLog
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

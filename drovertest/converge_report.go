package drovertest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/drover/drover/drovertest/internal/history"
	"github.com/drover/drover/drovertest/internal/machine"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

// failure says why the run failed, or returns "".
func (r *watchedRun) failure() string {
	if r.err == nil {
		return ""
	}
	return fmt.Sprintf("%v\n%s", r.err, r.failures(false))
}

// failedServices describes the units that tasks have started, and that have failed without those noticing.
func (r *watchedRun) failedServices() (text string) {
	results := Events[*result.TaskResult](&r.events)
	for _, h := range r.hosts {
		for _, name := range machine.NewlyFailed(h.before, h.after) {
			var starter history.Entry
			for _, entry := range h.entries {
				if entry.Verb == "reboot" || entry.Name == name && (entry.Verb == "start" || entry.Verb == "restart") {
					starter = entry
				}
			}
			noticed := func(res *result.TaskResult) bool { return res.Status == result.Failed && isOf(starter, res.Origin) }
			if !starter.Seeded && !slices.ContainsFunc(results, noticed) {
				text += fmt.Sprintf("the service %s has failed on %s, after %s started it\n", name, h.Name, describeTask(starter.Task, starter.Position))
			}
		}
	}
	return text
}

func isOf(entry history.Entry, task result.Origin) bool {
	return entry.ID == task.Task.ID && entry.Host == task.Host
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
				text += fmt.Sprintf("%s failed on %s: %s\n%s", describeTask(e.Task.Name, e.Task.Position), e.Host, reason(e.Report), items[e.Host])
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
			// What is only predicted is no change.
			if _, groups := r.grouping.Load(e.Task.Key); e.Changed && e.Steps == 0 && !e.Task.Check && !groups {
				fmt.Fprintf(&text, "%s changed %s\n%s", describeTask(e.Task.Name, e.Task.Position), e.Host, cmp.Or(pending[e.Host], r.deeds(e.Origin)))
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

func describeTask(name, position string) string {
	if position == "" {
		return fmt.Sprintf("the task %q", name)
	}
	return fmt.Sprintf("the task %q (%s)", name, position)
}

func describeEntry(entry history.Entry) string {
	if entry.NoLog {
		return ""
	}
	if entry.Verb == history.Run {
		return "  " + entry.String() + " (a rule makes no file, not even that of creates, unless its Run does)\n"
	}
	return "  " + entry.String() + "\n"
}

// deeds lists what a task that has no diff did to its fake host.
func (r *watchedRun) deeds(of result.Origin) (text string) {
	for _, h := range r.hosts {
		for _, entry := range h.entries {
			if isOf(entry, of) {
				text += describeEntry(entry)
			}
		}
	}
	return text
}

// madeChanges describes the tasks that have changed the fake hosts, and how those differ from before.
func (r *watchedRun) madeChanges() (text string) {
	for _, h := range r.hosts {
		discreet := false
		var last ability.Caller
		for i, entry := range h.changes() {
			if i == 0 || entry.Caller != last {
				text += fmt.Sprintf("%s changed %s\n", describeTask(entry.Task, entry.Position), h.Name)
			}
			last = entry.Caller
			discreet = discreet || entry.NoLog || !entry.Diff
			text += describeEntry(entry)
		}
		if !discreet {
			text += difference(h.before, h.after)
		}
	}
	return text
}

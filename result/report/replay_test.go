package report_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

func liveOn(host string, id int) result.Origin {
	return result.Origin{Host: host, Task: result.TaskInfo{ID: id, Key: fmt.Sprint(id), Name: fmt.Sprint("T", id)}}
}

func replayedOn(host string, id int) result.Origin {
	o := liveOn(host, id)
	o.Task.Replayed = true
	return o
}

func changedAt(o result.Origin) *result.TaskResult {
	return &result.TaskResult{Origin: o, Report: result.Report{Status: result.Changed, Changed: true}, Duration: time.Second}
}

// mendedRun resumes a, which had failed in an item of task 2, while b had finished task 4.
func mendedRun() []result.Event {
	start := func(o result.Origin) result.Event { return &result.TaskStart{Origin: o} }
	item := func(o result.Origin, label string) result.Event {
		return &result.ItemResult{Origin: o, Report: result.Report{Status: result.OK}, Label: label}
	}
	loop := changedAt(liveOn("a", 2))
	loop.Items = 2
	return []result.Event{
		&result.PlayStart{Name: "P", Hosts: []string{"a", "b"}},
		start(replayedOn("a", 1)), start(replayedOn("b", 1)),
		&result.Included{Origin: replayedOn("a", 1), Name: "more.yml"},
		&result.Notified{Origin: replayedOn("a", 1), Handler: "H"},
		&result.Warning{Origin: replayedOn("a", 1), Msg: "look"},
		changedAt(replayedOn("a", 1)),
		&result.TaskResult{Origin: replayedOn("b", 1), Report: result.Report{Status: result.Failed}, Ignored: true},
		start(replayedOn("b", 2)), start(liveOn("a", 2)), changedAt(replayedOn("b", 2)),
		item(replayedOn("a", 2), "x"), item(liveOn("a", 2), "y"), loop,
		start(replayedOn("b", 3)), changedAt(replayedOn("b", 3)), start(liveOn("a", 3)), changedAt(liveOn("a", 3)),
		start(liveOn("a", 4)), changedAt(liveOn("a", 4)), start(replayedOn("b", 4)), changedAt(replayedOn("b", 4)),
		&result.Recap{},
	}
}

// printed returns what a console prints, without empty lines and banners' stars.
func printed(t *testing.T, c report.Console, events ...result.Event) string {
	var out bytes.Buffer
	c.Out = &out
	feed(t, &c, events...)
	return strings.TrimSpace(regexp.MustCompile(`( \*+)?\n+`).ReplaceAllString(out.String(), "\n"))
}

func TestConsoleSumsUpReplays(t *testing.T) {
	assert.Equal(t, `PLAY [P]
[WARNING]: look
replayed from the journal: 1 task on 2 hosts (2 results: 1 changed, 1 ignored)
TASK [T2]
ok: [a] => (item=y)
TASK [T3]
changed: [a]
TASK [T4]
changed: [a]
also replayed from the journal: 3 tasks on 1 host (3 results: 3 changed), and 1 loop item of resumed tasks
PLAY RECAP
SLOWEST TASKS
     1.00s  T2 (a)
     1.00s  T3 (a)
     1.00s  T4 (a)`, printed(t, report.Console{Slowest: 9}, mendedRun()...))
}

func TestVerboseConsoleMarksReplays(t *testing.T) {
	out := printed(t, report.Console{Verbosity: 2}, mendedRun()...)
	for _, want := range []string{
		"included: more.yml for a (replayed)\n", "NOTIFIED HANDLER H for a (replayed)\n", "fatal: [b] (replayed): FAILED!",
		"ok: [a] (replayed) => (item=x)", "ok: [a] => (item=y)", "TASK [T3]\nchanged: [b] (replayed) => {}\nchanged: [a] => {}\n",
	} {
		assert.Contains(t, out, want)
	}
}

func TestConsoleShowsTheEndOfATaskWhoseStepsWereAllReplayed(t *testing.T) {
	step := replayedOn("a", 2)
	step.Task.Parent = 1
	end := changedAt(liveOn("a", 1))
	end.Steps = 1
	assert.Equal(t, "TASK [T1]\nchanged: [a]\nreplayed from the journal: 1 step of resumed tasks\nPLAY [next]", printed(t, report.Console{},
		&result.TaskStart{Origin: end.Origin}, &result.TaskStart{Origin: step}, changedAt(step), end, &result.PlayStart{Name: "next"}))

	end.Task.Replayed = true
	assert.Equal(t, "replayed from the journal: 1 task on 1 host (1 result: 1 changed)\nPLAY RECAP",
		printed(t, report.Console{}, changedAt(step), end, &result.Recap{}))
	assert.Equal(t, "TASK [T2]\nchanged: [a] (replayed) => {}", printed(t, report.Console{Verbosity: 1}, changedAt(step), end))
}

func TestConsoleNeverHidesWhatStopsAHost(t *testing.T) {
	assert.Equal(t, "TASK [T1]\ncancelled: [a]\nfatal: [b] (replayed): FAILED! => {}", printed(t, report.Console{},
		&result.TaskResult{Origin: replayedOn("a", 1), Report: result.Report{Status: result.Cancelled}},
		&result.TaskResult{Origin: replayedOn("b", 1), Report: result.Report{Status: result.Failed}}))
}

func TestEveryReportTellsOfReplays(t *testing.T) {
	var out bytes.Buffer
	all := handlers(&out)
	for name, want := range map[string]struct {
		text  string
		times int
	}{
		"progress.txt": {"0 running, 3 changes, 5 replayed\n", 1},
		"junit.xml":    {"<system-out>replayed from the journal", 5},
		"slog.txt":     {"duration=1s replayed=true", 4},
		"plan.txt":     {"(replayed from the journal)", 5},
	} {
		out.Reset()
		feed(t, all[name], mendedRun()...)
		assert.Equal(t, want.times, strings.Count(out.String(), want.text), out.String())
	}

	out.Reset()
	events := mendedRun()
	events = events[:len(events)-1]
	feed(t, &report.JSONLines{Out: &out}, events...)
	assert.Equal(t, events, read(t, out.String()))
}

func TestResumedPlanIsIncomplete(t *testing.T) {
	o := replayedOn("a", 1)
	o.Task.Check = true
	var out bytes.Buffer
	feed(t, &report.Plan{Out: &out}, &result.PlayStart{Hosts: []string{"a"}, Check: true}, changedAt(o), &result.Recap{})
	assert.Regexp(t, "^INCOMPLETE PLAN: some results are from an earlier run's journal", out.String())
}

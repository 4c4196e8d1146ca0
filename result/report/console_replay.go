package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/drover/drover/result"
)

// isReplay reports whether a result only repeats what an earlier run has settled.
// One that stops its host is news, even if its task is from the journal.
func isReplay(e *result.TaskResult) bool {
	return e.Task.Replayed && (!wentWrong(e.Status) || e.Ignored || e.Rescued)
}

// replayMark is what follows the host in the line of a replayed event.
func replayMark(task result.TaskInfo) string {
	if task.Replayed {
		return " (replayed)"
	}
	return ""
}

// replays is what a Console has kept back of one play.
//
// A play has two summaries at most: one before its first live banner, and one at its end. In between,
// a mended host may run each task while the others replay it, and a line for each would bury that host's own.
type replays struct {
	replayCounts
	summed bool              // the play has had its first summary
	open   map[openKey]parts // what has been replayed of the tasks under way
}

// replayCounts is what the next summary tells of.
type replayCounts struct {
	tasks, hosts map[string]bool
	outcomes     map[string]int
	parts        parts // of tasks that were not replayed whole
}

type parts struct{ items, steps int }

// keepBack takes note of a replayed event, and reports whether e is one that is not to be printed.
func (r *replays) keepBack(e result.Event) bool {
	switch e := e.(type) {
	case *result.TaskStart:
		return e.Task.Replayed
	case *result.Included:
		return e.Task.Replayed
	case *result.Notified:
		return e.Task.Replayed
	case *result.ItemResult:
		if e.Task.Replayed {
			r.addParts(openKey{e.Host, e.Task.ID}, parts{items: 1})
		}
		return e.Task.Replayed
	case *result.TaskResult:
		if isReplay(e) {
			r.addResult(e)
		}
		return isReplay(e)
	}
	return false
}

func (r *replays) addParts(key openKey, more parts) {
	if r.open == nil {
		r.open = map[openKey]parts{}
	}
	r.open[key] = r.open[key].plus(more)
}

func (p parts) plus(more parts) parts { return parts{p.items + more.items, p.steps + more.steps} }

func (r *replays) addResult(e *result.TaskResult) {
	delete(r.open, openKey{e.Host, e.Task.ID})
	if e.Task.Parent != 0 {
		r.addParts(openKey{e.Host, e.Task.Parent}, parts{steps: 1})
		return
	}
	if kindOf(e.Task) == result.ControlTask {
		return // The recap does not count it either.
	}
	if r.tasks == nil {
		r.tasks = map[string]bool{}
		r.hosts = map[string]bool{}
		r.outcomes = map[string]int{}
	}
	r.tasks[cmp.Or(e.Task.Key, strconv.Itoa(e.Task.ID))] = true
	r.hosts[e.Host] = true
	switch {
	case e.Ignored:
		r.outcomes["ignored"]++
	case e.Rescued:
		r.outcomes["rescued"]++
	default:
		r.outcomes[string(e.Status)]++
	}
}

// endLive counts the replayed parts of a task that was not itself replayed, and reports whether it had no others.
func (r *replays) endLive(e *result.TaskResult) (onlyReplayed bool) {
	key := openKey{e.Host, e.Task.ID}
	kept, had := r.open[key]
	delete(r.open, key)
	r.parts = r.parts.plus(kept)
	return had && kept.items >= e.Items && kept.steps >= e.Steps
}

// summary is empty if there is nothing to tell.
func (n replayCounts) summary() string {
	var whole, partial, outcomes []string
	total := 0
	for _, name := range []string{"ok", "changed", "skipped", "rescued", "ignored"} {
		if count := n.outcomes[name]; count > 0 {
			total += count
			outcomes = append(outcomes, fmt.Sprintf("%d %s", count, name))
		}
	}
	if total > 0 {
		whole = append(whole, fmt.Sprintf("%s on %s (%s: %s)",
			plural(len(n.tasks), "task"), plural(len(n.hosts), "host"), plural(total, "result"), strings.Join(outcomes, ", ")))
	}
	if n.parts.items > 0 {
		partial = append(partial, plural(n.parts.items, "loop item"))
	}
	if n.parts.steps > 0 {
		partial = append(partial, plural(n.parts.steps, "step"))
	}
	if partial != nil {
		whole = append(whole, strings.Join(partial, " and ")+" of resumed tasks")
	}
	return strings.Join(whole, ", and ")
}

// sumUpReplays prints what has been kept back since the last summary, if anything.
func (c *Console) sumUpReplays() {
	text := c.replays.summary()
	if text == "" {
		return
	}
	c.flushIncluded()
	if c.replays.summed {
		c.print(cyan, "\nalso replayed from the journal: "+text)
	} else {
		c.print(cyan, "\nreplayed from the journal: "+text)
	}
	c.replays.replayCounts = replayCounts{}
	c.replays.summed = true
}

// endReplays closes the account of a play.
func (c *Console) endReplays() {
	c.sumUpReplays()
	c.replays = replays{}
}

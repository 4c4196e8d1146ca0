package report

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/drover/drover/result"
)

// Console prints a run in ansible-playbook's default layout. The zero value
// writes to standard output. Diffs appear when the run is in diff mode.
// What a resumed run replays from its journal is summed up, in two lines for a play at most.
type Console struct {
	// Out takes the report. Nil means standard output.
	Out io.Writer
	// Warnings takes the warnings. Nil means Out.
	Warnings io.Writer
	Color    Color
	// Verbosity 1 prints every result's data, and replayed results too. 2 adds
	// positions, retried results and notifications, and 3 indents the data.
	Verbosity int
	// Live prints commands' output line by line as they run.
	Live bool
	// Slowest is how many of the slowest tasks to list after the recap. Replayed ones are left out.
	Slowest int

	// The rest is the state of one run, which setUp resets at its first event.
	ready    bool
	colored  bool
	width    int
	err      error // the first in writing the current event
	buffer   *bufio.Writer
	banner   int // the ID of the task whose banner was printed last
	newest   int // the highest ID of a task that has started
	warned   map[string]bool
	included []inclusion
	live     map[liveKey][]byte
	times    timings
	replays  replays
}

// Handle implements [result.Handler].
func (c *Console) Handle(_ context.Context, e result.Event) error {
	if !c.ready {
		c.setUp()
	}
	c.err = nil
	if c.Verbosity == 0 && c.replays.keepBack(e) {
		return nil
	}
	switch e := e.(type) {
	case *result.PlayStart:
		c.play(e)
	case *result.TaskStart:
		// Only the first host to start a task prints its banner here. Results print it again if need be.
		if e.Task.ID > c.newest {
			c.newest = e.Task.ID
			c.task(e.Origin)
		}
	case *result.Output:
		c.output(e)
	case *result.FileDiff:
		c.task(e.Origin)
		c.diff(e.Diff)
	case *result.ItemResult:
		c.item(e)
	case *result.TaskResult:
		c.result(e)
	case *result.Included:
		c.include(e)
	case *result.Warning:
		c.warn(e.Msg)
	case *result.Recap:
		c.recap(e)
	default:
		c.progress(e)
	}
	return c.err
}

func (c *Console) setUp() {
	if c.Out == nil {
		c.Out = os.Stdout
	}
	width, _ := terminal(c.Out)
	c.ready = true
	c.colored = c.Color.on(c.Out)
	c.width = max(width, 80)
	c.banner = 0
	c.newest = 0
	c.times = nil
	c.warned = map[string]bool{}
	c.live = map[liveKey][]byte{}
}

// print writes one line of text that is already safe.
func (c *Console) print(h hue, text string) {
	if _, err := io.WriteString(c.Out, h.paint(text, c.colored)+"\n"); c.err == nil {
		c.err = err
	}
}

func (c *Console) heading(title string) {
	c.flushIncluded()
	c.print(plain, "\n"+title+" "+strings.Repeat("*", max(c.width-1-utf8.RuneCountInString(title), 3)))
}

func (c *Console) play(e *result.PlayStart) {
	c.endReplays()
	c.banner = 0
	c.heading("PLAY [" + line(strings.TrimSpace(e.Name)) + "]")
	if e.NoMatch {
		c.print(cyan, "skipping: no hosts matched")
	}
}

// task prints the banner of the task that the next line is about, unless it is the last one printed.
func (c *Console) task(o result.Origin) {
	if o.Task.ID == c.banner {
		return
	}
	c.banner = o.Task.ID
	if !c.replays.summed {
		c.sumUpReplays()
	}
	kind := "TASK"
	if o.Task.Handler {
		kind = "RUNNING HANDLER"
	}
	c.heading(kind + " [" + line(strings.TrimSpace(o.Task.Name)) + "]")
	if c.Verbosity >= 2 && o.Task.Position != "" {
		c.print(grey, "task path: "+line(o.Task.Position))
	}
}

func where(o result.Origin) string {
	if o.Delegate != "" {
		return "[" + line(o.Host+" -> "+o.Delegate) + "]"
	}
	return "[" + line(o.Host) + "]"
}

// silent reports whether a success needs no line: meta tasks and includes show otherwise.
func silent(o result.Origin, r result.Report) bool {
	kind := kindOf(o.Task)
	return r.Status == result.OK && (kind == result.ControlTask || kind == result.IncludeTask)
}

// storedKinds has the kinds of tasks in those stored logs whose events have neither keys nor kinds.
var storedKinds = map[string]result.Kind{
	"meta": result.ControlTask, "debug": result.MessageTask, "include_tasks": result.IncludeTask, "include_role": result.IncludeTask,
}

func kindOf(task result.TaskInfo) result.Kind {
	if task.Key == "" && task.Kind == "" {
		return storedKinds[task.Action]
	}
	return task.Kind
}

var hues = map[result.Status]hue{
	result.OK: green, result.Changed: yellow, result.Skipped: cyan,
	result.Failed: red, result.Unreachable: bright, result.Cancelled: purple,
}

func (c *Console) item(e *result.ItemResult) {
	c.flushLive(e.Origin)
	if silent(e.Origin, e.Report) {
		return
	}
	c.task(e.Origin)
	label := "(item=" + line(e.Label) + ")"
	mark := replayMark(e.Task)
	switch e.Status {
	case result.Failed:
		c.printData(red, "failed: "+where(e.Origin)+mark+" "+label+" => ", e.Origin, e.Report)
	case result.Skipped:
		c.printDetails(cyan, "skipping: ["+line(e.Host)+"]"+mark+" => "+label+" ", e.Origin, e.Report)
	default:
		c.printDetails(hues[e.Status], string(e.Status)+": "+where(e.Origin)+mark+" => "+label, e.Origin, e.Report)
	}
}

func (c *Console) result(e *result.TaskResult) {
	c.flushLive(e.Origin)
	if c.Slowest > 0 && !e.Task.Replayed {
		c.times.add(e)
	}
	// The items of a loop speak for it, though Ansible sums up a debug loop that failed.
	summarised := e.Items > 0 && (e.Status == result.OK || e.Status == result.Changed || e.Status == result.Failed && kindOf(e.Task) != result.MessageTask)
	// So do a task's steps, unless it fails.
	summarised = summarised || e.Steps > 0 && (e.Status == result.OK || e.Status == result.Changed)
	// They cannot if none of them was printed. A replayed loop has no events for its items.
	if c.replays.endLive(e) || e.Task.Replayed && e.Steps == 0 {
		summarised = false
	}
	if silent(e.Origin, e.Report) || summarised && !e.Ignored {
		return
	}
	c.task(e.Origin)
	mark := replayMark(e.Task)
	if e.Status == result.Cancelled {
		mark = "" // That has happened in this run.
	}
	switch {
	case summarised:
	case e.Status == result.Failed || e.Status == result.Unreachable:
		c.printData(hues[e.Status], fmt.Sprintf("fatal: %s: %s! => ", where(e.Origin)+mark, strings.ToUpper(string(e.Status))), e.Origin, e.Report)
	case e.Status == result.Skipped:
		c.printDetails(cyan, "skipping: ["+line(e.Host)+"]"+mark, e.Origin, e.Report)
	default:
		c.printDetails(hues[e.Status], string(e.Status)+": "+where(e.Origin)+mark, e.Origin, e.Report)
	}
	if e.Via != "" && c.Verbosity >= 2 {
		c.print(cyan, "...via "+line(e.Via))
	}
	if e.Ignored {
		c.print(cyan, "...ignoring")
	}
}

// printDetails prints the line of a result that went well, with its data if that is to be shown.
func (c *Console) printDetails(h hue, text string, o result.Origin, r result.Report) {
	if c.Verbosity == 0 && !r.Show {
		c.print(h, text)
		return
	}
	c.printData(h, text+" => ", o, r)
}

// printData prints text and then a result's data. A line of ordinary length is one write.
func (c *Console) printData(h hue, text string, o result.Origin, r result.Report) {
	if c.buffer == nil {
		c.buffer = bufio.NewWriterSize(nil, pieceSize)
	}
	c.buffer.Reset(c.Out)
	on, off := h.codes(c.colored)
	_, _ = c.buffer.WriteString(on + text) // Flush reports the first error.
	writeData(c.buffer, shownData(o, r), r.Show || c.Verbosity >= 3)
	_, _ = c.buffer.WriteString(off + "\n")
	if err := c.buffer.Flush(); c.err == nil {
		c.err = err
	}
}

// shownData returns the members of a result that Ansible prints.
func shownData(o result.Origin, r result.Report) map[string]any {
	// Not maps.Clone, whose copy of a nil map could not take the message below.
	data := make(map[string]any, len(r.Data))
	maps.Copy(data, r.Data)
	hidden := []string{"failed", "skipped", "invocation", "diff", "warnings"} // The last two have events of their own.
	if kindOf(o.Task) == result.MessageTask && !o.Task.NoLog {
		hidden = append(hidden, "changed", "attempts", "failed_when_result", "ansible_loop_var")
		if _, ok := data["msg"]; ok {
			data = map[string]any{"msg": data["msg"]}
		}
	}
	for _, key := range hidden {
		delete(data, key)
	}
	if _, explained := data["msg"]; !explained && r.Status == result.Failed && r.Msg != "" {
		data["msg"] = r.Msg
	}
	return data
}

// progress prints the events that say how a long task is going.
func (c *Console) progress(e result.Event) {
	switch e := e.(type) {
	case *result.Retry:
		c.flushLive(e.Origin)
		c.task(e.Origin)
		text := fmt.Sprintf("FAILED - RETRYING: %s: %s (%d retries left).", where(e.Origin), line(e.Task.Name), e.Left)
		if c.Verbosity >= 2 {
			c.printData(grey, text+"Result was: ", e.Origin, e.Report)
		} else {
			c.print(grey, text)
		}
	case *result.AsyncPoll:
		c.task(e.Origin)
		c.print(grey, fmt.Sprintf("ASYNC POLL on %s: jid=%s started=True finished=False", line(e.Host), line(e.JobID)))
	case *result.AsyncDone:
		verdict := "OK"
		if e.Failed {
			verdict = "FAILED"
		}
		c.task(e.Origin)
		c.print(grey, fmt.Sprintf("ASYNC %s on %s: jid=%s", verdict, line(e.Host), line(e.JobID)))
	case *result.Notified:
		if c.Verbosity >= 2 {
			c.task(e.Origin)
			c.print(grey, fmt.Sprintf("NOTIFIED HANDLER %s for %s%s", line(e.Handler), line(e.Host), replayMark(e.Task)))
		}
	}
}

func (c *Console) warn(msg string) {
	const remembered = 10000
	if c.warned[msg] {
		return
	}
	if len(c.warned) < remembered {
		c.warned[msg] = true
	}
	w := cmp.Or(c.Warnings, c.Out)
	_, c.err = fmt.Fprintln(w, purple.paint("[WARNING]: "+indent(msg), c.Color.on(w)))
}

// indent makes text safe, and keeps its later lines from passing for the console's own.
func indent(text string) string { return strings.ReplaceAll(block(text), "\n", "\n  ") }

// inclusion is one "included" line, which lists every host that included the same thing.
type inclusion struct {
	name, label string
	mark        string
	hosts       []string
}

func (c *Console) include(e *result.Included) {
	c.task(e.Origin)
	mark := replayMark(e.Task)
	// Hosts mostly include the same few things, so the search starts from the end and is short.
	for i := len(c.included) - 1; i >= max(len(c.included)-64, 0); i-- {
		if in := &c.included[i]; in.name == e.Name && in.label == e.Label && in.mark == mark && in.hosts[len(in.hosts)-1] != e.Host {
			in.hosts = append(in.hosts, e.Host)
			return
		}
	}
	c.included = append(c.included, inclusion{e.Name, e.Label, mark, []string{e.Host}})
}

func (c *Console) flushIncluded() {
	for _, in := range c.included {
		text := "included: " + in.name + " for " + strings.Join(in.hosts, ", ") + in.mark
		if in.label != "" {
			text += " => (item=" + in.label + ")"
		}
		c.print(cyan, line(text))
	}
	c.included = nil
}

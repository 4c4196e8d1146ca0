package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/result"
)

// Progress sums up a run on many hosts: how many are done, failed and running,
// and the current task. Only failures and warnings get lines of their own. On a
// terminal the summary is redrawn in place; elsewhere it is printed as plain
// lines, at most one every few seconds. Results from a journal are counted
// as replayed, and not as changes.
type Progress struct {
	// Out takes the report. Nil means standard output.
	Out   io.Writer
	Color Color

	mu    sync.Mutex
	state *progress
}

const (
	redrawEvery = 100 * time.Millisecond
	printEvery  = 5 * time.Second
)

// progress is the state of one run. Progress.mu guards it, since a timer draws it too.
type progress struct {
	out     io.Writer
	redraws bool
	colored bool
	err     error

	began, shownAt time.Time
	shown          string
	pending        *time.Timer

	play, task                   string
	hosts, done, failed, running int
	changed, replayed            int
}

// Handle implements [result.Handler].
func (p *Progress) Handle(_ context.Context, e result.Event) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state == nil {
		out := cmp.Or[io.Writer](p.Out, os.Stdout)
		_, isTerminal := terminal(out)
		p.state = &progress{out: out, redraws: isTerminal, colored: p.Color.on(out), began: time.Now()}
	}
	s := p.state
	s.count(e)
	if recap, ok := e.(*result.Recap); ok {
		s.finish(recap)
		p.state = nil
	} else {
		p.refresh(s)
	}
	return s.err
}

// refresh shows the summary now or, if it was shown a moment ago, soon.
func (p *Progress) refresh(s *progress) {
	every := printEvery
	if s.redraws {
		every = redrawEvery
	}
	wait := every - time.Since(s.shownAt)
	if wait <= 0 {
		s.show()
	} else if s.pending == nil {
		s.pending = time.AfterFunc(wait, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			s.pending = nil
			if p.state != s {
				return // The run ended while this waited for the lock.
			}
			// Nothing above this goroutine would catch a panic in the writer.
			err := contain.Call(func() error {
				s.show()
				return nil
			})
			s.err = cmp.Or(s.err, err)
		})
	}
}

func (s *progress) count(e result.Event) {
	switch e := e.(type) {
	case *result.PlayStart:
		s.conclude()
		s.play = line(e.Name)
		s.task = ""
		s.hosts = len(e.Hosts)
		s.done = 0
		s.failed = 0
		s.changed = 0
		s.replayed = 0
	case *result.TaskStart:
		s.task = line(e.Task.Name)
		if e.Task.Parent == 0 {
			s.running++
		}
	case *result.TaskResult:
		s.result(e)
	case *result.HostDone:
		if e.Status == result.OK {
			s.done++
		} else if e.Status != result.Cancelled {
			s.failed++
		}
	case *result.Warning:
		s.note(purple, "warning: "+line(e.Msg))
	}
}

func (s *progress) result(e *result.TaskResult) {
	if e.Task.Parent == 0 {
		s.running--
	}
	if isReplay(e) {
		if e.Steps == 0 && kindOf(e.Task) != result.ControlTask {
			s.replayed++
		}
		return
	}
	if e.Changed && e.Steps == 0 {
		s.changed++
	}
	if (e.Status == result.Failed || e.Status == result.Unreachable) && !e.Ignored && !e.Rescued {
		s.note(red, fmt.Sprintf("%s: %s %s: %s", e.Status, where(e.Origin), line(e.Task.Name), line(e.Msg)))
	}
}

func (s *progress) summary() string {
	text := fmt.Sprintf("%s: %d/%d done, %d failed, %d running, %d changes", s.play, s.done, s.hosts, s.failed, s.running, s.changed)
	if s.replayed > 0 {
		text += fmt.Sprintf(", %d replayed", s.replayed)
	}
	if s.running > 0 {
		text += " | " + s.task
	}
	return text
}

func (s *progress) write(text string) {
	if _, err := io.WriteString(s.out, text); s.err == nil {
		s.err = err
	}
}

const clearLine = "\r\x1b[K"

func (s *progress) show() {
	text := s.summary()
	if s.play == "" || text == s.shown {
		return
	}
	s.shown = text
	s.shownAt = time.Now()
	if !s.redraws {
		s.write(text + "\n")
		return
	}
	// With wrapping off, a line that is too long, in any script, stays one line.
	s.write(clearLine + "\x1b[?7l" + text + "\x1b[?7h")
}

// note prints a line that stays, above the summary.
func (s *progress) note(h hue, text string) {
	if s.redraws {
		s.write(clearLine)
		s.shown = ""
		s.shownAt = time.Time{}
	}
	s.write(h.paint(text, s.colored) + "\n")
}

// conclude leaves the summary of the play that has ended.
func (s *progress) conclude() {
	if s.play != "" && (s.redraws || s.summary() != s.shown) {
		s.note(plain, s.summary())
	}
}

func (s *progress) finish(recap *result.Recap) {
	if s.pending != nil {
		s.pending.Stop()
	}
	s.conclude()
	total := len(recap.Hosts)
	// A host that never ran a task has no counts.
	for _, host := range recap.Unfinished {
		if _, counted := recap.Hosts[host]; !counted {
			total++
		}
	}
	h := green
	parts := []string{fmt.Sprintf("%d hosts", total)}
	mention := func(hosts []string, state string) {
		if len(hosts) > 0 {
			h = red
			parts = append(parts, fmt.Sprintf("%d %s", len(hosts), state))
		}
	}
	mention(recap.Failed, "failed")
	mention(recap.Unreachable, "unreachable")
	mention(recap.Unfinished, "unfinished")
	verb := "finished"
	if recap.Aborted != "" {
		h = red
		verb = "aborted"
	}
	s.note(h, fmt.Sprintf("%s after %v: %s", verb, time.Since(s.began).Round(100*time.Millisecond), strings.Join(parts, ", ")))
}

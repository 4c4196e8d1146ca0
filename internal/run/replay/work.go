package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
)

// Work is one host's task, loop item or step in this run. It is safe for concurrent use.
// A run without a journal has nil for each, on which the methods that executors call do nothing.
type Work struct {
	j          *Journal
	task       *Work // that it is, or is a part of
	list       *List // that it is an item of, or nil
	item       any
	definition *Definition // the task's
	about      record      // what all its records have
	undoes     string      // as in Place
	past       *entry      // nil if no earlier run has got to it
	mended     bool        // past is of another definition
	closed     bool        // it, or what it is a part of, is finished: nothing may run
	repeats    bool        // see Repeats
	owed       []string    // see Owed
	known      int         // how many secrets the run knew when it began

	// Label is a loop item's, for the question whether to run it again.
	Label string

	mu        sync.Mutex
	begun     bool
	decided   bool // what to do about its being in flight
	unsure    bool // it stays in flight
	reached   bool // a command of it has got to a host
	failed    bool // in this run
	blank     bool // it is taken as done
	reloads   bool
	calls     bool
	job       string
	after     []func() // to call once its result is written
	abandoned error    // a task's
	function  function
}

// Of returns the work behind a Journal field of package scope.
func Of(field any) *Work {
	w, _ := field.(*Work)
	return w
}

// Acts reports whether an action can change anything outside the run.
func Acts(info action.Info) bool {
	// Nobody may take a gate that was waiting for one that was passed.
	return !info.Pure && !info.Reloads && !info.Gate && info.Steers == ""
}

func (w *Work) continues(past *entry) {
	if past == nil {
		return
	}
	past.claim(w.j.pass)
	w.past = past
	w.closed = w.closed || past.result != nil
	if past.inFlight() {
		w.job = past.job
	}
}

func (w *Work) record(k kind) *record {
	r := w.about
	r.Kind = k
	return &r
}

// part returns the work of a part. Its name has to be the same in every run.
func (w *Work) part(name string) *Work {
	part := &Work{j: w.j, task: w.task, definition: w.definition, about: w.about, undoes: w.undoes, closed: w.closed, known: w.j.secretsKnown()}
	part.about.Part = append(slices.Clip(w.about.Part), name)
	part.about.Step = ""
	part.about.Overlaps = false
	part.about.Twin = false
	part.continues(w.past.part(name))
	return part
}

// loop returns the work whose item this is, or nil.
func (w *Work) loop() *Work {
	if w.list == nil {
		return nil
	}
	return w.list.whole
}

// numbered returns name with a count of the times that it was seen before.
func numbered(seen map[string]int, name string) string {
	seen[name]++
	return name + ":" + strconv.Itoa(seen[name])
}

// unnumbered returns the name that was given to numbered, which for a step is the digest of its definition.
func unnumbered(name string) string {
	given, _, _ := strings.Cut(name, ":")
	return given
}

// Reload notes that the work's action is one with [action.Info.Reloads].
func (w *Work) Reload() {
	for ; w != nil; w = w.loop() {
		w.locked(func() { w.reloads = true })
	}
}

// Sent notes that the work has sent a command, and how that ended.
func (w *Work) Sent(err error) {
	if w != nil && !neverStarted(err) {
		w.locked(func() { w.reached = true })
	}
}

func neverStarted(err error) bool {
	return errors.Is(err, shell.ErrNotStarted) || errors.Is(err, shell.ErrNoLogin)
}

func (w *Work) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// Begin is called before the work does anything that [Acts], and returns once that is on record.
// If it returns true the work must not run, and has that outcome and error instead.
func (w *Work) Begin(ctx context.Context, origin result.Origin) (_ result.Outcome, settled bool, _ error) {
	if w == nil {
		return result.Outcome{}, false, nil
	}
	var first bool
	var job string
	w.locked(func() {
		first = !w.begun
		job = w.job
	})
	var err error
	switch {
	case w.closed && (!w.Finished() || !w.Calls()):
		err = w.diverge("had finished the task %q, which would now do more than it did", w.definition.Name)
	case w.closed || !first:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	default:
		// A job that is still there answers the question itself.
		if job == "" {
			if out, settled, err := w.Doubt(ctx, origin); settled {
				return out, true, err
			}
		}
		err = w.BeginJob(job)
	}
	return result.Outcome{}, err != nil, scope.Mistake(err)
}

// BeginJob returns once it is on record that the work is about to start the async job with that id.
func (w *Work) BeginJob(id string) error {
	if w == nil {
		return nil
	}
	w.list.note()
	r := w.record(kindStart)
	r.Job = id
	r.Undoes = w.undoes
	w.locked(func() { w.begun = true })
	w.j.noteContext(w.definition)
	return w.j.log.write(r, synced)
}

// TakeJob returns, once, the id of the async job that an earlier run began for the work.
func (w *Work) TakeJob() (id string) {
	if w != nil {
		w.locked(func() { id, w.job = w.job, "" })
	}
	return id
}

// Doubt has the program decide about work that was in flight, unless it has. Its results are as Begin's.
func (w *Work) Doubt(ctx context.Context, origin result.Origin) (_ result.Outcome, settled bool, _ error) {
	var decided bool
	w.locked(func() { decided, w.decided = w.decided, true })
	if decided || !w.InFlight() {
		return result.Outcome{}, false, nil
	}
	w.locked(func() { w.unsure = true }) // It stays so if the program's function does not return.
	choice := w.j.decide(ctx, journal.InFlight{Origin: origin, Item: w.Label})
	switch choice {
	case journal.RunAgain:
		w.locked(func() { w.unsure = false })
		return result.Outcome{}, false, nil
	case journal.TakeAsDone:
		w.locked(func() { w.blank = true })
		return result.Outcome{Changed: true, Msg: "it was in flight when an earlier run stopped, and is taken as done"}, true, nil
	}
	return result.Outcome{}, true, scope.Barred(result.Outcome{}, errors.New("it was in flight when an earlier run stopped, and is not run again"))
}

// diverge notes that the task does not do what the journal says it did. format follows the host's name.
func (w *Work) diverge(format string, args ...any) error {
	return w.Abandon(fmt.Errorf("%w: %s %s", journal.ErrDiffers, w.about.Host, fmt.Sprintf(format, args...)))
}

// Abandon notes why the task cannot go on as it did, and returns that. No more of it is run or written.
func (w *Work) Abandon(err error) error {
	w.task.locked(func() {
		if w.task.abandoned == nil {
			w.task.abandoned = err
		}
	})
	return err
}

// Abandoned returns the error that the task was abandoned with, or nil.
func (w *Work) Abandoned() (err error) {
	w.task.locked(func() { err = w.task.abandoned })
	return err
}

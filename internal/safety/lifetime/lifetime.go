// Package lifetime tells a connection pool, through the context of each call, which
// run and which task the call belongs to. A pool that outlives runs can then keep a
// login for as long as a run may need it, and never has a task wait for itself.
package lifetime

import (
	"context"
	"sync"
)

// A Run stands for one run, from [StartRun] until its End.
type Run struct {
	mu    sync.Mutex
	ended bool
	atEnd []func()
}

type runKey struct{}

// StartRun returns a context that belongs to a new run.
func StartRun(ctx context.Context) (context.Context, *Run) {
	r := new(Run)
	return context.WithValue(ctx, runKey{}, r), r
}

// RunOf returns the innermost run that ctx belongs to, or nil.
func RunOf(ctx context.Context) *Run {
	r, _ := ctx.Value(runKey{}).(*Run)
	return r
}

// AtEnd has End call f. It reports false, and f is never called, if the run has ended.
func (r *Run) AtEnd(f func()) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		r.atEnd = append(r.atEnd, f)
	}
	return !r.ended
}

// End calls the functions that were given to AtEnd, with no lock held.
func (r *Run) End() {
	r.mu.Lock()
	r.ended = true
	atEnd := r.atEnd
	r.atEnd = nil
	r.mu.Unlock()
	for _, f := range atEnd {
		f()
	}
}

// A Task stands for one task on one host, with its items, or for one step.
type Task struct {
	// Outer is the task that waits for this one: a step's, or one whose action has started a run of its own.
	Outer *Task
	run   *Run
}

// Whole returns the task that t is a step of, at any depth, or else t.
func (t *Task) Whole() *Task {
	for t.Outer != nil && t.Outer.run == t.run {
		t = t.Outer
	}
	return t
}

type taskKey struct{}

// StartTask returns a context that belongs to a new task.
func StartTask(ctx context.Context) context.Context {
	return context.WithValue(ctx, taskKey{}, &Task{Outer: TaskOf(ctx), run: RunOf(ctx)})
}

// TaskOf returns the innermost task that ctx belongs to, or nil.
func TaskOf(ctx context.Context) *Task {
	t, _ := ctx.Value(taskKey{}).(*Task)
	return t
}

// Join returns a context that is ctx, but belongs to other's run and task.
func Join(ctx, other context.Context) context.Context {
	ctx = context.WithValue(ctx, runKey{}, RunOf(other))
	return context.WithValue(ctx, taskKey{}, TaskOf(other))
}

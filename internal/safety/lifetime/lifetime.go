// Package lifetime tells a connection pool, through the context of each call, which
// run and which task the call belongs to. A pool that outlives runs can then keep a
// login for as long as a run may need it, and never has a task wait for itself.
package lifetime

import (
	"context"
	"time"
)

// A Run stands for one run, from [StartRun] until its End.
type Run struct{ Span }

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

type timeoutKey struct{}

// WithTimeout returns a context in which no wait for a secret or a plugin is longer than a task's timeout.
func WithTimeout(ctx context.Context, timeout time.Duration) context.Context {
	return context.WithValue(ctx, timeoutKey{}, timeout)
}

// TimeoutOf returns what WithTimeout was given, or zero.
func TimeoutOf(ctx context.Context) time.Duration {
	timeout, _ := ctx.Value(timeoutKey{}).(time.Duration)
	return timeout
}

// Package strategy decides which hosts advance through a play, and when.
//
// A [Strategy] only schedules. Blocks, handlers, run_once, any_errors_fatal and
// max_fail_percentage are the engine's, and hold whatever the schedule.
package strategy

import (
	"context"

	"github.com/drover/drover/internal/run/sealed"
	"github.com/drover/drover/result"
)

// A Strategy runs one batch of a play: all its hosts, or one serial share.
type Strategy interface {
	// Run steps b until it is done, and returns when its own goroutines have.
	// Hosts that still have tasks then are reported as unfinished, and the run
	// ends. So it does if Run returns an error, which the run returns.
	Run(ctx context.Context, b Batch) error
}

// A Batch is a view of some hosts in a play. Views that share no host can step
// concurrently. Only the engine implements it, and it may gain methods.
type Batch interface {
	// Hosts returns the view's hosts in play order, finished ones included.
	Hosts() []string
	// Groups returns the groups of one of the batch's hosts, sorted, as its group_names has them.
	Groups(host string) []string
	// Var stores in *dst a variable of one of the batch's hosts, as the play's tasks would see it
	// now, with the conversions of action.Get. If it is not set, the error wraps action.ErrUndefined.
	Var(host, name string, dst any) error
	// Forks returns how many tasks the run does at once. Step keeps to it.
	Forks() int
	// Only returns a view of those of the named hosts that are in this one.
	Only(hosts ...string) Batch
	// Independent returns a view whose hosts do not affect each other, as under
	// Ansible's free strategy: run_once, any_errors_fatal and max_fail_percentage
	// give a warning instead of taking effect.
	Independent() Batch
	// Next describes the task that Step would run, with its name as written. It
	// reports false when no host of the view has anything left to do. Replayed
	// is set if the first host to run it has finished it in an earlier run.
	Next() (result.TaskInfo, bool)
	// Step runs one task on the hosts that are furthest behind, and waits for
	// them. A host's failure is not an error. An error means that the run is
	// over, cancelled or aborted, and should be returned.
	Step(ctx context.Context) error
	// Failed returns the view's hosts that have failed or are unreachable.
	Failed() []string
	// EndRun makes this batch the run's last, even if all its hosts finish: no later
	// batch or play starts. Hosts can still be stepped.
	EndRun()

	sealed.Interface
}

// Linear keeps hosts in lock-step: none starts a task before all have finished
// the one before. It is the default.
type Linear struct{}

// Run implements [Strategy].
func (Linear) Run(ctx context.Context, b Batch) error {
	for {
		if _, more := b.Next(); !more {
			return nil
		}
		if err := b.Step(ctx); err != nil {
			return err
		}
	}
}

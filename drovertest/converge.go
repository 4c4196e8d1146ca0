package drovertest

import (
	"cmp"
	"context"
	"testing"

	"github.com/drover/drover"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// TestPlays checks that plays converge, and leaves the hosts as the plays make them.
// It runs them three times, and stops at the first run that breaks its rule:
//
//  1. Check mode changes nothing. A task may fail in it, as one does that starts
//     a service whose package is only predicted. That is logged, and the host goes on.
//  2. The first real run succeeds.
//  3. The second succeeds, reports no change and makes none.
//
// A failure names the task and shows the difference, unless the task has NoLog or turns Diff off. On a [Host] it also finds a change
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
		if check {
			own.Executor = forgiving(own.Executor)
		}
		return watch(t, own, inv, plays)
	}

	failedBefore := t.Failed()
	predicted := run(true)
	if t.Failed() && !failedBefore {
		return // A fake has said what it lacks, and would say so again.
	}
	if changes := predicted.madeChanges(); changes != "" {
		t.Errorf("check mode must change nothing, but:\n%s", changes)
		return
	}
	first := run(false)
	if first.err != nil {
		t.Errorf("the first run must succeed, but %v\n%s", first.err, first.failures(false))
		return
	}
	if failures := predicted.failures(true) + predicted.failures(false); failures != "" {
		t.Logf("in check mode, where that is no fault:\n%s", failures)
	}
	if len(Events[*result.TaskResult](&first.events)) == 0 {
		t.Error("the plays ran no task, so there is nothing to check")
		return
	}
	second := run(false)
	if second.err != nil {
		t.Errorf("the second run must succeed, but %v\n%s", second.err, second.failures(false))
	} else if changes := cmp.Or(second.reportedChanges(), second.madeChanges()); changes != "" {
		t.Errorf("the second run must change nothing, but:\n%s", changes)
	}
}

// forgiving lets a host go on after a task fails, so that the rest is tried too. What only judges, such as assert, still stops it.
func forgiving(next executor.TaskExecutor) executor.TaskExecutor {
	if next == nil {
		next = executor.Default{}
	}
	return executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
		if !job.Task.Action.Info().Pure {
			job.Task.IgnoreErrors = true
		}
		return next.Execute(ctx, job)
	})
}

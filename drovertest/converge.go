package drovertest

import (
	"cmp"
	"context"
	"testing"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// TestPlays checks that plays converge, and leaves the hosts as the plays make them.
// It runs them three times, and stops at the first run that breaks its rule:
//
//  1. Check mode changes nothing. A task may fail in it, as one does that starts a service whose
//     package is only predicted. That is logged, and the host goes on unless it was assert or fail.
//  2. The first real run succeeds, does something, and leaves no service failed.
//  3. The second succeeds, reports no change and makes none. A machine's facts say that a minute has passed.
//
// A failure names the task and shows the difference, unless the task has NoLog or turns Diff off. On a [Host] it also finds
// a change that its task does not report. Of other hosts it knows only the results. runner may be nil; its Check and Diff are not used.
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
	if changes := cmp.Or(predicted.madeChanges(), predicted.reportedChanges()); changes != "" {
		t.Errorf("check mode must change nothing, but:\n%s", changes)
		return
	}

	first := run(false)
	if fault := cmp.Or(first.failure(), first.failedServices()); fault != "" {
		t.Errorf("the first run must succeed, but %s", fault)
		return
	}
	if !first.worked.Load() {
		t.Error("the plays ran no task but to gather facts, so there is nothing to check")
		return
	}
	if failures := predicted.failures(true) + predicted.failures(false); failures != "" {
		t.Logf("in check mode, where that is no fault:\n%s", failures)
	}

	for _, h := range first.hosts {
		h.mu.Lock()
		h.clockAhead += time.Minute + time.Second
		h.mu.Unlock()
	}
	second := run(false)
	if fault := second.failure(); fault != "" {
		t.Errorf("the second run must succeed, but %s", fault)
	} else if changes := cmp.Or(second.reportedChanges(), second.madeChanges()); changes != "" {
		t.Errorf("the second run must change nothing, but:\n%s", changes)
	}
}

// forgiving lets a host go on after a task fails, so that the rest is tried too. A rescue still
// takes over, and what only judges, such as assert, still stops the host.
func forgiving(next executor.TaskExecutor) executor.TaskExecutor {
	if next == nil {
		next = executor.Default{}
	}
	return executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
		info := job.Task.Action.Info()
		judges := info.Pure && !info.Prints && info.Sets == 0
		if !judges && !scope.Of(job.Vars).Task().Rescuable {
			job.Task.IgnoreErrors = true
		}
		return next.Execute(ctx, job)
	})
}

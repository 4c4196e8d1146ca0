package drovertest

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// exemptTag is Molecule's, which published roles already have on the tasks that cannot converge.
const exemptTag = "molecule-idempotence-notest"

// TestPlays checks that plays converge, and leaves the hosts as the plays make them.
// It runs them three times, and stops at the first run that breaks its rule:
//
//  1. Check mode changes nothing. A task may fail in it, as one does that starts a service whose
//     package is only predicted. That is logged, and the host goes on unless it was assert or fail.
//  2. The first real run succeeds, does something, and leaves no service failed.
//  3. The second succeeds, reports no change and makes none. To its templates and facts, a minute has passed.
//
// A task with the tag "molecule-idempotence-notest" is left out of all but the first real run.
//
// A failure names the task and shows the difference, unless the task has NoLog or turns Diff off. On a [Host] it also finds
// a change that its task does not report. Of other hosts it knows only the results. runner may be nil; its Check and Diff are not used.
func TestPlays(t testing.TB, runner *drover.Runner, inv inventory.Inventory, plays ...drover.Play) {
	t.Helper()
	inv = withController(inv)
	applying := *cmp.Or(runner, &drover.Runner{})
	applying.Check = false
	applying.Diff = true
	repeating := applying
	repeating.SkipTags = append(slices.Clip(applying.SkipTags), exemptTag)
	predicting := repeating
	predicting.Check = true
	predicting.Executor = forgiving(applying.Executor)

	failedBefore := t.Failed()
	predicted := watch(t.Context(), predicting, inv, plays)
	if t.Failed() && !failedBefore {
		return // A fake has said what it lacks, and would say so again.
	}
	if changes := cmp.Or(predicted.madeChanges(), predicted.reportedChanges()); changes != "" {
		t.Errorf("check mode must change nothing, but:\n%s", changes)
		return
	}

	first := watch(t.Context(), applying, inv, plays)
	if fault := cmp.Or(first.failure(), first.failedServices()); fault != "" {
		t.Errorf("the first run must succeed, but %s", fault)
		return
	}
	if !first.worked.Load() {
		t.Error("the plays ran no task on a host, so there is nothing to check")
		return
	}
	if failures := predicted.failures(true) + predicted.failures(false); failures != "" {
		t.Logf("in check mode, where that is no fault:\n%s", failures)
	}

	second := watch(jinja.WithClockAhead(t.Context(), time.Minute+time.Second), repeating, inv, plays)
	if fault := second.failure(); fault != "" {
		t.Errorf("the second run must succeed, but %s", fault)
	} else if changes := cmp.Or(second.reportedChanges(), second.madeChanges()); changes != "" {
		t.Errorf("the second run must change nothing, but:\n%s", changes)
	}
}

// withController gives an inventory of fakes the controller that a run would make, so that several runs share it.
func withController(inv inventory.Inventory) inventory.Inventory {
	listed := slices.ContainsFunc(inv.Hosts, func(h inventory.Host) bool { return hosts.IsLocalhost(h.Name) && h.Dialer != nil })
	for _, h := range inv.Hosts {
		if fake, ok := h.Dialer.(*Host); ok && inv.Localhost == nil && !listed {
			inv.Localhost = fake.StandInController()
		}
	}
	return inv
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
		// What a retry waits for is only predicted.
		if job.Task.Retry != nil {
			once := *job.Task.Retry
			once.Retries = -1
			job.Task.Retry = &once
		}
		return next.Execute(ctx, job)
	})
}

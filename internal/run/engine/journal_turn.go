package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/result"
)

// findWork looks the turn's task up in the journal, if the run has one. An error ends the run.
func (t *turn) findWork() error {
	j := t.batch.run.journal
	if j == nil {
		return nil
	}
	if err := j.Err(); err != nil {
		return err
	}
	at := replay.Place{Play: t.batch.play.index, Host: t.member.name, Key: t.info.Key, ComesLater: t.comesLater}
	if t.shared && !t.holds {
		at.Batch = t.batch.number
	}
	t.batch.locked(func() {
		at.Stopped = t.member.state != active
		if len(t.member.stack) > 0 {
			list := &t.member.stack[len(t.member.stack)-1]
			at.Left = max(len(list.tasks)-list.next, 0)
		}
		if f := t.member.outermostCleanup(); f != nil && f.undoes {
			at.Undoes = f.key
		}
	})
	work, err := j.Task(at, t.step.definition())
	if err != nil {
		return atPosition(&t.info, err)
	}
	t.setWork(work)
	return nil
}

// warnOfEarlierRun says where the task does not go on as an unbroken run would.
func (t *turn) warnOfEarlierRun() {
	warn := func(format string, more ...any) {
		t.batch.run.warnOfTask(t.origin(), fmt.Sprintf(format, append([]any{t.info.Name, t.member.name}, more...)...))
	}
	switch {
	case t.work.Outdated():
		warn("the task %q has changed, but does not repeat on %s what it had finished in an earlier run")
	case t.work.Follows():
		warn("the step %q is not repeated on %s, where it ran after its function had failed; one that undoes other steps has to be cleanup")
	case t.work.Repeats():
		warn("the step %q runs again on %s, since it follows a step that has failed again")
	}
	if name := t.work.UndoneBy(); name != "" {
		warn("the task %q goes on from its failure on %s, although the task %q has changed something since; if that undid an earlier task, resume at that one", name)
	}
}

func (t *turn) setWork(work *replay.Work) {
	t.work = work
	t.scope.Task().Journal = work
	t.info.Replayed = work.Finished()
	t.job.Info.Replayed = work.Finished()
}

func atPosition(task *result.TaskInfo, err error) error {
	if task.Position == "" {
		return err
	}
	return fmt.Errorf("%w (%s)", err, task.Position)
}

// comesLater is [replay.Place.ComesLater]. It looks through the rest of the list that the host is in.
func (t *turn) comesLater(same func(*replay.Definition) bool) bool {
	var f frame
	t.batch.locked(func() { f = t.member.stack[len(t.member.stack)-1] })
	for i := f.next; i < len(f.tasks); i++ {
		if same(t.batch.play.newStep(f.parent, &f.tasks[i]).definition()) {
			return true
		}
	}
	return false
}

// executeJournaled is execute for a run with a journal.
func (t *turn) executeJournaled(ctx context.Context) *result.TaskResult {
	t.warnOfEarlierRun()
	switch {
	case t.work.Finished():
		return t.replay(ctx)
	case t.batch.run.journal.Rehearsing():
		return t.rehearseUnfinished()
	case t.scope.Task().Wrapped && t.attempt == nil && replay.Acts(infoOf(t.job.Task.Action)):
		// An executor of the program's own may do the work itself.
		if out, settled, err := t.work.Begin(ctx, t.origin()); settled {
			return t.concludeOutcome(ctx, out, err)
		}
	}
	return t.execute(ctx)
}

func (t *turn) concludeOutcome(ctx context.Context, out result.Outcome, err error) *result.TaskResult {
	res := &result.TaskResult{Report: result.Report{Status: typed.Status(out, err), Msg: out.Msg}}
	if err != nil {
		res = verdict.Failure(err)
	}
	if err != nil && ctx.Err() != nil {
		res.Status = result.Cancelled
	}
	return t.conclude(res)
}

// replay returns the result of a task that an earlier run has finished.
func (t *turn) replay(ctx context.Context) *result.TaskResult {
	r := t.batch.run
	past, err := t.work.Past(t.origin())
	switch {
	case err != nil:
		return t.giveUp(err)
	case t.work.Calls() && r.journal.Rehearsing():
		if err := t.rehearseSteps(ctx, past); err != nil {
			return t.giveUp(err)
		}
	case t.work.Calls() || t.work.Reloaded():
		res := t.execute(ctx)
		switch {
		case ctx.Err() != nil && res.Status == result.Cancelled:
			return res
		case isLost(res) && !isLost(past.TaskResult):
			return t.giveUp(cmp.Or(t.work.Abandoned(), t.unrepeatable(res)))
		case !isLost(past.TaskResult) || t.work.Reloaded():
			return res
		}
	case t.work.Learned() && !r.journal.Rehearsing():
		quiet := *t.job
		quiet.Publish = func(result.Event) bool { return true }
		executor.Default{}.Execute(ctx, &quiet) // It only evaluates work that is replayed.
	}
	if !t.work.Outdated() {
		t.job.Task.Register = past.Register
	}
	t.job.Task.AnyErrorsFatal = past.Fatal
	if past.Repeats {
		past.Effects = append(past.Effects, again{})
	}
	if t.within != nil {
		t.within.returned.Data = typed.WithUnregistered(past.Data, past.Unregistered)
		t.within.lacking = cmp.Or(t.lacks(past.Lacks), past.Lacking)
	}
	return past.TaskResult
}

// unrepeatable returns the error of a finished task that had to be executed again, and has failed with res.
func (t *turn) unrepeatable(res *result.TaskResult) error {
	err := t.errorOf(res)
	return atPosition(&t.info, fmt.Errorf("a finished task cannot be replayed: %w", err))
}

// giveUp aborts the run, and returns a result that stops the host where it is.
func (t *turn) giveUp(err error) *result.TaskResult {
	t.batch.run.abort(err)
	res := &result.TaskResult{Origin: t.origin()}
	refuse(res, result.Cancelled, err)
	return res
}

package engine

import (
	"context"
	"fmt"
	"runtime/pprof"
	"time"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/safety/credential"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// turn is one host's part in one step.
//
// The step's goroutine claims and prepares it, a worker runs it, and the step's goroutine
// reads how it ended once all workers are done. Only one has it at a time, so it needs no lock.
type turn struct {
	batch     *batch
	member    *member
	step      *step
	at        *slot
	playHosts *playHosts
	claimedIn int64 // the run's era when the step began
	info      result.TaskInfo
	cleans    bool     // it is cleanup, of a block or as a step
	attempt   *attempt // that it is the judge of, or nil
	within    *within  // nil unless it is one of the steps of another turn
	family    family
	work      *replay.Work // nil without a journal
	doubts    *doubts      // nil outside a dry run

	// These are set by prepare. A wrapper may assign to the job, so what the
	// engine has acted on already is kept apart from it.
	job      *executor.Job
	scope    *scope.Scope
	broken   error // a keyword could not be evaluated, which fails the task
	throttle int
	runOnce  bool // the task's keyword, which gives all hosts its result
	once     bool // one host runs the task for all, by that keyword or by the action's nature
	holds    bool // but only for those that take the same step

	shared   bool // this is the host that runs it for the others
	reserved bool // and hosts of other steps wait for it
	passed   bool // another host runs it for this one

	// These say how it ended.
	done     bool          // the host is past the task
	heldBack bool          // it never began, since the run was asked to stop
	err      *result.Error // for a failure that counts, and for a step that did not succeed
	failed   bool
	fatal    bool  // the failure is every host's
	rescuer  *slot // the list whose block rescues a failure
}

func (t *turn) origin() result.Origin {
	return result.Origin{Time: time.Now(), Host: t.member.name, Task: t.info}
}

// hidden reports whether the task's data stays out of events. A wrapper can turn that on, but not off.
func (t *turn) hidden() bool {
	return t.info.NoLog || t.job != nil && (t.job.Task.NoLog || t.job.Info.NoLog)
}

func (t *turn) warn(msg string) { t.publish(warning(t.origin(), msg)) }

// publish is Job.Publish.
func (t *turn) publish(e result.Event) bool {
	if item, ok := e.(*result.ItemResult); ok {
		t.noteWork(item.Prediction)
	}
	return t.batch.run.send(e, t.hidden())
}

// run executes the job and applies its result.
func (t *turn) run(ctx context.Context) {
	began := time.Now()
	var res *result.TaskResult
	defer func() {
		// The program's code called runtime.Goexit. The host still needs a result.
		if res == nil {
			res = t.crashResult(contain.ErrExited)
		}
		res.Duration = time.Since(began)
		t.endEra()
		t.settle(ctx, res)
		succeeded := verdict.Succeeded(res)
		if !succeeded {
			t.noteResult(res) // That of a success was noted before its effects.
		}
		if t.doubts != nil {
			t.weigh(res)
		}
		t.register(res)
		if t.within != nil {
			t.applyStep(res)
		} else {
			t.apply(res)
		}
		if succeeded && !verdict.Succeeded(res) {
			t.noteResult(res)
		}
		t.forget()
	}()
	pprof.Do(ctx, pprof.Labels("host", t.member.name, "task", t.info.Name), func(ctx context.Context) {
		res = t.perform(lifetime.StartTask(ctx))
	})
}

// settle gives a result what only the turn knows: its steps and their gates, and whether a cancellation was the run's.
func (t *turn) settle(ctx context.Context, res *result.TaskResult) {
	res.Steps = int(t.family.count.Load())
	// A block's ignore_errors has had its say on the task that failed an attempt.
	failedAttempt := t.attempt != nil && t.attempt.failed
	if res.Status == result.Failed && (failedAttempt || scope.IsBarred(res.Err)) {
		res.Ignored = false
	}
	if res.Status != result.Cancelled || ctx.Err() == nil {
		return
	}
	res.Err = withCancellation(ctx, res.Err)
	// Cleanup that was not done must not pass for a host that merely stopped, nor may a deadline of a step's own.
	ownDeadline := t.within != nil && t.within.steps.ctx.Err() == nil
	if t.cleans || ownDeadline || t.family.cleanupFailed.Load() {
		refuse(res, result.Failed, res.Err)
	}
}

// forget drops the job, so that a step over many hosts keeps only those that are running.
func (t *turn) forget() {
	t.job = nil
	t.scope = nil
}

// perform does all of a task that may call the program's code.
func (t *turn) perform(ctx context.Context) (res *result.TaskResult) {
	defer func() {
		if p := recover(); p != nil {
			res = t.crashResult(fmt.Errorf("panic: %v", p))
		}
	}()
	life := new(lifetime.Span)
	defer life.End()
	t.scope.Task().Life = life
	// Any task can print a variable, so the host's passwords must be known before its first.
	if !t.member.searched {
		t.member.searched = true
		credential.AddReferred(&t.batch.run.secrets, t.scope)
	}
	if t.work != nil {
		res = t.executeJournaled(ctx)
	} else {
		res = t.execute(ctx)
	}
	t.refuseUnloadable(res)
	if verdict.Succeeded(res) {
		t.noteResult(res)
	}
	if verdict.Succeeded(res) {
		if err := t.applyEffects(ctx, res); err != nil {
			refuse(res, result.Failed, err)
		}
	}
	return res
}

// execute returns the executor's result, concluded.
func (t *turn) execute(ctx context.Context) *result.TaskResult {
	if t.broken != nil {
		return t.conclude(verdict.Failure(t.broken))
	}
	if t.attempt != nil {
		return t.conclude(t.judge(ctx))
	}
	own := t.batch.run.Executor
	got := own.Execute(ctx, t.job)
	switch {
	case !t.scope.Task().Wrapped:
		return got // The default executor concludes its results itself.
	case got == nil:
		return t.conclude(verdict.Failure(fmt.Errorf("the executor %T returned no result", own)))
	}
	res := *got // A stub may hand the same result to every host.
	if res.Data != nil {
		// Converting may call methods of the program's types, which later steps could not contain.
		res.Data = value.Map(value.Of(res.Data).(*value.Dict))
	}
	return t.conclude(&res)
}

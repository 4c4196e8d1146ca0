package engine

import (
	"fmt"
	"time"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/result"
)

// conclude gives a result that the default executor did not make, or that a wrapper
// has overruled, all that follows from its status. It returns the result to use.
func (t *turn) conclude(res *result.TaskResult) *result.TaskResult {
	// Whatever else is replaced here, a result that anyone has hidden stays so.
	hidden := res.Task.NoLog || t.scope.Task().Hid.Load()
	defer func() { res.Task.NoLog = res.Task.NoLog || hidden }()
	switch res.Status {
	case result.OK, result.Changed, result.Skipped, result.Failed, result.Unreachable, result.Cancelled:
	default:
		res = verdict.Failure(fmt.Errorf("the executor returned the unknown status %q", res.Status))
	}
	stamp := verdict.TakeStamp(res)
	if stamp != nil {
		t.followCopy(stamp)
	}
	fresh := res.Host == ""
	if fresh && t.within != nil {
		t.within.returned.Data = nil // The action's is not what this result was made from.
		if len(res.Data) > 0 {
			t.within.returned.Data = res.Data
		}
	}
	// The wrapper has passed on the default executor's result as it was.
	if stamp != nil && stamp.Holds(res) && !fresh {
		res.Time = time.Now()
		return res
	}
	// To overrule a result as ok is to say that it changed nothing.
	res.Changed = res.Status == result.Changed || res.Changed && (res.Status != result.OK || fresh)
	if fresh {
		res.Origin = t.origin()
	}
	res.Time = time.Now()
	verdict.Overrule(res)
	rules, err := t.rules(res, stamp)
	if err != nil {
		refuse(res, result.Failed, err)
	}
	verdict.Conclude(res, rules)
	return res
}

// followCopy gives the turn's job the keywords that the engine acts on, and that a
// wrapper has set on a copy of it. A job that lacks them takes none away.
func (t *turn) followCopy(stamp *verdict.Stamp) {
	task := &t.job.Task
	if stamp.Register != "" && task.Register == t.step.task.Register {
		task.Register = stamp.Register
	}
	task.AnyErrorsFatal = task.AnyErrorsFatal || stamp.AnyErrorsFatal
}

// rules evaluates those keywords of the job's task that matter to res, unless the
// executor has. An error is one that keeps a success from having its effects.
func (t *turn) rules(res *result.TaskResult, stamp *verdict.Stamp) (verdict.Rules, error) {
	if stamp != nil && stamp.Ran {
		return stamp.Rules, nil
	}
	task := t.job.Task
	keywords := authored.Of(task.Source).Keywords
	s := scope.Of(t.job.Vars) // with any that the wrapper has added

	// If these cannot be evaluated, the result is hidden and a failure is not ignored.
	lenient := &authored.Evaluator{Scope: s, Keywords: keywords}
	authored.FillNoLog(lenient, &res.Task.NoLog)
	authored.Fill(lenient, &task.IgnoreErrors, authored.IgnoreErrors)
	authored.Fill(lenient, &task.IgnoreUnreachable, authored.IgnoreUnreachable)
	rules := verdict.Rules{IgnoreErrors: task.IgnoreErrors, IgnoreUnreachable: task.IgnoreUnreachable}
	if !verdict.Succeeded(res) {
		return rules, nil
	}

	e := &authored.Evaluator{Scope: s, Keywords: keywords}
	if res.Changed {
		authored.FillNotify(e, &task.Notify)
		rules.Notify = task.Notify
	}
	if len(res.Effects) > 0 {
		authored.Fill(e, &task.DelegateFacts, authored.DelegateFacts)
	}
	if e.Err != nil || !task.DelegateFacts || len(res.Effects) == 0 {
		return rules, e.Err
	}
	delegate, err := authored.Delegate(s, task.DelegateTo)
	res.Effects = verdict.GiveTo(delegate, res.Effects)
	return rules, err
}

// crashResult returns the result of a task whose own never came. It calls none of the
// program's code, since that is what went wrong, and so hides wherever no_log may.
func (t *turn) crashResult(err error) *result.TaskResult {
	task := &t.job.Task
	res := verdict.Failure(err)
	res.Origin = t.origin()
	res.Task.NoLog = t.hidden() || t.scope.Task().Hid.Load() || len(authored.Of(task.Source).Keywords[authored.NoLog]) > 0
	verdict.Conclude(res, verdict.Rules{IgnoreErrors: task.IgnoreErrors})
	return res
}

// refuse turns a result into a failure that is the engine's own, which nothing ignores.
func refuse(res *result.TaskResult, status result.Status, err error) {
	res.Status = status
	res.Msg = err.Error()
	res.Err = err
	res.Ignored = false
	verdict.Overrule(res)
}

package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/run/factvars"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// attempt runs the action once. A final result is neither judged nor retried.
type attempt func(ctx context.Context) (res *result.TaskResult, final bool)

// bind evaluates the arguments, once for all attempts.
func (r *item) bind(req *request) attempt {
	if r.task.Action == nil {
		return fixed(errors.New("the task has no action"), true)
	}
	plugin, err := action.Bind(r.task.Action, r.vars(), r.task.Args)
	if err != nil {
		// Like a module's own complaint, a bad argument is open to FailedWhen.
		_, misfit := errors.AsType[*action.ArgumentError](err)
		return fixed(err, !misfit)
	}
	info := plugin.Info()
	r.action = info.Name
	_, inline := plugin.(interface{ Inline() }) // drovertest's stubs
	r.resultType = resultTypeOf(plugin)
	limit := r.outputLimit()
	req.MaxOutput = limit.Max
	r.unread = limit == printed.UnreadLimit()
	return func(ctx context.Context) (*result.TaskResult, bool) {
		defer req.flush()
		ctx = printed.WithLimit(ctx, limit)
		switch {
		case req.Check && !info.Check:
			msg := fmt.Sprintf("check mode is not supported by the %s action", info.Name)
			return r.report(result.Outcome{Skipped: true, Msg: msg}, nil), false
		case r.task.Async != nil && !inline:
			return r.async(ctx, plugin, &req.Request)
		}
		return r.limited(ctx, func(ctx context.Context) (result.Outcome, error) { return plugin.Run(ctx, &req.Request) })
	}
}

func fixed(err error, final bool) attempt {
	return func(context.Context) (*result.TaskResult, bool) { return failure(err), final }
}

var errTimeout = errors.New("the task's timeout ran out")

// limited calls run under the task's timeout.
func (r *item) limited(ctx context.Context, run func(context.Context) (result.Outcome, error)) (*result.TaskResult, bool) {
	limit := r.task.Timeout
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errTimeout)
		defer cancel()
	}
	out, err := run(ctx)
	if errors.Is(context.Cause(ctx), errTimeout) && (err != nil || out.Failed) {
		res := failure(fmt.Errorf("Task failed: Timed out after %v second(s).", limit.Seconds()))
		res.Err = err
		res.Data["timedout"] = value.NewDict("period", seconds(limit))
		return res, true
	}
	res := r.report(out, err)
	return res, shell.NoAnswer(err) || scope.IsMistake(err) || ctx.Err() != nil && res.Status == result.Failed
}

func seconds(d time.Duration) any {
	if d%time.Second == 0 {
		return int(d / time.Second)
	}
	return d.Seconds()
}

// retry makes attempts until one settles the item.
func (r *item) retry(ctx context.Context, try attempt) *result.TaskResult {
	policy := r.task.Retry
	if policy == nil || policy.Retries < 0 {
		res, final := try(ctx)
		if !final {
			r.judge(res)
		}
		return res
	}
	retries, delay := cmp.Or(policy.Retries, 3), policy.Delay
	if delay < 0 {
		delay = time.Second
	}
	for n := 1; ; n++ {
		res, final := try(ctx)
		if final {
			return res
		}
		res.Data["attempts"] = n
		r.judge(res)
		done, err := r.satisfied(policy.Until, res)
		switch {
		case err != nil:
			broken := failure(fmt.Errorf("An 'until' expression failed: %w", err))
			broken.Err = errors.Join(res.Err, err)
			return broken
		case done:
			return res
		case n > retries:
			return exhausted(res, retries)
		}
		r.job.Publish(&result.Retry{Origin: r.origin(), Report: res.Report, Attempt: n, Left: retries - n + 1})
		if !sleep(ctx, delay) {
			return failure(context.Cause(ctx))
		}
	}
}

func (r *item) satisfied(until action.Condition, res *result.TaskResult) (bool, error) {
	if until == nil {
		return res.Status != result.Failed, nil
	}
	done, err := until.Holds(r.seeing(res))
	if res.Status == result.Failed && errors.Is(err, decode.ErrOtherResult) {
		return false, nil // The attempt failed before it had data to judge, and the next may not.
	}
	if res.Status == result.Skipped && errors.Is(err, decode.ErrOtherResult) {
		return true, nil // The action did not run, as in check mode, so there is nothing to wait for.
	}
	return done, err
}

// exhausted marks the last attempt as Ansible does: attempts equals the retries,
// and a FailedWhen that cleared the attempt still has the last word.
func exhausted(res *result.TaskResult, retries int) *result.TaskResult {
	res.Data["attempts"], res.Data["failed"] = retries, true
	if res.Data["failed_when_result"] != false {
		res.Status = result.Failed
	}
	return res
}

// judge applies ChangedWhen and then FailedWhen.
func (r *item) judge(res *result.TaskResult) {
	if res.Status == result.Skipped {
		return
	}
	failed := res.Status == result.Failed
	defer func() {
		res.Data["failed"], res.Status = failed, status(failed, res.Changed)
	}()
	if c := r.task.ChangedWhen; c != nil {
		changed, err := c.Holds(r.seeing(res))
		if err != nil {
			failed = misjudged(res, "changed_when", err)
			return
		}
		res.Changed, res.Data["changed"] = changed, changed
	}
	if c := r.task.FailedWhen; c != nil {
		var err error
		if failed, err = c.Holds(r.seeing(res)); err != nil {
			failed = misjudged(res, "failed_when", err)
			return
		}
		res.Data["failed_when_result"] = failed
	}
}

func misjudged(res *result.TaskResult, keyword string, err error) (failed bool) {
	res.Data[keyword+"_result"] = err.Error()
	res.Msg = fmt.Sprintf("A '%s' expression failed: %v", keyword, err)
	res.Err = errors.Join(res.Err, err)
	return true
}

// seeing returns the variables with res registered and its facts set.
func (r *item) seeing(res *result.TaskResult) action.Vars {
	data := value.Of(res.Data)
	learned := value.NewDict()
	r.learn(learned, res, data)
	return action.Vars(r.scope.With(learned).WithResult(scope.Result{Data: data, Type: r.resultType}).Handle())
}

// learn sets in vars what res would leave behind on its host.
func (r *item) learn(vars *value.Dict, res *result.TaskResult, data any) {
	if r.task.Register != "" {
		vars.Set(r.task.Register, data)
	}
	if r.task.DelegateFacts && r.delegate != "" {
		return
	}
	for _, effect := range res.Effects {
		switch e := effect.(type) {
		case result.SetVars:
			vars.Update(value.Of(e.Vars).(*value.Dict))
		case result.SetFacts:
			known, _ := r.scope.Var("ansible_facts")
			all, _ := known.(*value.Dict)
			all, injected := factvars.Merge(all, e.Facts)
			vars.Set("ansible_facts", all)
			if !r.scope.Task().FactsApart {
				vars.Update(injected)
			}
		}
	}
}

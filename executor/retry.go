package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/factvars"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// attempt runs the action once. A final result is neither judged nor retried.
type attempt func(ctx context.Context) (res *result.TaskResult, final bool)

const defaultRetries = 3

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
	retries := cmp.Or(policy.Retries, defaultRetries)
	delay := policy.Delay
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
			broken := verdict.Failure(fmt.Errorf("An 'until' expression failed: %w", err))
			broken.Err = errors.Join(res.Err, err)
			return broken
		case done:
			return res
		case n > retries:
			return exhausted(res, retries)
		}
		r.job.Publish(&result.Retry{Origin: r.origin(), Report: res.Report, Attempt: n, Left: retries - n + 1})
		if !sleep(ctx, delay) {
			return verdict.Failure(context.Cause(ctx))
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
	res.Data["attempts"] = retries
	res.Data["failed"] = true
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
		res.Status = status(failed, res.Changed)
		res.Data["failed"] = failed
	}()
	if c := r.task.ChangedWhen; c != nil {
		changed, err := c.Holds(r.seeing(res))
		if err != nil {
			failed = misjudged(res, "changed_when", err)
			return
		}
		res.Changed = changed
		res.Data["changed"] = changed // FailedWhen may read it.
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

package executor

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// attempt runs the action once. A final result is neither judged nor retried.
type attempt func(ctx context.Context) (res *result.TaskResult, final bool)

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
	retries, delay := authored.RetryDefaults(policy.Retries, policy.Delay)
	for n := 1; ; n++ {
		res, final := try(ctx)
		if final {
			return res
		}
		// The conditions may read this.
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

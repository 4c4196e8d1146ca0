package executor

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/result"
)

// report turns what an action returned into a result with Ansible's keys.
func (r *item) report(out result.Outcome, err error) *result.TaskResult {
	r.learnSecrets(&out)
	for _, msg := range out.Warnings {
		r.warn(msg)
	}
	r.diffs = out.Diffs
	if step := r.scope.Task().Step; step != nil {
		step.Data = out.Data
	}
	res := &result.TaskResult{Effects: slices.Clone(out.Effects), Err: err, Report: result.Report{
		Changed: out.Changed, Msg: out.Msg, Data: r.dataOf(out.Data), Show: out.Show, Via: out.Via,
	}}
	if err != nil {
		res.Msg = err.Error()
	}
	if res.Msg != "" {
		res.Data["msg"] = res.Msg
	} else if msg, ok := res.Data["msg"].(string); ok {
		res.Msg = msg
	}
	res.Status = typed.Status(out, err)
	// A link that was given up at the task's timeout is the task's failure, not the host's.
	if _, timedOut := errors.AsType[*timeoutError](err); timedOut {
		res.Status = result.Failed
	}
	if res.Status != result.Unreachable {
		res.Data["failed"] = res.Status == result.Failed // Ansible has this key, even when it is false, wherever an action answered.
	}
	verdict.Mark(res)
	return res
}

func (r *item) dataOf(data any) map[string]any {
	members := typed.Members(data)
	typed.AddLines(members, r.longestSplit())
	return members
}

func status(failed, changed bool) result.Status {
	switch {
	case failed:
		return result.Failed
	case changed:
		return result.Changed
	}
	return result.OK
}

func panicked(p any) *result.TaskResult {
	res := verdict.Failure(fmt.Errorf("panic: %v", p))
	res.Data["exception"] = string(debug.Stack())
	return res
}

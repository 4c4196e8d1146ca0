package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/result"
)

// errorOf returns the error of a result that is neither a success nor a skip. It shows no more than the result's event.
func (t *turn) errorOf(res *result.TaskResult) *result.Error {
	origin, report := t.Shown(res.Origin, res.Report)
	err := res.Err
	// An executor of the program's own may give the status alone.
	if res.Status == result.Unreachable && !errors.Is(err, connection.ErrUnreachable) {
		err = errors.Join(err, connection.ErrUnreachable)
	}
	return &result.Error{Origin: origin, Report: report, Err: t.batch.run.secrets.Error(err)}
}

// Shown returns a copy of a result as its event has it: masked, and less what no_log hides. action.Call uses it too.
func (t *turn) Shown(origin result.Origin, report result.Report) (result.Origin, result.Report) {
	res := &result.TaskResult{Origin: origin, Report: report}
	shown := masker{&t.batch.run.secrets}.event(snapshot(res, t.hidden(), result.Skimming{})).(*result.TaskResult)
	return shown.Origin, shown.Report
}

// cause returns what the run's error has for a task that failed its host. If a step or an
// attempt's task is behind that, its error comes first, since it says more.
func (t *turn) cause() error {
	if inner, ok := errors.AsType[*result.Error](t.err.Err); ok && (inner.Task.Parent != 0 || t.attempt != nil) {
		return t.err.Err
	}
	return t.err
}

// withCancellation returns err, which may be nil, so that it matches the error and the cause of ctx, if that has ended.
func withCancellation(ctx context.Context, err error) error {
	for _, why := range [...]error{context.Cause(ctx), ctx.Err()} {
		switch {
		case why == nil || errors.Is(err, why):
		case err == nil:
			err = why
		default:
			err = fmt.Errorf("%w: %w", err, why)
		}
	}
	return err
}

package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/run/job"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// killPatience bounds the attempt to stop a job that is given up on.
const killPatience = 10 * time.Second

// async is one attempt at a task with Async.
func (r *item) async(ctx context.Context, plugin action.ActionPlugin, req *action.Request) (*result.TaskResult, bool) {
	detacher, ok := plugin.(action.Detacher)
	if !ok {
		return failure(fmt.Errorf("This action (%s) does not support async.", r.action)), true
	}
	if req.Check {
		detacher = prediction{r, plugin}
	}
	dir, warning, err := job.Dir(req)
	if err != nil {
		return failure(err), true
	}
	if warning != "" {
		r.warn(warning)
	}
	j := job.New(job.Keeper(req), dir)
	var (
		via     string
		refused bool
	)
	res, final := r.limited(ctx, func(ctx context.Context) (_ result.Outcome, err error) {
		defer func() { refused = errors.Is(err, shell.ErrRefused) }()
		work, err := detacher.Detach(ctx, req)
		if err != nil {
			return result.Outcome{}, err
		}
		via = work.Via
		output := printed.LimitOf(ctx, req.MaxOutput)
		if output.Excess == printed.Flag {
			output.Max /= 2 // A job file spells each byte as two.
		}
		if work.JSON {
			// The output is the result itself, of which a part is of no use.
			output = printed.Limit{Max: max(output.Max, printed.WholeLimit().Max), Excess: printed.Fail}
		}
		return j.Start(ctx, job.Spec{Detached: *work, Limit: r.task.Async.Limit, MaxOutput: output.Max, Excess: output.Excess})
	})
	res.Via = via
	if r.task.Async.Poll <= 0 {
		return res, final
	}
	if res.Status != result.Changed {
		if final && res.Status == result.Failed && !refused {
			r.abandon(ctx, j) // the launch was cut short, and may have got through
		}
		return res, final
	}
	out, err := r.poll(ctx, j)
	res = r.report(out, err)
	res.Via = via
	return res, res.Status == result.Unreachable || scope.IsMistake(err) || ctx.Err() != nil
}

// prediction is an action's job in check mode: one with no command, whose result
// is what the action predicts, so that later tasks of the run can still ask after it.
type prediction struct {
	item   *item
	plugin action.ActionPlugin
}

func (p prediction) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	out, err := p.plugin.Run(ctx, req)
	if shell.NoAnswer(err) {
		return nil, err
	}
	return &action.Detached{Data: p.item.report(out, err).Data, Via: out.Via}, nil
}

// poll waits for the job's result. A lost link only costs that one look.
func (r *item) poll(ctx context.Context, j *job.Job) (result.Outcome, error) {
	deadline := time.Now().Add(r.task.Async.Limit)
	for {
		if !sleep(ctx, min(r.task.Async.Poll, time.Until(deadline))) {
			r.abandon(ctx, j)
			return result.Outcome{}, context.Cause(ctx)
		}
		st, err := j.Status(ctx)
		lost := errors.Is(err, connection.ErrUnreachable)
		switch {
		case ctx.Err() != nil:
		case err == nil && st.Finished:
			r.job.Publish(&result.AsyncDone{Origin: r.origin(), JobID: j.ID, Failed: st.Failed})
			if _, err := j.Remove(ctx); err != nil && !st.Missing {
				r.warn(fmt.Sprintf("the file of job %s was not removed: %v", j.ID, err))
			}
			return st.Outcome, st.Err
		case err != nil && !lost || !time.Now().Before(deadline):
			return r.giveUp(ctx, j, st, err)
		case !lost:
			r.job.Publish(&result.AsyncPoll{Origin: r.origin(), JobID: j.ID})
		}
	}
}

func (r *item) giveUp(ctx context.Context, j *job.Job, last job.Status, err error) (result.Outcome, error) {
	if !errors.Is(err, connection.ErrUnreachable) {
		r.abandon(ctx, j)
	}
	r.job.Publish(&result.AsyncDone{Origin: r.origin(), JobID: j.ID, Failed: true})
	if err != nil {
		return result.Outcome{}, fmt.Errorf("async job %s: %w", j.ID, err)
	}
	return result.Outcome{
		Failed: true,
		Msg:    fmt.Sprintf("async task did not complete within the requested time - %vs", r.task.Async.Limit.Seconds()),
		Data:   map[string]any{"async_result": r.dataOf(last.Data)},
	}, nil
}

// abandon stops the job and removes its file, even when ctx has ended.
func (r *item) abandon(ctx context.Context, j *job.Job) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killPatience)
	defer cancel()
	err := j.Kill(ctx)
	if err == nil {
		_, err = j.Remove(ctx)
	}
	if err != nil && !errors.Is(err, job.ErrMissing) {
		r.warn(fmt.Sprintf("job %s may still be running: %v", j.ID, err))
	}
}

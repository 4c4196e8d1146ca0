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
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/job"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/result"
)

// killPatience bounds the attempt to stop a job that is given up on.
const killPatience = 10 * time.Second

// async launches a call as a job, and follows it to its end if the task polls.
func (w *work) async(ctx context.Context, in invocation) (result.Outcome, error) {
	detacher, ok := in.action.(action.Detacher)
	if !ok {
		return result.Outcome{}, scope.Mistake(authored.NoAsync(w.info.Action))
	}
	if in.request.Check {
		detacher = prediction{w.item, in.action}
	}
	dir, warning, err := job.Dir(in.request)
	if err != nil {
		return result.Outcome{}, scope.Mistake(err)
	}
	if warning != "" {
		w.warn(warning)
	}
	if out, settled, err := w.rejoin(ctx, in, dir); settled {
		return out, err
	}
	j := job.New(job.Keeper(in.request), dir)
	if err := w.journal.BeginJob(j.ID); err != nil {
		return result.Outcome{}, scope.Mistake(err)
	}
	var via string
	out, err := limited(ctx, in.timeout, func(ctx context.Context) (result.Outcome, error) {
		detached, err := detacher.Detach(ctx, in.request)
		if err != nil {
			return result.Outcome{}, err
		}
		via = detached.Via
		return j.Start(ctx, jobSpec(ctx, in, detached))
	})
	switch {
	case in.async.Poll <= 0:
		// The job is left running, for async_status to ask after.
	case err == nil && !out.Failed && out.Changed:
		// The job has started.
		w.journal.Sent(nil)
		out, err = w.poll(ctx, j, in.async)
	case isFinal(ctx, out, err) && !neverReached(err):
		w.abandon(ctx, j) // The launch was cut short, and may have got through.
	}
	out.Via = via
	return out, err
}

// rejoin follows the job that an earlier run began, if there is one. It reports whether that has settled the call.
func (w *work) rejoin(ctx context.Context, in invocation, dir string) (_ result.Outcome, settled bool, _ error) {
	id := w.journal.TakeJob()
	if id == "" {
		return result.Outcome{}, false, nil
	}
	j, err := job.Open(job.Keeper(in.request), dir, id)
	if err != nil {
		return result.Outcome{}, true, scope.Mistake(err)
	}
	out, err := limited(ctx, in.timeout, j.Started)
	if errors.Is(err, job.ErrMissing) {
		// It was never launched, or was killed when that run was cancelled.
		return w.journal.Doubt(ctx, w.origin())
	}
	if err == nil && in.async.Poll > 0 {
		out, err = w.poll(ctx, j, in.async)
	}
	return out, true, err
}

// neverReached reports whether err leaves no way to a job, or proves that none was started.
func neverReached(err error) bool {
	_, timedOut := errors.AsType[*timeoutError](err)
	return errors.Is(err, shell.ErrRefused) || errors.Is(err, connection.ErrUnreachable) && !timedOut
}

func jobSpec(ctx context.Context, in invocation, detached *action.Detached) job.Spec {
	output := printed.LimitOf(ctx, in.request.MaxOutput)
	if output.Excess == printed.Flag {
		output.Max /= 2 // A job file spells each byte as two.
	}
	if detached.JSON {
		// The output is the result itself, of which a part is of no use.
		output = printed.Limit{Max: max(output.Max, printed.WholeLimit().Max), Excess: printed.Fail}
	}
	return job.Spec{Detached: *detached, Limit: in.async.Limit, MaxOutput: output.Max, Excess: output.Excess}
}

// prediction is an action's job in check mode: one with no command, whose result
// is what the action predicts, so that later tasks of the run can still ask after it.
type prediction struct {
	item   *item
	plugin action.ActionPlugin
}

func (p prediction) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	out, err := p.plugin.Run(ctx, req)
	if shell.NoAnswer(err) || authored.IsRefusal(err) {
		return nil, err
	}
	// A job keeps only data, so the prediction goes to the task that starts it.
	scope.Of(req.Vars).Running().Carry(result.Outcome{Prediction: typed.Predicted(out).Prediction})
	return &action.Detached{Data: p.item.report(out, err).Data, Via: out.Via}, nil
}

// poll waits for the job's result. A lost link only costs that one look.
func (w *work) poll(ctx context.Context, j *job.Job, async *Async) (result.Outcome, error) {
	deadline := time.Now().Add(async.Limit)
	for {
		if !sleep(ctx, min(async.Poll, time.Until(deadline))) {
			w.abandon(ctx, j)
			return result.Outcome{}, context.Cause(ctx)
		}
		st, err := j.Status(ctx)
		lost := errors.Is(err, connection.ErrUnreachable)
		switch {
		case ctx.Err() != nil:
			// The next sleep returns at once, and the job is abandoned there.
		case err == nil && st.Finished:
			w.job.Publish(&result.AsyncDone{Origin: w.origin(), JobID: j.ID, Failed: st.Failed})
			if !st.Missing {
				w.removeFile(ctx, j)
			}
			return st.Outcome, st.Err
		case err != nil && !lost || !time.Now().Before(deadline):
			return w.giveUp(ctx, j, async, st, err)
		case !lost:
			w.job.Publish(&result.AsyncPoll{Origin: w.origin(), JobID: j.ID})
		}
	}
}

// removeFile removes the file of a finished job. With a journal that waits until the result
// is on record, since a run that is killed before then has to find the job again.
func (w *work) removeFile(ctx context.Context, j *job.Job) {
	remove := func(j *job.Job) {
		if _, err := j.Remove(ctx); err != nil {
			w.warn(fmt.Sprintf("the file of job %s was not removed: %v", j.ID, err))
		}
	}
	if w.journal == nil {
		remove(j)
		return
	}
	// The call's own lease and context have ended by then.
	ctx = w.vars().Context()
	current := w.conn.current.Load()
	w.journal.After(func() {
		var conn taskConn
		conn.current.Store(&lease{open: current.open, env: current.env})
		defer conn.Close()
		remove(j.Over(&conn))
	})
}

func (r *item) giveUp(ctx context.Context, j *job.Job, async *Async, last job.Status, err error) (result.Outcome, error) {
	// A job out of reach cannot be stopped from here. Its own limit ends it.
	if !errors.Is(err, connection.ErrUnreachable) {
		r.abandon(ctx, j)
	}
	r.job.Publish(&result.AsyncDone{Origin: r.origin(), JobID: j.ID, Failed: true})
	if err != nil {
		return result.Outcome{}, fmt.Errorf("async job %s: %w", j.ID, err)
	}
	return result.Outcome{
		Failed: true,
		Msg:    fmt.Sprintf("async task did not complete within the requested time - %vs", async.Limit.Seconds()),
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

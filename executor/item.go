package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/batch"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// item is one pass over a task: the whole of it, or one item of its loop.
type item struct {
	job      *Job
	task     Task // a private copy, into which its templates are evaluated
	source   *authored.Task
	scope    *scope.Scope
	info     result.TaskInfo // the job's, and then with the action that was bound
	delegate string
	ran      bool         // it got past its condition
	journal  *replay.Work // nil unless the run has one
	seat     *batch.Seat  // nil unless it may run ahead of its turn

	// These are of the last call of its action.
	diffs      []result.Diff
	resultType string        // the name of the builtin type that describes its results, if one does
	limit      printed.Limit // on the output of its commands
}

func newItem(job *Job, s *scope.Scope) *item {
	r := &item{job: job, task: job.Task, source: authored.Of(job.Task.Source), scope: s, info: job.Info}
	// Info has it too, so a wrapper that clears the task's has not turned it off.
	r.task.NoLog = job.Task.NoLog || job.Info.NoLog
	r.limitFetches()
	return r
}

func (r *item) vars() action.Vars { return action.Vars(r.scope.Handle()) }

// target returns the host that the item runs on.
func (r *item) target() string { return cmp.Or(r.delegate, r.job.Host) }

func (r *item) origin() result.Origin {
	o := result.Origin{Time: time.Now(), Host: r.job.Host, Task: r.info}
	o.Task.NoLog = r.task.NoLog
	o.Task.Check = r.task.Check == On
	if r.delegate != r.job.Host {
		o.Delegate = r.delegate
	}
	return o
}

// publish is the Job's Publish, after the events of all earlier items.
func (r *item) publish(event result.Event) bool { return r.seat.Await() != nil || r.job.Publish(event) }

func (r *item) warn(msg string) { r.publish(&result.Warning{Origin: r.origin(), Msg: msg}) }

func (r *item) publishDiffs() {
	if r.task.Diff != On {
		return
	}
	for _, diff := range r.diffs {
		r.job.Publish(&result.FileDiff{Origin: r.origin(), Diff: diff})
	}
}

// run takes the item from its condition to its result.
func (r *item) run(ctx context.Context) (res *result.TaskResult) {
	defer func() {
		if p := recover(); p != nil {
			res = panicked(p)
		}
		if res != nil { // Otherwise the goroutine is exiting.
			res = r.finish(ctx, res)
		}
	}()
	w, res := r.prepare()
	if res != nil {
		return res
	}
	defer w.conn.Close()
	return r.retry(ctx, w.bind())
}

// prepare evaluates the item's keywords. It returns a result instead if the item does not run.
func (r *item) prepare() (*work, *result.TaskResult) {
	// A keyword that cannot be evaluated matters only if the item is not skipped.
	broken := r.evalBeforeCondition()
	if broken == nil {
		r.delegate, broken = authored.Delegate(r.scope, r.task.DelegateTo)
	}
	if project := r.source.Project; project != nil {
		r.scope = r.scope.Implying(project.Router.Implied(r.scope, r.source.Keywords, r.delegate))
	}
	if r.delegate != "" {
		r.scope = r.scope.Learning(value.NewDict("ansible_delegated_vars", delegatedVars{r.scope, r.delegate}))
	}
	if skip := r.condition(); skip != nil {
		return nil, skip
	}
	if broken != nil {
		return nil, verdict.Failure(broken)
	}
	if r.task.Action == nil {
		return nil, verdict.Failure(errors.New("the task has no action"))
	}
	r.ran = true
	if err := r.evalAfterCondition(); err != nil {
		return nil, verdict.Failure(err)
	}
	r.limitFetches() // A playbook's timeout may have been a template until now.
	w, err := r.newWork()
	if err != nil {
		return nil, verdict.Failure(err)
	}
	return w, nil
}

// condition returns the item's result if its condition keeps it from running.
func (r *item) condition() *result.TaskResult {
	// Finished work that is evaluated again had met it, and may have undone it since.
	if r.task.When == nil || r.journal.HadRun() {
		return nil
	}
	unmet, err := action.All{r.task.When}.Unmet(r.vars())
	if err != nil {
		return verdict.Failure(fmt.Errorf("A 'when' expression failed: %w", err))
	}
	if unmet == nil {
		return nil
	}
	data := map[string]any{"skip_reason": "Conditional result was False", "false_condition": false}
	if text, ok := unmet.(fmt.Stringer); ok {
		data["false_condition"] = text.String()
	}
	return &result.TaskResult{Report: result.Report{Status: result.Skipped, Data: data}}
}

func (r *item) stamp() verdict.Stamp {
	rules := verdict.Rules{IgnoreErrors: r.task.IgnoreErrors, IgnoreUnreachable: r.task.IgnoreUnreachable, Notify: r.task.Notify}
	return verdict.Stamp{Rules: rules, Ran: r.ran}
}

// finish adds what depends on the item's keywords to its result.
func (r *item) finish(ctx context.Context, res *result.TaskResult) *result.TaskResult {
	// After cancellation, a failure says nothing about the host.
	if ctx.Err() != nil && (res.Status == result.Failed || res.Status == result.Unreachable) {
		res.Status = result.Cancelled
	}
	res.Origin = r.origin()
	if r.task.DelegateFacts {
		res.Effects = verdict.GiveTo(r.delegate, res.Effects)
	}
	verdict.Conclude(res, r.stamp().Rules)
	res.Ignored = res.Ignored && !scope.IsBarred(res.Err)
	return res
}

package executor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// item is one pass over a task: the whole of it, or one item of its loop.
type item struct {
	job        *Job
	task       Task // a private copy, resolved stage by stage
	scope      *scope.Scope
	action     string
	delegate   string
	diffs      []result.Diff // the last attempt's
	resultType string        // the name of the builtin type that describes its results, if one does
	unread     bool          // only events see the output of its commands
}

func newItem(job *Job, s *scope.Scope) *item {
	return &item{job: job, task: job.Task, scope: s, action: job.Info.Action}
}

func (r *item) vars() action.Vars { return action.Vars(r.scope.Handle()) }

func (r *item) target() string {
	if r.delegate != "" {
		return r.delegate
	}
	return r.job.Host
}

func (r *item) origin() result.Origin {
	o := result.Origin{Time: time.Now(), Host: r.job.Host, Task: r.job.Info}
	o.Task.Action, o.Task.NoLog, o.Task.Check = r.action, r.task.NoLog, r.task.Check == On
	if r.delegate != r.job.Host {
		o.Delegate = r.delegate
	}
	return o
}

func (r *item) warn(msg string) { r.job.Publish(&result.Warning{Origin: r.origin(), Msg: msg}) }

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
	// A keyword that cannot be evaluated matters only if the task is not skipped.
	guardErr := r.guard()
	if source, ok := r.task.Source.(*authored.Task[Task]); ok && source.Implied != nil {
		r.scope = r.scope.Implying(source.Implied(r.scope, r.delegate))
	}
	if skip := r.condition(); skip != nil {
		return skip
	}
	if guardErr != nil {
		return failure(guardErr)
	}
	if err := r.resolve(authored.Run); err != nil {
		return failure(err)
	}
	req, err := r.request()
	if err != nil {
		return failure(err)
	}
	defer req.Conn.Close()
	return r.retry(ctx, r.bind(req))
}

func (r *item) guard() error {
	if err := r.resolve(authored.Guard); err != nil || r.task.DelegateTo == nil {
		return err
	}
	to, err := authored.Eval(r.scope, r.task.DelegateTo)
	if err != nil {
		return fmt.Errorf("Error processing keyword 'delegate_to': %w", err)
	}
	switch to := to.(type) {
	case nil, value.Omit:
	case string:
		if r.delegate = to; to == "" {
			return errors.New(`Empty hostname produced from delegate_to`)
		}
	default:
		return fmt.Errorf("delegate_to must be a host name, not %s", decode.Text(to))
	}
	return nil
}

// condition returns the item's result if its condition keeps it from running.
func (r *item) condition() *result.TaskResult {
	if r.task.When == nil {
		return nil
	}
	unmet, err := action.All{r.task.When}.Unmet(r.vars())
	if err != nil {
		return failure(fmt.Errorf("A 'when' expression failed: %w", err))
	}
	if unmet == nil {
		return nil
	}
	data := map[string]any{"changed": false, "skipped": true, "skip_reason": "Conditional result was False", "false_condition": false}
	if text, ok := unmet.(fmt.Stringer); ok {
		data["false_condition"] = text.String()
	}
	return &result.TaskResult{Report: result.Report{Status: result.Skipped, Data: data}}
}

// finish adds what depends on the item's keywords to its result.
func (r *item) finish(ctx context.Context, res *result.TaskResult) *result.TaskResult {
	if ctx.Err() != nil && (res.Status == result.Failed || res.Status == result.Unreachable) {
		res.Status = result.Cancelled
	}
	res.Origin = r.origin()
	switch res.Status {
	case result.Failed:
		res.Ignored = r.task.IgnoreErrors
	case result.Unreachable:
		res.Ignored = r.task.IgnoreUnreachable
	case result.OK, result.Changed:
		r.addressEffects(res)
	}
	return res
}

func (r *item) addressEffects(res *result.TaskResult) {
	if r.task.DelegateFacts && r.delegate != "" {
		for i, effect := range res.Effects {
			switch e := effect.(type) {
			case result.SetFacts:
				e.Host = r.delegate
				res.Effects[i] = e
			case result.SetVars:
				e.Host = r.delegate
				res.Effects[i] = e
			}
		}
	}
	if len(r.task.Notify) > 0 {
		res.Effects = append(res.Effects, result.Notify{Handlers: r.task.Notify})
	}
}

func (r *item) environment() (map[string]string, error) {
	if len(r.task.Env) == 0 {
		return nil, nil
	}
	env := make(map[string]string, len(r.task.Env))
	for name, x := range r.task.Env {
		v, err := authored.Eval(r.scope, x)
		if err != nil {
			return nil, fmt.Errorf("Error processing keyword 'environment': %s: %w", name, err)
		}
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return nil, fmt.Errorf("%q cannot name an environment variable", name)
		}
		if _, omitted := v.(value.Omit); !omitted {
			env[name] = decode.Text(v)
		}
	}
	return env, nil
}

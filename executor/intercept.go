package executor

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// interception is one call on its way through the interceptors.
type interception struct {
	*work
	given Call // as it was before any interceptor; it shares nothing that one may change

	misused bool // an interceptor has passed on a change that cannot take effect
}

// intercept runs plugin through the job's interceptors.
func (w *work) intercept(ctx context.Context, plugin action.ActionPlugin) (result.Outcome, error) {
	in := &interception{work: w}
	in.followModes(&w.request) // An earlier attempt may have run in other modes.
	in.given = Call{Host: w.job.Host, Info: w.origin().Task, Task: w.evaluatedTask(), Action: plugin, Request: &w.request}
	w.findWay()
	in.given.Task.Become = w.way.become
	in.given.Target = w.way.target
	// An interceptor may use the connection itself, before it calls next.
	restore := w.conn.use(in.leaseOn(in.given.Target, w.request.Env))
	defer restore()
	return in.from(0)(ctx, cloneCall(in.given))
}

// way is how an item reaches its target. It is worked out once, for the interceptors
// and the connection alike, since a template may give another answer each time.
type way struct {
	become *connection.Become // by the task's keywords alone
	target connection.Target
	err    error // why target has only a Host
}

// findWay sets w.way, unless that has been done.
func (w *work) findWay() {
	w.routed.Do(func() { w.way = w.route() })
}

func (w *work) route() *way {
	nowhere := connection.Target{Host: w.target()}
	become, err := w.evalBecome()
	if err != nil {
		return &way{w.become(), nowhere, err}
	}
	route := w.scope.Task().Route
	if route == nil { // The job is the program's own, and so is its Bind.
		return &way{become, connection.Target{Host: w.target(), Become: become}, nil}
	}
	target, err := route(w.target(), w.scope, become)
	if err != nil {
		return &way{become, nowhere, err}
	}
	return &way{become, target, nil}
}

func (in *interception) leaseOn(target connection.Target, env map[string]string) *lease {
	if in.way.err != nil {
		return &lease{open: func() (connection.Binding, error) { return nil, in.way.err }}
	}
	return in.item.leaseOn(in.wayTo(target), env)
}

func (in *interception) wayTo(target connection.Target) scope.Way {
	given := in.given.Target
	return scope.Way{
		Target:    target,
		OwnDialer: !sameValue(target.Dialer, given.Dialer),
		OwnBecome: !reflect.DeepEqual(target.Become, given.Become),
	}
}

// evaluatedTask returns the item's task with nothing left to evaluate, apart from Become.
func (w *work) evaluatedTask() Task {
	t := w.task
	t.Action = w.bound.Built.(action.ActionPlugin)
	t.When = nil
	t.Vars = nil
	t.Loop = nil
	t.Args = nil
	t.Env = nil
	t.DelegateTo = nil
	if w.delegate != "" {
		t.DelegateTo = w.delegate
	}
	if len(w.bound.Args) > 0 {
		t.Args = make(map[string]any, len(w.bound.Args))
	}
	for name, arg := range w.bound.Args {
		t.Args[name] = plainArg(arg)
	}
	if len(w.request.Env) > 0 {
		t.Env = make(map[string]any, len(w.request.Env))
	}
	for name, text := range w.request.Env {
		t.Env[name] = text
	}
	return t
}

func plainArg(arg any) any {
	switch arg.(type) {
	case action.Condition, action.Value:
		return arg
	}
	return value.Plain(value.Of(arg))
}

// cloneCall returns a copy that an interceptor can change without touching c, the play or another host's call.
func cloneCall(c Call) *Call {
	request := *c.Request
	request.Env = maps.Clone(request.Env)
	c.Request = &request
	c.Target.Become = cloneBecome(c.Target.Become)
	c.Task.Become = cloneBecome(c.Task.Become)
	c.Task.Args = maps.Clone(c.Task.Args)
	c.Task.Env = maps.Clone(c.Task.Env)
	c.Task.Tags = slices.Clone(c.Task.Tags)
	c.Task.Notify = slices.Clone(c.Task.Notify)
	c.Task.Listen = slices.Clone(c.Task.Listen)
	if c.Task.Async != nil {
		c.Task.Async = new(*c.Task.Async)
	}
	if c.Task.Retry != nil {
		c.Task.Retry = new(*c.Task.Retry)
	}
	return &c
}

func cloneBecome(b *connection.Become) *connection.Become {
	if b == nil {
		return nil
	}
	own := *b
	own.Flags = slices.Clone(b.Flags)
	return &own
}

// from returns the invoker of the interceptors from the i-th inward.
func (in *interception) from(i int) Invoker {
	return func(ctx context.Context, c *Call) (result.Outcome, error) {
		if err := in.check(c); err != nil {
			in.misused = true
			return result.Outcome{}, scope.Mistake(err)
		}
		in.followModes(c.Request)
		if i == len(in.job.Interceptors) {
			return in.run(ctx, c)
		}
		// An interceptor may learn only from the outcome that there is something to hide.
		defer in.hideIfAsked(c)
		wentOn := false
		refused := false // by an inner interceptor, when this one last went on
		out, err := in.job.Interceptors[i](ctx, c, func(ctx context.Context, c *Call) (result.Outcome, error) {
			wentOn = true
			out, err := in.from(i+1)(ctx, c)
			refused = scope.IsMistake(err)
			return out, err
		})
		if !wentOn {
			in.followModes(c.Request) // It holds for a result that the interceptor made itself.
		}
		// Its own error is a refusal, which neither FailedWhen nor Retry can undo. So is
		// what it makes of an inner one's, even if that does not wrap it.
		if !wentOn || refused {
			err = scope.Mistake(err)
		}
		return out, err
	}
}

// followModes makes the item's events follow the modes that an interceptor has set.
func (in *interception) followModes(req *action.Request) {
	if req == nil {
		return
	}
	if req.NoLog {
		in.hide()
	} else if in.task.NoLog {
		req.NoLog = true // It cannot be turned off, for the action and inner interceptors either.
	}
	if req.Check != (in.task.Check == On) {
		in.task.Check = switchOf(req.Check)
	}
	if req.Diff != (in.task.Diff == On) {
		in.task.Diff = switchOf(req.Diff)
	}
}

// hideIfAsked hides the item's result if an interceptor has left c with NoLog on. It is too
// late to refuse the fields that only describe the call, so they count too, unless they were refused.
func (in *interception) hideIfAsked(c *Call) {
	described := c.Task.NoLog || c.Info.NoLog
	if c.Request != nil && c.Request.NoLog || described && !in.misused {
		in.hide()
	}
}

func (in *interception) hide() {
	if !in.task.NoLog {
		in.task.NoLog = true
		in.request.NoLog = true
	}
}

func switchOf(on bool) Switch {
	if on {
		return On
	}
	return Off
}

func (in *interception) run(ctx context.Context, c *Call) (result.Outcome, error) {
	if c.Task.Async != nil && c.Task.Async.Limit <= 0 {
		return result.Outcome{}, scope.Mistake(errors.New("Async needs a positive Limit"))
	}
	restore := in.conn.use(in.leaseOn(c.Target, c.Request.Env))
	defer restore()
	in.resultType = resultTypeOf(c.Action)
	in.running.Way = new(in.wayTo(c.Target))
	out, err := in.invoke(ctx, invocation{c.Action, c.Request, c.Task.Timeout, c.Task.Async})
	in.learnSecrets(&out) // before an interceptor can show or replace the outcome
	return out, err
}

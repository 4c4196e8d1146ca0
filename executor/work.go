package executor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/result"
)

// work is an item that is going to run: its action, and what that gets in every attempt.
type work struct {
	*item
	settled authored.Settled
	bound   scope.Bound
	// warnings are about its arguments.
	warnings []string
	// action is ready to run. It may be the module behind settled.Action.
	action action.ActionPlugin
	// refusal is the last error by which the action has left its work to settled.Module.
	refusal error
	way     *way // nil until findWay
	routed  sync.Once
	last    invocation // zero until an action is invoked
	nested  bool       // it is a part of another's call

	running        scope.Running
	request        action.Request
	conn           taskConn
	stdout, stderr liveOutput
}

func (r *item) newWork() (*work, error) {
	w := &work{item: r, settled: authored.Settled{Action: r.task.Action, Args: r.task.Args}}
	if call := r.source.Call; call != nil {
		var err error
		w.settled, err = call.Settle(r.scope, r.task.Action, r.task.Args)
		if err != nil {
			return nil, err
		}
		r.task.Action = w.settled.Action
	}
	env, err := r.environment()
	if err != nil {
		return nil, err
	}
	secrets := r.scope.Task().Secrets
	w.conn.current.Store(w.firstLease(env))
	w.stdout = liveOutput{item: r, stream: result.Stdout, masked: secret.Stream{Set: secrets}}
	w.stderr = liveOutput{item: r, stream: result.Stderr, masked: secret.Stream{Set: secrets}}
	w.conn.journal = r.journal
	w.conn.seat = r.seat
	w.running.Journal = r.journal
	w.running.Nester = nester{w}
	w.running.Become = r.become()
	w.running.DelegateFacts = r.task.DelegateFacts
	vars := action.Vars(r.scope.Within(&w.running).Handle())
	w.request = action.Request{
		Host: r.job.Host, Target: r.target(), Conn: &w.conn, Vars: vars, Env: env,
		Check: r.task.Check == On, Diff: r.task.Diff == On, NoLog: r.task.NoLog, Verbosity: r.job.Verbosity,
		Stdout: &w.stdout, Stderr: &w.stderr, Prompt: r.job.Prompt, Actions: r.job.Actions,
	}
	if w.settled.Actions != nil {
		w.request.Actions = w.settled.Actions
	}
	return w, nil
}

// bind evaluates the arguments, once for all attempts.
func (w *work) bind() attempt {
	if w.source.Call != nil {
		w.bound.Read = w.readAsWritten
	}
	var err error
	vars := action.Vars(w.scope.Recording(&w.bound).Handle())
	w.action, err = action.Bind(w.settled.Action, vars, w.settled.Args)
	_, misfit := errors.AsType[*action.ArgumentError](err)
	switch {
	case err == nil:
		w.describe(w.action.Info())
	case misfit:
		// There is no bound action, so the one that refused the arguments is described.
		w.describe(w.bound.Built.(action.ActionPlugin).Info())
	default:
		return failing(err, true)
	}
	leftToModule := w.leaveToModule(err)
	if err != nil && !leftToModule {
		// Like a module's own complaint, a bad argument is open to FailedWhen.
		return failing(err, false)
	}
	if w.nested {
		return w.nestedAttempt
	}
	return w.attempt
}

// readAsWritten gives the arguments of a loaded task the meaning that they have to Ansible.
func (w *work) readAsWritten(built any, args map[string]any) (any, error) {
	return w.source.Call.Read(built.(action.ActionPlugin), args, func(msg string) { w.warnings = append(w.warnings, msg) })
}

// describe names the action in the item's events.
func (w *work) describe(info action.Info) {
	w.info.Action = info.Name
	w.running.Action = info.Name
	if w.info.Kind != result.IncludeTask {
		w.info.Kind = authored.KindOf(info)
	}
}

// leaveToModule makes the module the action if that is certain before anything runs,
// and reports whether it did. misfit is why the native action's arguments did not fit, if they did not.
func (w *work) leaveToModule(misfit error) bool {
	module := w.settled.Module
	if module == nil {
		return false
	}
	_, detaches := w.action.(action.Detacher)
	switch {
	case module.Preferred(w.bound.Args):
		w.action = module.Bound(w.bound.Args, nil)
	case authored.IsRefusal(misfit):
		w.action = module.Bound(w.bound.Args, misfit)
	case misfit == nil && w.task.Async != nil && !detaches:
		w.action = module.Bound(w.bound.Args, authored.NoAsync(w.info.Action))
	default:
		return false
	}
	w.settled.Module = nil
	return true
}

func failing(err error, final bool) attempt {
	return func(context.Context) (*result.TaskResult, bool) { return verdict.Failure(err), final }
}

// attempt does the work once.
func (w *work) attempt(ctx context.Context) (*result.TaskResult, bool) {
	defer w.stderr.flush()
	defer w.stdout.flush()
	if err := w.takeSeat(ctx); err != nil {
		return verdict.Failure(err), true
	}
	if !w.seat.Ahead() { // Otherwise the start is noted in the item's turn.
		if out, err := w.begin(ctx); out != nil {
			return w.report(*out, err), true
		}
	}
	res, out, err := w.callOrModule(ctx)
	w.noteCall(out, res)
	return res, isFinal(ctx, out, err)
}

// nestedAttempt is attempt for a call within another, which is the one that the journal and a dry run know of.
func (w *work) nestedAttempt(ctx context.Context) (*result.TaskResult, bool) {
	res, _, _ := w.callOrModule(ctx)
	return res, true
}

// callOrModule calls the action, and then the module behind it if the action refuses.
// It returns the result, and the outcome and error that it was made from.
func (w *work) callOrModule(ctx context.Context) (*result.TaskResult, result.Outcome, error) {
	w.refusal = nil
	out, err := w.call(ctx, w.action)
	// An interceptor may have made something else of the refusal, or returned one of its own.
	if w.settled.Module != nil && w.refusal != nil && authored.IsRefusal(err) {
		out, err = w.call(ctx, w.settled.Module.Bound(w.bound.Args, w.refusal))
	}
	if w.action.Info().Gate {
		err = scope.Barred(out, err)
	}
	out.Warnings = slices.Concat(w.warnings, out.Warnings)
	res := w.report(out, err)
	w.addAsides(res, out)
	return res, out, err
}

// isFinal reports whether a call ended without the action's answer, so that there is nothing to judge or retry.
func isFinal(ctx context.Context, out result.Outcome, err error) bool {
	_, timedOut := errors.AsType[*timeoutError](err)
	cancelled := ctx.Err() != nil && (err != nil || out.Failed)
	return timedOut || cancelled || shell.NoAnswer(err) || scope.IsMistake(err)
}

// call runs plugin through the interceptors, if there are any.
func (w *work) call(ctx context.Context, plugin action.ActionPlugin) (result.Outcome, error) {
	w.resultType = resultTypeOf(plugin)
	w.limit = w.outputLimit()
	if w.nested {
		w.limit = printed.WholeLimit() // The outer action reads it.
	}
	w.request.MaxOutput = w.limit.Max
	if len(w.job.Interceptors) > 0 {
		return w.intercept(ctx, plugin)
	}
	return w.invoke(ctx, invocation{plugin, &w.request, w.task.Timeout, w.task.Async})
}

// invocation is what decides how an action runs, as the interceptors have left it.
type invocation struct {
	action  action.ActionPlugin
	request *action.Request
	timeout time.Duration
	async   *Async
}

// invoke is the innermost part of a call.
func (w *work) invoke(ctx context.Context, in invocation) (out result.Outcome, err error) {
	ctx = printed.WithLimit(ctx, w.limit)
	ctx = ability.WithCaller(ctx, ability.Caller{
		ID: w.info.ID, Host: in.request.Host, Task: w.info.Name, Position: w.info.Position, NoLog: in.request.NoLog, Diff: in.request.Diff,
	})
	w.last = in
	info := in.action.Info()
	switch {
	case in.request.Check && !info.Check:
		out = typed.NotInCheckMode(info.Name)
	case in.async != nil:
		out, err = w.async(ctx, in)
	case w.seat.Ahead():
		out, err = w.runAhead(ctx, in)
	default:
		out, err = limited(ctx, in.timeout, func(ctx context.Context) (result.Outcome, error) {
			return in.action.Run(ctx, in.request)
		})
	}
	if authored.IsRefusal(err) {
		w.refusal = err
	}
	if err != nil && w.source.Call != nil && !w.scope.Task().Enclosed() {
		if unresolved := w.source.Call.Unresolved(w.scope, in.action); unresolved != nil {
			err = scope.Mistake(unresolved)
		}
	}
	if in.request.Check {
		out = typed.Predicted(out)
	}
	return w.running.Add(out), err
}

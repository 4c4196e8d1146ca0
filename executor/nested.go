package executor

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// nester implements authored.Nester for the call that its work is making.
type nester struct{ outer *work }

func (n nester) Target() (connection.Target, error) {
	n.outer.findWay()
	if left := n.outer.running.Way; left != nil {
		return left.Target, n.outer.way.err
	}
	return n.outer.way.target, n.outer.way.err
}

func (n nester) Keywords() *value.Dict {
	task := &n.outer.task
	keywords := value.NewDict(
		"name", task.Name, "tags", value.Of(append([]string{}, task.Tags...)), "notify", value.Of(task.Notify), "vars", value.Of(task.Vars),
		"ignore_errors", task.IgnoreErrors, "ignore_unreachable", task.IgnoreUnreachable, "run_once", task.RunOnce,
		"delegate_facts", task.DelegateFacts, "timeout", seconds(task.Timeout),
	)
	for _, text := range [][2]string{{"register", task.Register}, {"delegate_to", n.outer.delegate}} {
		if text[1] != "" {
			keywords.Set(text[0], text[1])
		}
	}
	if async := n.outer.last.async; async != nil {
		keywords.Update(value.NewDict("async_val", seconds(async.Limit), "poll", seconds(async.Poll)))
	}
	return keywords
}

func (n nester) Hide() { n.outer.task.NoLog = true }

func (n nester) ShowDiffs() { n.outer.task.Diff = On }

func (n nester) Nest(ctx context.Context, call authored.Nested) (*result.TaskResult, []result.Diff) {
	inner := *n.outer.item
	inner.scope = scope.Of(call.Request.Vars)
	inner.task.Action = call.Action
	inner.task.Args = call.Args
	inner.task.Check = switchOf(call.Request.Check)
	inner.task.Diff = switchOf(call.Request.Diff)
	inner.task.NoLog = inner.task.NoLog || call.Request.NoLog
	// These concern the outer call as a whole.
	inner.task.Timeout = 0
	inner.task.Async = nil

	w := &work{item: &inner, settled: call.Settled, nested: true, request: call.Request}
	target, err := n.Target()
	w.way = &way{become: n.outer.way.become, target: target, err: err}
	if call.AsLogin {
		w.way.become = nil
		w.way.target.Become = nil
	}
	w.routed.Do(func() {})
	w.conn.current.Store((&interception{work: w}).leaseOn(w.way.target, call.Request.Env))
	w.conn.journal = inner.journal
	defer w.conn.Close()
	w.running.Journal = inner.journal
	w.running.Become = w.way.become
	w.running.Nester = nester{w}
	w.request.Conn = &w.conn
	w.request.NoLog = inner.task.NoLog
	w.request.Vars = action.Vars(inner.scope.Within(&w.running).Handle())

	res, _ := w.bind()(ctx)
	res.Origin = inner.origin()
	if w.conn.used.Load() {
		n.outer.conn.used.Store(true)
	}
	// What an interceptor has hidden may be in the outer result too.
	if inner.task.NoLog && !call.Request.NoLog {
		n.Hide()
	}
	return res, inner.diffs
}

package executor

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/batch"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// This file decides whether a loop's items may share round trips, and puts them in a batch.Line.

// canBatch reports whether nothing but the items themselves could tell that they run ahead of their turn.
func (l *looper) canBatch() bool {
	r := l.whole
	task := &r.task
	around := r.scope.Task()
	switch {
	case len(l.items) < 2, !isBatcher(task.Action):
		return false
	// These have something happen between two items.
	case l.Pause > 0, l.BreakWhen != nil, task.Retry != nil, len(r.job.Interceptors) > 0:
		return false
	// Only the engine's Bind is known to reach the target that its Route names.
	case around.Route == nil, !sameValue(r.job.Bind, around.Settled.Bind):
		return false
	case r.journal.Resumes():
		return false
	}
	// These are evaluated after an item's action, by when later items may have made their changes.
	return !slices.ContainsFunc([]any{task.ChangedWhen, task.FailedWhen, l.Label}, r.mayLookOutside)
}

func isBatcher(p action.ActionPlugin) bool {
	b, ok := p.(action.Batcher)
	return ok && !embedsBatcher(reflect.TypeOf(p)) && b.Batches()
}

func embedsBatcher(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	batcher := reflect.TypeFor[action.Batcher]()
	for field := range t.Fields() {
		if field.Anonymous && (field.Type.Implements(batcher) || reflect.PointerTo(field.Type).Implements(batcher)) {
			return true
		}
	}
	return false
}

// mayLookOutside reports whether a condition or value, which may be nil, could see what an item has done to a machine.
func (r *item) mayLookOutside(x any) bool {
	task := r.scope.Task()
	switch x := x.(type) {
	case nil, action.Bool:
		return false
	case action.All:
		return slices.ContainsFunc(x, func(c action.Condition) bool { return r.mayLookOutside(c) })
	case action.Template, action.Expr:
		return r.scope.Jinja().MayLookOutside(authored.Value(task, x))
	case authored.Written:
		return r.scope.Jinja().MayLookOutside(x.Written())
	case value.Deferred: // a playbook's condition
		return r.scope.Jinja().MayLookOutside(task.Compile(x.Source(), true))
	}
	return true
}

// runBatched is runInTurn for items that may run ahead.
func (l *looper) runBatched(ctx context.Context) {
	next := 0
	line := batch.NewLine(func(seat *batch.Seat) (batch.Item, bool) {
		if next == len(l.items) {
			return batch.Item{}, false
		}
		next++
		return l.seated(ctx, next-1, seat), true
	})
	around := l.whole.scope.Task()
	around.Line = line
	if warn := around.Warn; warn != nil {
		around.Warn = func(msg string) {
			if line.Await() == nil {
				warn(msg)
			}
		}
	}
	line.Run(ctx)
	if l.sum.count < len(l.items) {
		l.sum.cancelled = true
	}
}

// seated returns the work of the i-th item.
func (l *looper) seated(ctx context.Context, i int, seat *batch.Seat) batch.Item {
	r, own := l.newItem(i)
	r.seat = seat
	if name := r.task.Register; name != "" {
		r.scope = r.scope.Awaiting(name)
	}
	var res *result.TaskResult
	return batch.Item{
		Run: func() {
			// Nothing else would catch a panic on this goroutine.
			if err := contain.Panic(func() error { res = l.runItem(ctx, i, r); return nil }); err != nil {
				res = r.finish(ctx, verdict.Failure(err))
			}
		},
		Done: func() {
			r.seat = nil
			if res == nil {
				res = r.finish(ctx, verdict.Failure(contain.ErrExited))
			}
			l.conclude(i, r, own, res)
		},
	}
}

// takeSeat decides whether the item's action runs ahead of its turn. If not, it waits for that.
func (w *work) takeSeat(ctx context.Context) error {
	if !w.seat.Ahead() {
		return nil
	}
	info := w.action.Info()
	skipped := w.request.Check && !info.Check
	if !isBatcher(w.action) || skipped || info.Sets != 0 || info.Gathers || w.task.Timeout > 0 || w.task.Async != nil {
		return w.seat.Await()
	}
	w.findWay()
	if w.way.err != nil || !w.seat.Ahead() {
		return w.seat.Await()
	}
	w.seat.Conn = aheadConn{&w.conn}
	w.seat.Way = keyOfWay(w.way.target, w.request.Env)
	if w.journal != nil {
		w.seat.OnTurn = func() error {
			_, err := w.begin(ctx)
			return err
		}
	}
	return nil
}

// keyOfWay returns a comparable value that is equal where commands would run alike.
func keyOfWay(target connection.Target, env map[string]string) any {
	type key struct {
		host, env string
		dialer    any
		become    becomeKey
	}
	return key{target.Host, fmt.Sprintf("%q", env), connection.KeyOf(target.Dialer), keyOfBecome(target.Become)}
}

type becomeKey struct {
	on     bool
	text   string
	secret *connection.Secret
}

func keyOfBecome(b *connection.Become) becomeKey {
	if b == nil {
		return becomeKey{}
	}
	return becomeKey{true, fmt.Sprintf("%q %#v", []string{b.User, b.Method, b.Password, b.Exe, b.Dir}, b.Flags), b.PasswordSecret}
}

// runAhead calls the item's action until its outcome holds, and returns in the item's turn.
func (w *work) runAhead(ctx context.Context, in invocation) (out result.Outcome, err error) {
	barred := w.seat.Try(ctx, func(ctx context.Context) bool {
		w.running.Add(result.Outcome{}) // What the actions that a void run has called have left is dropped.
		out, err = in.action.Run(ctx, in.request)
		return err != nil || out.Failed
	})
	if barred != nil {
		w.running.Add(result.Outcome{})
		return result.Outcome{}, barred
	}
	return out, err
}

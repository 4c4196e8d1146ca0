package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// looper runs the items of one task on one host.
type looper struct {
	*Loop
	whole   *item
	list    *replay.List
	items   []any           // of the list
	learned *value.Dict     // what earlier items registered and set
	edits   map[string]bool // what earlier items added to the inventory
	sum     summary
}

func (r *item) loop(ctx context.Context) (*result.TaskResult, verdict.Stamp) {
	list, err := r.list()
	if err != nil || len(list.Values) == 0 {
		res := r.finish(ctx, r.withoutItems(err))
		return res, r.stamp()
	}
	l := r.newLooper(list)
	// Results are kept only if something can read them, since a loop may be long.
	l.sum.keepAll = r.task.Register != "" || r.scope.Task().Rescuable
	switch {
	case l.Parallel > 1:
		l.runTogether(ctx)
	case l.canBatch():
		l.runBatched(ctx)
	default:
		l.runInTurn(ctx)
	}
	return l.sum.result(r), l.sum.finalStamp()
}

func (r *item) newLooper(list *replay.List) *looper {
	return &looper{Loop: r.task.Loop, whole: r, list: list, items: list.Values, learned: value.NewDict(), edits: map[string]bool{}}
}

func (r *item) items() ([]any, error) {
	if err := r.evalLoopControl(); err != nil {
		return nil, err
	}
	if l := r.task.Loop; l.Parallel > 1 && (l.Pause > 0 || l.BreakWhen != nil) {
		return nil, errors.New("a parallel loop cannot have a pause or a break condition")
	}
	v, err := authored.Eval(r.scope, r.task.Loop.Items)
	if err != nil {
		return nil, err
	}
	items, ok := v.([]any)
	if !ok {
		return nil, fmt.Errorf("The `loop` value must resolve to a 'list', not %s", jinja.Repr(v))
	}
	return items, nil
}

// withoutItems is the result of a loop that is empty or could not be evaluated.
func (r *item) withoutItems(err error) *result.TaskResult {
	_ = r.evalBeforeCondition() // for ignore_errors and no_log; an error may only mean that they need an item
	if err == nil {
		return &result.TaskResult{Report: result.Report{Status: result.Skipped, Data: map[string]any{
			"skipped_reason": "No items in the list", "results": []any{},
		}}}
	}
	// The condition may be there to test for the very variable that the loop lacks.
	if _, undefined := errors.AsType[*jinja.UndefinedError](err); undefined || errors.Is(err, action.ErrUndefined) {
		if skip := r.condition(); skip != nil && skip.Status == result.Skipped {
			return skip
		}
	}
	return verdict.Failure(err)
}

func (l *looper) runInTurn(ctx context.Context) {
	for i := range l.items {
		r, own := l.newItem(i)
		pause := l.Pause
		if r.journal.Finished() {
			pause = 0
		}
		if i > 0 && !sleep(ctx, pause) {
			l.sum.cancelled = true
			return
		}
		if stop := l.conclude(i, r, own, l.runItem(ctx, i, r)); stop {
			return
		}
	}
}

// conclude takes in the result of the i-th item, and reports whether the loop ends with it.
func (l *looper) conclude(i int, r *item, own *value.Dict, res *result.TaskResult) (stop bool) {
	l.discountRepeat(r, res)
	describeItem(res, own)
	// Effects apply after the loop, but the next item has to see this one's.
	r.learn(l.learned, res, value.Of(res.Data), true)
	stop = l.breaks(r, res)
	l.record(i, r, res)
	return stop
}

// discountRepeat makes an item unchanged if it adds to the inventory what an
// earlier one did. The action cannot tell, since effects apply after the loop.
func (l *looper) discountRepeat(r *item, res *result.TaskResult) {
	if res.Status != result.Changed || r.task.ChangedWhen != nil || len(res.Effects) == 0 {
		return
	}
	var edit string
	switch e := res.Effects[0].(type) {
	case result.AddHost:
		edit = fmt.Sprintf("%q %q %#v", e.Name, e.Groups, value.Plain(value.Of(e.Vars)))
	case result.JoinGroup:
		edit = fmt.Sprintf("%q", e)
	default:
		return
	}
	if l.edits[edit] {
		res.Status = result.OK
		res.Changed = false
		verdict.Mark(res)
	}
	l.edits[edit] = true
}

// newItem returns the pass for item i and the variables that describe it. It is called in the items' order.
func (l *looper) newItem(i int) (*item, *value.Dict) {
	name := cmp.Or(l.Var, "item")
	own := value.NewDict(name, l.items[i], "ansible_loop_var", name)
	if l.IndexVar != "" {
		own.Set(l.IndexVar, i)
		own.Set("ansible_index_var", l.IndexVar)
	}
	if l.Extended {
		own.Set("ansible_loop", l.position(i))
	}
	r := newItem(l.whole.job, l.whole.scope.Learning(l.learned).With(own))
	r.journal = l.list.Work(i)
	return r, own
}

func (l *looper) position(i int) *value.Dict {
	n := len(l.items)
	d := value.NewDict("index", i+1, "index0", i, "first", i == 0, "last", i == n-1,
		"length", n, "revindex", n-i, "revindex0", n-i-1)
	if !l.OmitAllItems {
		d.Set("allitems", l.items)
	}
	if i+1 < n {
		d.Set("nextitem", l.items[i+1])
	}
	if i > 0 {
		d.Set("previtem", l.items[i-1])
	}
	return d
}

// breaks reports whether the loop ends after res, which it fails if it cannot tell.
func (l *looper) breaks(r *item, res *result.TaskResult) bool {
	if l.BreakWhen == nil {
		return false
	}
	stop, err := l.BreakWhen.Holds(r.seeing(res))
	if res.Status == result.Skipped && errors.Is(err, decode.ErrOtherResult) {
		return false // An item that did not run gives no reason to stop.
	}
	if err != nil {
		noteBrokenCondition(res, "break_when", err)
		res.Status = result.Failed
		verdict.Conclude(res, r.stamp().Rules)
	}
	return stop || err != nil
}

// describeItem adds the variables that describe an item to its result.
func describeItem(res *result.TaskResult, own *value.Dict) {
	for k, v := range own.All() {
		res.Data[k.(string)] = v
	}
}

// record publishes an item's result and adds it to the task's.
func (l *looper) record(i int, r *item, res *result.TaskResult) {
	event := &result.ItemResult{Origin: res.Origin, Report: res.Report, Index: i, Label: l.label(i, r)}
	if res.Status == result.Unreachable {
		event.Status = result.Failed
	}
	for _, effect := range res.Effects {
		if inclusion, ok := effect.(*authored.Inclusion); ok {
			inclusion.Item = cmp.Or(l.list.Name(i), strconv.Itoa(i))
			inclusion.Label = event.Label
		}
	}
	r.publishDiffs()
	r.job.Publish(event)
	l.sum.add(res, r.stamp())
}

func (l *looper) label(i int, r *item) string {
	if l.Label == nil {
		return decode.Text(l.items[i])
	}
	label, err := l.evalLabel(r)
	if err != nil {
		r.warn(fmt.Sprintf("the loop's label could not be evaluated: %v", err))
		return fmt.Sprintf("item %d", i)
	}
	return decode.Text(label)
}

// evalLabel contains a panic or Goexit, since other items may be under way.
func (l *looper) evalLabel(r *item) (label any, err error) {
	err = contain.Call(func() (err error) {
		label, err = l.Label.Eval(r.vars())
		return err
	})
	return label, err
}

package executor

import (
	"fmt"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value"
)

// This file evaluates the keywords that are templates, into the item's private copy
// of its task. A field that is not zero was set by the program, and is left alone.
// Become is evaluated only if something needs it: see authored.Task.EvalBecome.

func (r *item) evaluator() *authored.Evaluator {
	return &authored.Evaluator{Scope: r.scope, Keywords: r.source.Keywords}
}

// evalLoopControl evaluates what is needed before there is an item.
func (r *item) evalLoopControl() error {
	if len(r.source.Keywords) == 0 {
		return nil
	}
	e := r.evaluator()
	loop := *r.task.Loop
	authored.Fill(e, &loop.Var, authored.LoopVar)
	authored.Fill(e, &loop.IndexVar, authored.IndexVar)
	authored.Fill(e, &loop.Pause, authored.Pause)
	authored.Fill(e, &loop.Extended, authored.Extended)
	authored.Fill(e, &loop.Parallel, authored.Parallel)
	var allItems bool
	if !loop.OmitAllItems && authored.Get(e, &allItems, authored.ExtendedAllItems) {
		loop.OmitAllItems = !allItems
	}
	for _, name := range [...]string{loop.Var, loop.IndexVar} {
		if name != "" && !value.ValidName(name) {
			e.Fail("loop_control", fmt.Errorf("Invalid variable name '%s'", name))
		}
	}
	r.task.Loop = &loop
	return e.Err
}

// evalBeforeCondition evaluates what describes a result, even that of an item which
// is skipped or whose condition is broken.
func (r *item) evalBeforeCondition() error {
	if len(r.source.Keywords) == 0 {
		return nil
	}
	e := r.evaluator()
	t := &r.task
	authored.FillNoLog(e, &t.NoLog)
	authored.Fill(e, &t.IgnoreErrors, authored.IgnoreErrors)
	authored.Fill(e, &t.IgnoreUnreachable, authored.IgnoreUnreachable)
	authored.FillSwitch(e, &t.Check, authored.CheckMode, On, Off)
	return e.Err
}

// evalAfterCondition evaluates the rest, which may use variables that the condition tests for.
func (r *item) evalAfterCondition() error {
	if len(r.source.Keywords) == 0 {
		return nil
	}
	e := r.evaluator()
	t := &r.task
	authored.Fill(e, &t.DelegateFacts, authored.DelegateFacts)
	authored.Fill(e, &t.Timeout, authored.Timeout)
	authored.FillSwitch(e, &t.Diff, authored.Diff, On, Off)
	authored.FillNotify(e, &t.Notify)
	if r.scope.Task().FatalInDoubt {
		authored.Get(e, new(bool), authored.AnyErrorsFatal) // only for its error
	}
	if t.Retry != nil {
		t.Retry = evalRetry(e, *t.Retry)
	}
	if t.Async != nil {
		t.Async = evalAsync(e, *t.Async)
	}
	return e.Err
}

func evalRetry(e *authored.Evaluator, retry Retry) *Retry {
	if !authored.FillRetry(e, &retry.Retries, &retry.Delay) {
		return nil
	}
	return &retry
}

func evalAsync(e *authored.Evaluator, async Async) *Async {
	authored.Fill(e, &async.Limit, authored.Async)
	authored.Fill(e, &async.Poll, authored.Poll)
	// In a playbook, "async: 0" runs the task in the ordinary way.
	if async.Limit <= 0 && e.Has(authored.Async) {
		return nil
	}
	return &async
}

package executor

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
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
	e, t := r.evaluator(), &r.task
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
	e, t := r.evaluator(), &r.task
	authored.Fill(e, &t.DelegateFacts, authored.DelegateFacts)
	authored.Fill(e, &t.Timeout, authored.Timeout)
	authored.FillSwitch(e, &t.Diff, authored.Diff, On, Off)
	authored.FillNotify(e, &t.Notify)
	if t.Retry != nil {
		t.Retry = evalRetry(e, *t.Retry)
	}
	if t.Async != nil {
		t.Async = evalAsync(e, *t.Async)
	}
	return e.Err
}

func evalRetry(e *authored.Evaluator, retry Retry) *Retry {
	authored.Fill(e, &retry.Delay, authored.Delay)
	// In a playbook, unlike in the field, no retries means none.
	if retry.Retries == 0 && authored.Get(e, &retry.Retries, authored.Retries) && retry.Retries <= 0 {
		return nil
	}
	return &retry
}

func evalAsync(e *authored.Evaluator, async Async) *Async {
	authored.Fill(e, &async.Limit, authored.Async)
	authored.Fill(e, &async.Poll, authored.Poll)
	if async.Limit <= 0 && e.Has(authored.Async) {
		return nil
	}
	return &async
}

// environment evaluates the task's Env over the layers that lie under it.
func (r *item) environment() (map[string]string, error) {
	if len(r.task.Env)+len(r.source.Environment) == 0 {
		return nil, nil
	}
	env := map[string]string{}
	for _, layer := range r.source.Environment {
		if err := r.addLayer(env, layer); err != nil {
			return nil, err
		}
	}
	return env, r.addMembers(env, r.task.Env)
}

func (r *item) addLayer(env map[string]string, layer any) error {
	if members, ok := layer.(map[string]any); ok {
		return r.addMembers(env, members)
	}
	v, err := r.scope.Resolve(layer)
	if err != nil {
		return r.environmentError(err)
	}
	dicts, isList := v.([]any)
	if !isList {
		dicts = []any{v}
	}
	for _, each := range dicts {
		if d, ok := each.(*value.Dict); ok {
			err = errors.Join(err, r.addMembers(env, value.Map(d)))
		} else if !authored.Omitted(each) && jinja.Truthy(each) {
			r.scope.WarnOnce(fmt.Sprintf("environment: skipping a %T, which is not a dictionary", value.Plain(each)))
		}
	}
	return err
}

func (r *item) addMembers(env map[string]string, members map[string]any) error {
	for name, x := range members {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("%q cannot name an environment variable", name)
		}
		v, err := authored.Eval(r.scope, x)
		switch {
		case err != nil:
			if err := r.environmentError(fmt.Errorf("%s: %w", name, err)); err != nil {
				return err
			}
		case !authored.Omitted(v):
			env[name] = decode.Text(v)
		}
	}
	return nil
}

// environmentError returns the task's error for a part of its environment that
// cannot be evaluated, or nil if it goes on without that part.
func (r *item) environmentError(err error) error {
	if r.task.Action.Info().Gathers {
		return nil
	}
	return fmt.Errorf("Error processing keyword 'environment': %w", err)
}

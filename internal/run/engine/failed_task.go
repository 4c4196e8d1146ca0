package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value"
)

// describeFailed returns ansible_failed_task, which has the task's keywords under Ansible's names
// and with its defaults. The arguments are evaluated if a template reads them, and the keywords that
// take one value now. Conditions, vars, environment and loop are as they were written.
func (t *turn) describeFailed() *value.Dict {
	task := &t.job.Task
	d := value.NewDict(
		"name", task.Name, "action", cmp.Or(t.step.source.Title, t.info.Action), "args", describeArgs(task.Args),
		"tags", value.Of(task.Tags), "register", orNull(task.Register), "notify", nil,
		"when", conditions(task.When), "changed_when", conditions(task.ChangedWhen), "failed_when", conditions(task.FailedWhen),
		"vars", asWritten(t.step.vars), "environment", t.describeEnvironment(),
		"no_log", task.NoLog, "check_mode", task.Check == executor.On, "diff", task.Diff == executor.On,
		"ignore_errors", orNull(task.IgnoreErrors), "ignore_unreachable", orNull(task.IgnoreUnreachable),
		"any_errors_fatal", task.AnyErrorsFatal, "run_once", orNull(task.RunOnce), "throttle", task.Throttle,
		"timeout", int(task.Timeout.Seconds()), "delegate_to", asWritten(task.DelegateTo), "delegate_facts", orNull(task.DelegateFacts),
		"connection", "ssh", "port", nil, "remote_user", nil,
	)
	if len(task.Notify) > 0 {
		d.Set("notify", value.Of(task.Notify))
	}
	t.describeBecome(d)
	describeRepeats(d, task)
	t.describeTemplates(d)
	return d
}

func describeArgs(given map[string]any) *value.Dict {
	args := value.NewDict()
	for _, key := range slices.Sorted(maps.Keys(given)) {
		switch arg := given[key].(type) {
		case value.Deferred, *value.Dict, []any:
			args.Set(key, value.Of(arg))
		default:
			args.Set(key, asWritten(arg))
		}
	}
	return args
}

// asWritten returns v with each template as literal text.
func asWritten(v any) any {
	if loaded, ok := v.(authored.Written); ok {
		v = loaded.Written()
	}
	return value.Of(value.Plain(value.Of(v)))
}

func orNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

// conditions lists the parts of c, which may be nil. One that is a Go function has only its type to show.
func conditions(c action.Condition) []any {
	list := []any{}
	switch c := c.(type) {
	case nil:
	case action.All:
		for _, part := range c {
			list = append(list, conditions(part)...)
		}
	case action.Bool:
		list = append(list, bool(c))
	case fmt.Stringer:
		list = append(list, c.String())
	default:
		list = append(list, fmt.Sprintf("(%T)", c))
	}
	return list
}

func (t *turn) describeEnvironment() any {
	layers := slices.Clone(t.step.source.Environment)
	if env := t.job.Task.Env; len(env) > 0 {
		layers = append(layers, env)
	}
	return asWritten(layers)
}

// describeBecome leaves out the password.
func (t *turn) describeBecome(d *value.Dict) {
	become := t.job.Task.Become
	d.Set("become", become != nil)
	if become == nil {
		become = &t.step.source.As
	}
	d.Set("become_method", cmp.Or(become.Method, "sudo"))
	d.Set("become_user", orNull(become.User))
	d.Set("become_exe", orNull(become.Exe))
	d.Set("become_flags", orNull(strings.Join(become.Flags, " ")))
}

// describeRepeats sets the keywords of loops, retries and async jobs.
func describeRepeats(d *value.Dict, task *executor.Task) {
	d.Update(value.NewDict("retries", nil, "delay", 5.0, "until", []any{}, "async", 0, "poll", 15))
	if retry := task.Retry; retry != nil {
		retries, delay := authored.RetryDefaults(retry.Retries, retry.Delay)
		d.Update(value.NewDict("retries", retries, "delay", delay.Seconds(), "until", conditions(retry.Until)))
	}
	if async := task.Async; async != nil {
		d.Update(value.NewDict("async", int(async.Limit.Seconds()), "poll", int(async.Poll.Seconds())))
	}
	loop := cmp.Or(task.Loop, &executor.Loop{})
	d.Update(value.NewDict("loop", asWritten(loop.Items), "loop_with", nil))
	if items, ok := loop.Items.(authored.Written); ok {
		// A with_ keyword gives its own name beside its terms.
		with, _ := items.Written().(map[string]any)
		for keyword, terms := range with {
			d.Update(value.NewDict("loop", asWritten(terms), "loop_with", strings.TrimPrefix(keyword, "with_")))
		}
	}
	d.Set("loop_control", value.NewDict(
		"loop_var", cmp.Or(loop.Var, "item"), "index_var", orNull(loop.IndexVar), "label", asWritten(loop.Label),
		"pause", loop.Pause.Seconds(), "extended", orNull(loop.Extended), "extended_allitems", !loop.OmitAllItems,
		"break_when", conditions(loop.BreakWhen),
	))
}

// describeTemplates evaluates the keywords that have no field or are templates. One that needs a loop's item stays as it was written.
func (t *turn) describeTemplates(d *value.Dict) {
	for keyword, written := range t.step.source.Keywords {
		if _, described := d.Get(string(keyword)); !described {
			continue
		}
		var v any
		e := &authored.Evaluator{Scope: t.scope, Keywords: t.step.source.Keywords}
		if authored.Get(e, &v, keyword) {
			d.Set(string(keyword), value.Of(v))
		} else if e.Err != nil {
			d.Set(string(keyword), asWritten(written[0]))
		}
	}
	if delegate, err := authored.Delegate(t.scope, t.job.Task.DelegateTo); err == nil {
		d.Set("delegate_to", orNull(delegate))
	}
}

package executor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// check refuses a call in which an interceptor has changed what cannot take effect.
func (in *interception) check(c *Call) error {
	if c == nil || c.Action == nil || c.Request == nil {
		return errors.New("an interceptor passed on a Call with no Action or no Request")
	}
	was := &in.given
	for _, field := range [...]struct {
		name    string
		same    bool
		instead string
	}{
		{"Host", c.Host == was.Host && c.Request.Host == was.Host, inExecutor},
		{"Target.Host", c.Target.Host == was.Target.Host && c.Request.Target == was.Request.Target, inExecutor},
		{"Info.Check", c.Info.Check == was.Info.Check, "set Request.Check"},
		{"Info.NoLog", c.Info.NoLog == was.Info.NoLog, "set Request.NoLog"},
		{"Info", c.Info == was.Info, inExecutor},
		{"Task.DelegateTo", sameValue(c.Task.DelegateTo, was.Task.DelegateTo), inExecutor},
		{"Task.Action", sameValue(c.Task.Action, was.Task.Action), "set Action"},
		{"Task.Args", maps.EqualFunc(c.Task.Args, was.Task.Args, sameValue), "set Action"},
		{"Task.Become", c.Task.AsLogin == was.Task.AsLogin && reflect.DeepEqual(c.Task.Become, was.Task.Become), "set Target.Become"},
		{"Task.Env", maps.EqualFunc(c.Task.Env, was.Task.Env, sameValue), "set Request.Env"},
		{"Task.Check", c.Task.Check == was.Task.Check, "set Request.Check"},
		{"Task.Diff", c.Task.Diff == was.Task.Diff, "set Request.Diff"},
		{"Task.NoLog", c.Task.NoLog == was.Task.NoLog, "set Request.NoLog"},
		{"Task", sameCourse(&c.Task, &was.Task), inExecutor},
	} {
		if !field.same {
			return fmt.Errorf("an interceptor changed the Call's %s, which only describes it: %s instead", field.name, field.instead)
		}
	}
	return nil
}

// checkSettled refuses a task in which a wrapper has asked for what it is too late for.
func (r *item) checkSettled() error {
	around := r.scope.Task()
	if !around.Wrapped {
		return nil
	}
	was := around.Settled
	const tooLate = "an executor changed the Job's Task.%s, which has had its effect already: %s instead"
	const inPlay = "set it in the play"
	if r.task.RunOnce && !was.RunOnce {
		return fmt.Errorf(tooLate, "RunOnce", inPlay)
	}
	if limit := r.task.Throttle; limit > 0 && (was.Throttle <= 0 || limit < was.Throttle) {
		return fmt.Errorf(tooLate, "Throttle", inPlay)
	}
	for name, v := range r.task.Vars {
		if old, known := was.Vars[name]; !known || !sameValue(v, old) && !reflect.DeepEqual(v, old) {
			return fmt.Errorf(tooLate, "Vars", "assign to the Job's Vars")
		}
	}
	return nil
}

const inExecutor = "change the Job in a TaskExecutor"

// sameCourse compares the fields that say when a task runs and what becomes of its result.
func sameCourse(a, b *Task) bool {
	return a.Name == b.Name && a.Register == b.Register && a.When == nil && a.Loop == nil && a.Vars == nil &&
		a.IgnoreErrors == b.IgnoreErrors && a.IgnoreUnreachable == b.IgnoreUnreachable && a.AnyErrorsFatal == b.AnyErrorsFatal &&
		a.DelegateFacts == b.DelegateFacts && a.RunOnce == b.RunOnce && a.Throttle == b.Throttle &&
		a.Block == b.Block && sameValue(a.Include, b.Include) && sameValue(a.Source, b.Source) &&
		slices.Equal(a.Notify, b.Notify) && slices.Equal(a.Tags, b.Tags) && slices.Equal(a.Listen, b.Listen) &&
		sameValue(a.ChangedWhen, b.ChangedWhen) && sameValue(a.FailedWhen, b.FailedWhen) && sameValue(a.Retry, b.Retry)
}

// sameValue reports whether b is a, or a copy of it. Unlike reflect.DeepEqual, it holds
// for functions and NaN, and does not look into maps and slices that the two share.
func sameValue(a, b any) bool { return same(reflect.ValueOf(a), reflect.ValueOf(b)) }

func same(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	switch a.Kind() {
	case reflect.Func, reflect.Map:
		return a.UnsafePointer() == b.UnsafePointer()
	case reflect.Slice:
		return a.UnsafePointer() == b.UnsafePointer() && a.Len() == b.Len()
	case reflect.Pointer:
		return a.UnsafePointer() == b.UnsafePointer() || a.Type() == reflect.TypeFor[*Retry]() && same(a.Elem(), b.Elem())
	case reflect.Interface:
		return same(a.Elem(), b.Elem())
	case reflect.Float32, reflect.Float64:
		return cmp.Compare(a.Float(), b.Float()) == 0
	case reflect.Struct:
		for i := range a.NumField() {
			if !same(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Array:
		for i := range a.Len() {
			if !same(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return true
	}
	return a.Equal(b)
}

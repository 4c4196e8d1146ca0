package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// merged is a task or a block with the keywords of the levels around it.
//
// For each keyword the innermost level that sets it wins. If that level has a literal,
// it is in the task's field. If it has a template, the field is zero and the source has
// that template, followed by what to fall back on should it come out as omit.
type merged struct {
	task   executor.Task
	source *authored.Task
}

// inherit returns t, as it was written, merged with the levels around it.
func inherit(outer merged, t *executor.Task) merged {
	own := authored.Of(t.Source)
	m := merged{task: *t, source: &authored.Task{Place: outer.source.Place, Entry: own.Entry}}
	if own.Project != nil {
		m.source.Place = own.Place
	}
	in := &inheritance{merged: m, own: own, outer: outer}
	in.fields()
	in.become()
	in.environment()
	for _, k := range authored.ConnectionKeywords {
		in.source.Keywords.Set(k, slices.Concat(own.Keywords[k], outer.source.Keywords[k])...)
	}
	for _, k := range authored.OwnKeywords {
		in.source.Keywords.Set(k, own.Keywords[k]...)
	}
	return in.merged
}

// inheritance is one level while it is being merged.
type inheritance struct {
	merged
	own   *authored.Task
	outer merged
}

// takes settles one keyword, and reports whether the level takes the outer field for its own.
// isSet says that its own field is not zero. literal returns the outer field as a
// keyword's value, or nil if that field is zero.
func (in *inheritance) takes(k authored.Keyword, isSet bool, literal func() any) bool {
	if isSet || slices.Contains(in.own.Cleared, k) {
		return false
	}
	outerTemplates := in.outer.source.Keywords[k]
	templates := in.own.Keywords[k]
	if len(templates) == 0 {
		in.source.Keywords.Set(k, outerTemplates...)
		return true
	}
	fallback := outerTemplates
	if v := literal(); v != nil && len(fallback) == 0 {
		fallback = []any{v}
	}
	in.source.Keywords.Set(k, slices.Concat(templates, fallback)...)
	return false
}

// inheritField is takes for a field that is unset when it is zero.
func inheritField[T bool | int | string | time.Duration](in *inheritance, k authored.Keyword, field *T, outer T) {
	var zero T
	literal := func() any {
		if outer == zero {
			return nil
		}
		return value.Of(outer)
	}
	if in.takes(k, *field != zero, literal) {
		*field = outer
	}
}

func (in *inheritance) inheritSwitch(k authored.Keyword, field *executor.Switch, outer executor.Switch) {
	if in.takes(k, *field != executor.Inherit, func() any { return outer == executor.On }) {
		*field = outer
	}
}

func (in *inheritance) fields() {
	t := &in.task
	outer := &in.outer.task
	inheritField(in, authored.AnyErrorsFatal, &t.AnyErrorsFatal, outer.AnyErrorsFatal)
	inheritField(in, authored.DelegateFacts, &t.DelegateFacts, outer.DelegateFacts)
	inheritField(in, authored.IgnoreErrors, &t.IgnoreErrors, outer.IgnoreErrors)
	inheritField(in, authored.IgnoreUnreachable, &t.IgnoreUnreachable, outer.IgnoreUnreachable)
	inheritField(in, authored.NoLog, &t.NoLog, outer.NoLog)
	inheritField(in, authored.RunOnce, &t.RunOnce, outer.RunOnce)
	inheritField(in, authored.Throttle, &t.Throttle, outer.Throttle)
	inheritField(in, authored.Timeout, &t.Timeout, outer.Timeout)
	in.inheritSwitch(authored.CheckMode, &t.Check, outer.Check)
	in.inheritSwitch(authored.Diff, &t.Diff, outer.Diff)
	if in.takes(authored.Notify, t.Notify != nil, func() any { return value.Of(outer.Notify) }) {
		t.Notify = outer.Notify
	}
	// The field holds this one's template itself, since Ansible does not fall back from it.
	if t.DelegateTo == nil && !slices.Contains(in.own.Cleared, authored.DelegateTo) {
		t.DelegateTo = outer.DelegateTo
	}
}

// become merges whether the task becomes apart from as whom and how, since a playbook
// may say those at different levels. Afterwards the Become field alone tells.
func (in *inheritance) become() {
	t := &in.task
	outer := &in.outer.task
	in.becomeAs()
	// The loader gives a task whose become is a template a Become too, since it may well become.
	templated := in.own.Gave(t.Become) && len(in.own.Keywords[authored.Become]) > 0
	decided := t.AsLogin || t.Become != nil && !templated
	on := t.Become != nil && !t.AsLogin
	switch {
	case decided:
	case templated:
		in.takes(authored.Become, false, func() any { return outer.Become != nil })
	default:
		in.source.Keywords.Set(authored.Become, in.outer.source.Keywords[authored.Become]...)
		on = outer.Become != nil
	}
	t.AsLogin = false
	t.Become = nil
	if on {
		t.Become = new(in.source.As)
	}
	in.source.Become = t.Become
}

func (in *inheritance) becomeAs() {
	as := &in.source.As
	outer := &in.outer.source.As
	*as = in.own.As
	if b := in.task.Become; b != nil {
		*as = *b
		if !in.own.Completes(b) {
			in.source.AsInGo = true
			return
		}
	}
	in.source.AsInGo = in.own.AsInGo || in.outer.source.AsInGo
	inheritField(in, authored.BecomeUser, &as.User, outer.User)
	inheritField(in, authored.BecomeMethod, &as.Method, outer.Method)
	inheritField(in, authored.BecomeExe, &as.Exe, outer.Exe)
	if in.takes(authored.BecomeFlags, as.Flags != nil, func() any { return flagsText(outer) }) {
		as.Flags = outer.Flags
	}
	if as.Password == "" && as.PasswordSecret == nil {
		as.Password = outer.Password
		as.PasswordSecret = outer.PasswordSecret
	}
}

// flagsText returns b's flags as the become_flags keyword would have them, or nil.
func flagsText(b *connection.Become) any {
	if b.Flags == nil {
		return nil
	}
	return quote.Words(b.Flags...)
}

// environment lays the level's environment over the outer one. What lies under a
// template that gives a whole dictionary cannot be merged yet, and stays a layer.
func (in *inheritance) environment() {
	outer := in.outer
	if layers := in.own.Environment; len(layers) > 0 {
		in.source.Environment = slices.Concat(outer.source.Environment, []any{outer.task.Env}, layers)
		return
	}
	in.source.Environment = outer.source.Environment
	if len(outer.task.Env) == 0 {
		return
	}
	env := maps.Clone(outer.task.Env)
	authored.Overlay(env, in.task.Env)
	in.task.Env = env
}

// withoutKeywordsOfTasks returns outer less what a task that only steers the play does not inherit.
func withoutKeywordsOfTasks(outer merged, control result.Control) merged {
	source := *outer.source
	source.Environment = nil
	for _, k := range [...]authored.Keyword{authored.RunOnce, authored.IgnoreErrors, authored.Notify} {
		source.Keywords = source.Keywords.Without(k)
	}
	t := outer.task
	t.RunOnce = false
	t.IgnoreErrors = false
	t.Notify = nil
	t.Env = nil
	if control != result.ResetConnection {
		t.DelegateTo = nil
	}
	return merged{t, &source}
}

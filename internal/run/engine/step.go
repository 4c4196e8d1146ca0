package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// step is a task or block together with all that it inherits. It is immutable.
type step struct {
	task     executor.Task
	own      *executor.Task // as it was written
	parent   *step
	source   *taskSource // the task's, or else its nearest ancestor's
	vars     *value.Dict // of the task and its blocks
	params   *value.Dict // of the includes around it
	info     result.TaskInfo
	includes int // how many includes are around it
	selected bool
	rescues  bool // it is a block whose rescue section has something to run
}

func (st *step) role() *authored.Role {
	if st.source.Role == nil {
		return &authored.Role{}
	}
	return st.source.Role
}

// enters returns the role whose tasks this block holds, or nil.
func (st *step) enters() *authored.Role {
	if st.own != nil && st.own.Source != nil && st.source.Enters {
		return st.source.Role
	}
	return nil
}

func (p *play) rootStep() *step {
	mode := func(own executor.Switch, run bool) executor.Switch {
		if run {
			return cmp.Or(own, executor.On)
		}
		return cmp.Or(own, executor.Off)
	}
	st := &step{source: p.source.Root, task: executor.Task{
		Tags: p.Tags, Env: p.Env, Become: p.Become, RunOnce: p.RunOnce, Throttle: p.Throttle,
		IgnoreErrors: p.IgnoreErrors, IgnoreUnreachable: p.IgnoreUnreachable, AnyErrorsFatal: p.AnyErrorsFatal,
		NoLog: p.NoLog, Check: mode(p.Check, p.run.Check), Diff: mode(p.Diff, p.run.Diff),
	}}
	if p.Source != nil {
		st.task.Source = p.source.Root
	}
	return st
}

// newStep places a task under parent.
func (p *play) newStep(parent *step, t *executor.Task) *step {
	st := &step{
		task: inherit(&parent.task, *t), own: t, parent: parent, source: parent.source,
		vars: parent.vars, params: parent.params, includes: parent.includes,
	}
	if source, ok := t.Source.(*taskSource); ok {
		st.source = source
	}
	if len(t.Vars) > 0 {
		st.vars = parent.vars.Clone()
		st.vars.Update(p.ownVars(t))
	}
	st.info = result.TaskInfo{Action: st.actionName(), Play: p.Name, Handler: parent.info.Handler}
	st.info.Name = st.title(t.Name)
	if t.Source != nil {
		st.info.Position = t.Source.String()
	}
	st.selected = st.info.Handler || selected(st.task.Tags, p.run.Tags, p.run.SkipTags)
	if t.Block != nil {
		st.rescues = p.run.runsAny(t.Block.Rescue, st.task.Tags, st.info.Handler)
	}
	return st
}

func (p *play) ownVars(t *executor.Task) *value.Dict {
	return authored.Vars(&scope.Task{Cache: &p.run.templates}, t.Vars)
}

func (st *step) actionName() (name string) {
	switch {
	case st.own.Source != nil && st.source.Action != "":
		return st.source.Action
	case st.task.Include != nil:
		return "include_tasks"
	case st.task.Action != nil:
		return infoOf(st.task.Action).Name
	}
	return ""
}

// infoOf calls a plugin's Info. If that panics, so will the task, which is where it is reported.
func infoOf(plugin action.ActionPlugin) action.Info {
	defer func() { _ = recover() }()
	return plugin.Info()
}

// title is how events name the task when its own name is name.
func (st *step) title(name string) string {
	if name == "" {
		name = st.info.Action
		if st.own.Source != nil {
			name = cmp.Or(st.source.Title, name)
		}
	}
	if role := st.source.Role; role != nil && st.source.Action != "include_role" {
		return role.Name + " : " + name
	}
	return name
}

// inherit returns t with what it takes from the block around it.
func inherit(from *executor.Task, t executor.Task) executor.Task {
	if from.When != nil && t.When != nil {
		t.When = action.All{from.When, t.When}
	} else if t.When == nil {
		t.When = from.When
	}
	t.Tags = slices.Concat(from.Tags, t.Tags)
	if len(from.Env) > 0 {
		own := t.Env
		t.Env = maps.Clone(from.Env)
		maps.Copy(t.Env, own)
	}
	if t.Notify == nil {
		t.Notify = from.Notify
	}
	if t.Become == nil && !t.AsLogin {
		t.Become, t.AsLogin = from.Become, from.AsLogin
	}
	if t.DelegateTo == nil {
		t.DelegateTo = from.DelegateTo
	}
	if t.Source == nil && from.Source != nil {
		t.Source = from.Source
	}
	t.Throttle, t.Timeout = cmp.Or(t.Throttle, from.Throttle), cmp.Or(t.Timeout, from.Timeout)
	t.Check, t.Diff = cmp.Or(t.Check, from.Check), cmp.Or(t.Diff, from.Diff)
	t.DelegateFacts = t.DelegateFacts || from.DelegateFacts
	t.RunOnce = t.RunOnce || from.RunOnce
	t.IgnoreErrors = t.IgnoreErrors || from.IgnoreErrors
	t.IgnoreUnreachable = t.IgnoreUnreachable || from.IgnoreUnreachable
	t.AnyErrorsFatal = t.AnyErrorsFatal || from.AnyErrorsFatal
	t.NoLog = t.NoLog || from.NoLog
	return t
}

package engine

import (
	"cmp"
	"slices"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// step is a task or block together with all that it inherits. It is immutable.
type step struct {
	merged
	level    *executor.Task // as it was written
	parent   *step
	vars     *value.Dict // of the task and its blocks
	params   *value.Dict // of the includes around it
	info     result.TaskInfo
	includes int // how many includes are around it
	selected bool
	rescues  bool // it is a block whose rescue section has something to run

	definition func() *replay.Definition // nil without a journal
}

func (st *step) role() *authored.Role {
	if st.source.Role == nil {
		return &authored.Role{}
	}
	return st.source.Role
}

// project returns what the step shares with the tasks that were loaded with it, or the zero value.
func (st *step) project() *authored.Project {
	if st.source.Project == nil {
		return &authored.Project{}
	}
	return st.source.Project
}

// enters returns the role whose tasks this block holds, or nil.
func (st *step) enters() *authored.Role {
	if st.source.Enters {
		return st.source.Role
	}
	return nil
}

// rootStep returns the play as a block around its tasks.
func (p *play) rootStep() *step {
	level := &executor.Task{
		Tags: p.Tags, Env: p.Env, Become: p.Become, AsLogin: p.AsLogin, RunOnce: p.RunOnce, Throttle: p.Throttle, Timeout: p.Timeout,
		IgnoreErrors: p.IgnoreErrors, IgnoreUnreachable: p.IgnoreUnreachable, AnyErrorsFatal: p.AnyErrorsFatal,
		NoLog: p.NoLog, Check: p.Check, Diff: p.Diff, Source: p.source.Root,
	}
	project := cmp.Or(p.source.Root.Project, p.run.inventory.source.Project)
	return &step{merged: inherit(p.run.base(project), level), level: level}
}

// newStep places a task under parent.
func (p *play) newStep(parent *step, t *executor.Task) *step {
	var info action.Info
	if t.Action != nil {
		info = infoOf(t.Action)
	}
	st := &step{merged: p.merge(parent, t, info), level: t, parent: parent, vars: parent.vars, params: parent.params, includes: parent.includes}
	st.task.When = both(parent.task.When, t.When)
	st.task.Tags = slices.Concat(parent.task.Tags, t.Tags)
	if st.source.Project != nil {
		st.task.Source = st.source
	}
	if len(t.Vars) > 0 {
		st.vars = parent.vars.Clone()
		st.vars.Update(p.ownVars(t))
	}
	st.info = result.TaskInfo{
		Action: cmp.Or(st.source.Action, info.Name), Kind: authored.KindOf(info),
		Play: p.Name, Position: st.source.String(), Handler: parent.info.Handler,
	}
	if t.Include != nil {
		st.info.Action = cmp.Or(st.source.Action, "include_tasks")
		st.info.Kind = result.IncludeTask
	}
	st.info.Name = st.title(t.Name)
	st.selected = st.info.Handler || selected(st.task.Tags, p.run.Tags, p.run.SkipTags)
	if _, judges := t.Action.(judge); judges {
		st.makeJudge()
	}
	if info.Gate {
		st.makeGate(p.run)
	}
	if t.Block != nil {
		st.rescues = p.run.runsAny(t.Block.Rescue, st.task.Tags, st.info.Handler)
	}
	if p.run.journal != nil {
		st.definition = sync.OnceValue(func() *replay.Definition { return p.run.define(st.info.Name, &st.task, st.source) })
	}
	return st
}

// makeGate takes from the step all that would let a host pass it unasked.
func (st *step) makeGate(r *run) {
	st.task.RunOnce = false
	st.task.IgnoreErrors = false
	st.source.Keywords = st.source.Keywords.Without(authored.RunOnce).Without(authored.IgnoreErrors)
	if !slices.Contains(st.task.Tags, "never") {
		st.selected = st.selected || selected(append([]string{"always"}, st.task.Tags...), r.Tags, r.SkipTags)
	}
}

// merge returns t with the keywords of which the innermost wins.
func (p *play) merge(parent *step, t *executor.Task, info action.Info) merged {
	outer := parent.merged
	own := authored.Of(t.Source)
	switch {
	case own.Yields:
		return p.run.mergeYielding(parent, t)
	case own.Project != nil && own.Project != outer.source.Project:
		// The program has moved the task here, and its own project's defaults go with it.
		outer = p.run.mergeLevels(own.Project, levelsOf(parent))
	}
	if info.Steers != "" {
		outer = withoutKeywordsOfTasks(outer, info.Steers)
	}
	return inherit(outer, t)
}

// both returns a condition that holds if both do. Either may be nil.
func both(outer, inner action.Condition) action.Condition {
	switch {
	case outer == nil:
		return inner
	case inner == nil:
		return outer
	}
	return action.All{outer, inner}
}

func (p *play) ownVars(t *executor.Task) *value.Dict {
	return authored.Vars(&scope.Task{Cache: &p.run.templates}, t.Vars)
}

// infoOf calls a plugin's Info. If that panics, so will the task, which is where it is reported.
func infoOf(plugin action.ActionPlugin) action.Info {
	defer func() { _ = recover() }()
	return plugin.Info()
}

// title is how events name the task when its own name is name.
func (st *step) title(name string) string {
	name = cmp.Or(name, st.source.Title, st.info.Action)
	if role := st.source.Role; role != nil && !st.source.IncludesRole {
		return role.Name + " : " + name
	}
	return name
}

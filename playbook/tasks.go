package playbook

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
)

// tasks loads a list of tasks and blocks.
func (p *place) tasks(ctx context.Context, list *yaml.Node) ([]executor.Task, error) {
	items, err := entries(list, "a list of tasks")
	if err != nil {
		return nil, err
	}
	if err := p.expansion.count(list, len(items)*(1+len(p.imports)/levelsPerEntry)); err != nil {
		return nil, err
	}
	tasks := make([]executor.Task, len(items))
	for i, item := range items {
		load := p.task
		if hasAny(item, "block", "rescue", "always") {
			load = p.block
		}
		if tasks[i], err = load(ctx, item); err != nil {
			return nil, err
		}
	}
	return tasks, ctx.Err()
}

func hasAny(node *yaml.Node, keys ...string) bool {
	return slices.ContainsFunc(node.Pairs, func(pair yaml.Pair) bool { return slices.Contains(keys, keyOf(pair)) })
}

func (p *place) block(ctx context.Context, node *yaml.Node) (executor.Task, error) {
	f, err := onlyFields(node, "a Block", blockKeywords)
	if err != nil {
		return executor.Task{}, err
	}
	inner, t, err := p.within(ctx, f)
	if err != nil {
		return t, err
	}
	t.Block, t.Source = &executor.Block{}, inner.source(node.Pos)
	for i, list := range []*[]executor.Task{&t.Block.Tasks, &t.Block.Rescue, &t.Block.Always} {
		section := []string{"block", "rescue", "always"}[i]
		if *list, err = inner.tasks(ctx, f.get(section)); err != nil {
			return t, err
		}
		if i > 0 && len(*list) > 0 && len(t.Block.Tasks) == 0 {
			return t, f.get(section).Errorf("'%s' keyword cannot be used without 'block'", section)
		}
		if i > 0 && len(*list) > 0 && p.handlers {
			p.warn(f.get(section).Errorf("a block of handlers never runs its '%s' section; put the block in an included file", section).Error())
			*list = nil
		}
	}
	return t, nil
}

// leaf is a task with an action or a run-time include: what of it is evaluated at run time.
type leaf struct {
	*place
	name, listen  any
	loop          *loopControl
	until         action.Condition
	retries, wait any
	async, poll   any
	call          *call
}

func (p *place) task(ctx context.Context, node *yaml.Node) (executor.Task, error) {
	known := taskKeywords
	if p.handlers || p.byHandler {
		known = handlerKeywords
	}
	f, err := sortFields(node, "a task", known)
	if err != nil {
		return executor.Task{}, err
	}
	if p.byHandler && !p.handlers {
		p.warnUnused(f, "a task that a handler includes", "listen")
	}
	inner, t, err := p.within(ctx, f)
	if err != nil {
		return t, err
	}
	l := &leaf{place: inner, name: f.get("name").Value(), listen: f.get("listen").Value()}
	if err := l.readLoop(f, &t); err != nil {
		return t, err
	}
	if l.call, err = inner.readCall(f, known); err != nil {
		return t, err
	}
	src := inner.source(node.Pos)
	src.Action, src.Title, src.Resolve, t.Source = short(l.call.name), l.call.name, l.resolve, src
	switch src.Action {
	case "import_tasks", "import_role":
		return inner.staticImport(ctx, f, l.call, t)
	case "include_tasks", "include_role":
		err = p.dynamicInclude(f, l, &t)
	case "meta":
		return t, l.readMeta(f, &t)
	default:
		err = l.readAction(f, &t)
	}
	if err != nil {
		return t, err
	}
	return t, readRegister(f.get("register"), &t)
}

func readRegister(node *yaml.Node, t *executor.Task) error {
	if t.Register = literalName(node); !node.IsNull() && !value.ValidName(t.Register) {
		return node.Errorf("Invalid variable name in 'register' specified: '%s'", t.Register)
	}
	return nil
}

func (l *leaf) readAction(f *fields, t *executor.Task) error {
	t.ChangedWhen, t.FailedWhen = l.verdict(f.get("changed_when")), l.verdict(f.get("failed_when"))
	l.until, l.retries, l.wait = l.verdict(f.get("until")), f.get("retries").Value(), f.get("delay").Value()
	l.async, l.poll = f.get("async").Value(), f.get("poll").Value()
	if l.call.local {
		l.keywords = l.keywords.with("delegate_to", "localhost")
	}
	if err := l.call.bind(t); err != nil {
		return err
	}
	l.survey.task(l, t)
	return nil
}

// verdict is condition for keywords that an empty list leaves unset.
func (l *leaf) verdict(node *yaml.Node) action.Condition {
	if node != nil && node.Kind == yaml.List && len(node.Items) == 0 {
		return nil
	}
	return l.condition(node)
}

// resolve is the task's authored.Task.Resolve.
func (l *leaf) resolve(t *executor.Task, s *scope.Scope, stage authored.Stage) error {
	e := &evaluator{scope: s}
	switch stage {
	case authored.Notice:
		t.Listen = texts(listOf(l.listen))
		if deferred(l.name) {
			set(e, &t.Name, "name", l.name)
		}
		return e.err
	case authored.Start:
		if deferred(l.name) {
			t.Name = renderName(s, l.name)
		}
	case authored.Items:
		l.loop.resolve(e, t)
	case authored.Run:
		l.setRetry(e, t)
		l.setAsync(e, t)
		if e.err == nil && l.call.dynamic {
			e.err = l.call.resolve(s, t)
		}
		if e.err == nil {
			e.err = l.replacedAction(l.call.name) // not while loading: a later role may bring the plugin
		}
	}
	if err := l.resolveInherited(t, s, stage); err != nil {
		return err
	}
	return e.err
}

func (l *leaf) setRetry(e *evaluator, t *executor.Task) {
	if l.until == nil && l.retries == nil {
		return
	}
	retry := &executor.Retry{Until: l.until, Retries: 3, Delay: 5 * time.Second}
	counted := set(e, &retry.Retries, "retries", l.retries)
	set(e, &retry.Delay, "delay", l.wait)
	if retry.Retries > 0 && (counted || l.until != nil) {
		t.Retry = retry
	}
}

func (l *leaf) setAsync(e *evaluator, t *executor.Task) {
	if l.async == nil {
		return
	}
	async := &executor.Async{Poll: 15 * time.Second}
	set(e, &async.Limit, "async", l.async)
	set(e, &async.Poll, "poll", l.poll)
	if async.Limit > 0 {
		t.Async = async
	}
}

func isLoopKey(pair yaml.Pair) bool { return strings.HasPrefix(keyOf(pair), "with_") }

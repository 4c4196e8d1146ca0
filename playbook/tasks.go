package playbook

import (
	"context"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// tasks loads a list of tasks and blocks.
func (p *place) tasks(ctx context.Context, list *yaml.Node) ([]executor.Task, error) {
	items, err := entries(list, "a list of tasks")
	if err != nil {
		return nil, err
	}
	entriesPerTask := 1 + len(p.imports)/levelsPerEntry
	if err := p.expansion.count(list, len(items)*entriesPerTask); err != nil {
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

// section is a list of tasks in a block or a play, with its keyword.
type section struct {
	keyword string
	tasks   *[]executor.Task
}

func (p *place) block(ctx context.Context, node *yaml.Node) (executor.Task, error) {
	f, err := onlyFields(node, "a Block", blockKeywords)
	if err != nil {
		return executor.Task{}, err
	}
	inner, t, err := p.within(ctx, f, node.Pos)
	if err != nil {
		return t, err
	}
	inner.readRetry(f, &t)
	if t.Retry != nil && p.handlers {
		return t, node.Errorf("a block of handlers cannot be retried; put the block in an included file")
	}
	t.Block = &executor.Block{}
	t.Block.Tasks, err = inner.tasks(ctx, f.get("block"))
	if err != nil {
		return t, err
	}
	for _, s := range []section{{"rescue", &t.Block.Rescue}, {"always", &t.Block.Always}} {
		list := f.get(s.keyword)
		tasks, err := inner.tasks(ctx, list)
		switch {
		case err != nil:
			return t, err
		case len(tasks) > 0 && len(t.Block.Tasks) == 0:
			return t, list.Errorf("'%s' keyword cannot be used without 'block'", s.keyword)
		case len(tasks) > 0 && p.handlers:
			// Ansible takes each task of the block as a handler, and drops the rest.
			p.warn(list.Errorf("a block of handlers never runs its '%s' section; put the block in an included file", s.keyword).Error())
		default:
			*s.tasks = tasks
		}
	}
	return t, nil
}

// leaf is a task with an action or a run-time include, while it is read.
type leaf struct {
	*place
	entry *yaml.Node
	call  *call
}

func (p *place) task(ctx context.Context, node *yaml.Node) (executor.Task, error) {
	keywords := taskKeywords
	if p.handlers || p.byHandler {
		keywords = handlerKeywords
	}
	f, err := sortFields(node, "a task", keywords)
	if err != nil {
		return executor.Task{}, err
	}
	if p.byHandler && !p.handlers {
		p.warnUnused(f, "a task that a handler includes", "listen")
	}
	inner, t, err := p.within(ctx, f, node.Pos)
	if err != nil {
		return t, err
	}
	l := &leaf{place: inner, entry: node}
	// The loop comes first, since a with_ keyword would otherwise be taken for the action.
	if err := l.readLoop(f, &t); err != nil {
		return t, err
	}
	// A call keeps its place as long as the task lives. Most can share that of their file.
	callPlace := p
	if f.get("collections") != nil || f.get("module_defaults") != nil {
		callPlace = inner
	}
	if l.call, err = callPlace.readCall(f, keywords); err != nil {
		return t, err
	}
	// These four are the playbook's syntax, and no action can take their names.
	statement := short(l.call.name)
	if statement == "import_tasks" || statement == "import_role" {
		return inner.staticImport(ctx, f, l.call, t)
	}
	source := authored.Of(t.Source)
	source.Action = statement
	source.Title = l.call.name
	if listen := f.get("listen"); p.handlers && !listen.IsNull() {
		t.Listen = decode.Texts(decode.Items(listen.Value()))
	}
	switch {
	case statement == "include_tasks" || statement == "include_role":
		err = p.dynamicInclude(f, l, &t)
	case l.call.isMeta():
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
	t.Register = literalName(node)
	if !node.IsNull() && !value.ValidName(t.Register) {
		return node.Errorf("Invalid variable name in 'register' specified: '%s'", t.Register)
	}
	return nil
}

func (l *leaf) readAction(f *fields, t *executor.Task) error {
	source := authored.Of(t.Source)
	t.ChangedWhen = l.verdict(f.get("changed_when"))
	t.FailedWhen = l.verdict(f.get("failed_when"))
	l.readRetry(f, t)
	keywordReader{f, t, source}.readAsync()
	if l.call.local {
		t.DelegateTo = "localhost"
	}
	if err := l.call.bind(t); err != nil {
		return err
	}
	if source.Action == "gather_facts" {
		t.When = action.All{t.When, gathersWithSetup{}}
	}
	// Under its other name, setup may have been asked for only a few facts.
	source.GathersAll = source.Action == "gather_facts" && t.Action.Info().Gathers
	l.survey.task(l, t)
	return nil
}

func (p *place) readRetry(f *fields, t *executor.Task) {
	keywordReader{f, t, authored.Of(t.Source)}.readRetry(p.verdict(f.get("until")))
}

// verdict is condition for keywords that an empty list leaves unset.
func (p *place) verdict(node *yaml.Node) action.Condition {
	if node != nil && node.Kind == yaml.List && len(node.Items) == 0 {
		return nil
	}
	return p.condition(node)
}

package playbook

import (
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/result"
)

// metaIgnores are the keywords that mean nothing to a meta task.
const metaIgnores = `run_once ignore_errors register loop until retries delay async poll changed_when failed_when
	notify environment`

// isMeta reports whether a call means the builtin meta, and not a program's action of that name.
func (c *call) isMeta() bool {
	plugin, _ := c.names().Native(c.name)
	_, is := plugin.(builtin.Meta)
	return is
}

// readMeta binds a meta task at once, since the engine asks what it steers before it runs.
func (l *leaf) readMeta(f *fields, t *executor.Task) error {
	l.warnUnused(f, "a meta task", metaIgnores)
	source := authored.Of(t.Source)
	source.Environment = nil
	for _, k := range [...]authored.Keyword{authored.RunOnce, authored.IgnoreErrors, authored.Notify} {
		delete(source.Keywords, k)
	}
	t.RunOnce = false
	t.IgnoreErrors = false
	t.Notify = nil
	t.Env = nil
	t.Loop = nil
	if err := l.call.bind(t); err != nil {
		return err
	}
	l.survey.task(l, t)
	kind, isLiteral := t.Args[freeForm].(string)
	// A template is bound for each host, like any other task.
	if !isLiteral {
		return nil
	}
	bound, err := action.Bind(t.Action, action.Vars{}, t.Args)
	if err != nil {
		return at(f.node, err)
	}
	t.Action = bound
	t.Args = nil
	return l.checkMeta(f, t, result.Control(kind))
}

func (l *leaf) checkMeta(f *fields, t *executor.Task, kind result.Control) error {
	// Only reset_connection has a connection to act on.
	if kind != result.ResetConnection {
		t.DelegateTo = nil
	}
	switch kind {
	case result.Noop, result.ResetConnection, result.RefreshInventory:
		if t.When != nil {
			l.warn(f.get("when").Errorf("%s task does not support when conditional", kind).Error())
			t.When = nil
		}
	case result.FlushHandlers:
		if l.handlers {
			return f.node.Errorf("flush_handlers cannot be used as a handler")
		}
	case result.EndRole:
		if l.role == nil || l.handlers {
			return f.node.Errorf("Cannot execute 'end_role' from outside of a role")
		}
	}
	return nil
}

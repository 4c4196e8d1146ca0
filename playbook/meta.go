package playbook

import (
	"maps"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
)

// metaIgnores are the keywords that mean nothing to a meta task, its own or inherited.
const metaIgnores = `run_once ignore_errors register loop until retries delay async poll changed_when failed_when
	notify environment`

// readMeta binds a meta task at once, since the engine asks what kind it is before it runs.
func (l *leaf) readMeta(f *fields, t *executor.Task) error {
	l.warnUnused(f, "a meta task", metaIgnores)
	l.keywords, l.environment, t.Loop = maps.Clone(l.keywords), nil, nil
	for keyword := range strings.FieldsSeq(metaIgnores) {
		delete(l.keywords, keyword)
	}
	if err := l.call.bind(t); err != nil {
		return err
	}
	l.survey.task(l, t)
	kind, literal := t.Args[freeForm].(string)
	if !literal {
		return nil
	}
	bound, err := action.Bind(t.Action, action.Vars{}, t.Args)
	if err != nil {
		return at(f.node, err)
	}
	t.Action, t.Args = bound, nil
	return l.checkMeta(f, t, result.Control(kind))
}

func (l *leaf) checkMeta(f *fields, t *executor.Task, kind result.Control) error {
	if kind != result.ResetConnection {
		delete(l.keywords, "delegate_to")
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

package playbook

import (
	"errors"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// condition returns the condition that node holds, or nil.
func (p *place) condition(node *yaml.Node) action.Condition {
	if node.IsNull() {
		return nil
	}
	if node.Kind != yaml.List {
		// Every use of a file shares its expressions, so that each is compiled once.
		shared, _ := remembered(&p.expansion.conditions, node, func() (action.Condition, error) {
			return p.conditionOf(node.Value(), jinja.Pos(node.Pos)), nil
		})
		return shared
	}
	all := action.All{}
	for _, item := range node.Items {
		all = append(all, p.condition(item))
	}
	return all
}

// conditionOf makes a condition of a value that the author wrote.
func (s *session) conditionOf(v any, pos jinja.Pos) action.Condition {
	switch v := v.(type) {
	case bool:
		return action.Bool(v)
	case string:
		return condition{s.survey.template(jinja.NewExpr(v, pos))}
	case *jinja.Template:
		return condition{jinja.NewExpr(v.Source(), v.Pos())}
	case []any:
		all := action.All{}
		for _, item := range v {
			all = append(all, s.conditionOf(item, pos))
		}
		return all
	}
	// Any other value, such as a number, is judged as the expression that gives it.
	return condition{jinja.NewExpr(jinja.Repr(value.Of(value.Plain(v))), pos)}
}

type condition struct{ *jinja.Template }

func (c condition) Holds(v action.Vars) (bool, error) {
	return scope.Of(v).Jinja().Condition(c.Template)
}
func (c condition) String() string { return c.Source() }

// conditionList is an argument such as assert's `that: "{{ checks }}"`, which may give a list of conditions.
type conditionList struct {
	session *session
	whole   *jinja.Template
}

func (c conditionList) String() string { return c.whole.Source() }

func (c conditionList) MarshalText() ([]byte, error) { return c.whole.MarshalText() }

func (c conditionList) Holds(v action.Vars) (bool, error) {
	resolved, err := scope.Of(v).Resolve(c.whole)
	list, isList := resolved.([]any)
	if err != nil || !isList {
		return c.session.conditionOf(c.whole, c.whole.Pos()).Holds(v)
	}
	for _, item := range list {
		// A template gives plain strings, so only those that are in the author's files count as written.
		if text, ok := item.(string); ok && !c.session.wrote(text) {
			return false, errors.New("text that was computed or came from a host is not evaluated as a condition")
		}
	}
	return c.session.conditionOf(list, c.whole.Pos()).Holds(v)
}

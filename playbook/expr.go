package playbook

import (
	"errors"
	"regexp"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// template is an authored value as an action.Value.
type template struct{ raw any }

func (t template) Eval(v action.Vars) (any, error) { return scope.Of(v).Resolve(t.raw) }

// Written implements authored.Written.
func (t template) Written() any { return t.raw }

func (t template) MarshalJSON() ([]byte, error) { return value.JSON(t.raw) }

// expression is an argument such as debug's var: an expression whose text may be a template.
type expression struct {
	session *session
	text    any
	pos     jinja.Pos
}

// variablePath matches text that only reads a variable, so is harmless whoever wrote it.
var variablePath = regexp.MustCompile(`^[A-Za-z_]\w*(\.\w+|\[-?\d+\]|\['[^'\\]*'\]|\["[^"\\]*"\])*$`)

// Written implements authored.Written.
func (e expression) Written() any { return e.text }

func (e expression) MarshalJSON() ([]byte, error) { return value.JSON(e.text) }

func (e expression) Name(v action.Vars) (string, error) {
	text, err := scope.Of(v).Resolve(e.text)
	return decode.Text(text), err
}

func (e expression) Eval(v action.Vars) (any, error) { return e.EvalMarked(v, nil) }

func (e expression) EvalMarked(v action.Vars, mark func(error) string) (any, error) {
	text, err := e.Name(v)
	if err != nil {
		return nil, err
	}
	if deferred(e.text) && !variablePath.MatchString(text) && !e.session.wrote(text) {
		return nil, errors.New("text that was computed or came from a host is not evaluated as an expression")
	}
	return scope.Of(v).Jinja().ResolveMarked(jinja.NewExpr(text, e.pos), mark)
}

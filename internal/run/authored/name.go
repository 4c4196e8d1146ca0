package authored

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// NameText returns what the Name field holds for a name that is a template.
func NameText(raw any) string { return decode.Text(value.Plain(raw)) }

// NameIsTemplate reports whether a Name field still holds the text of the entry's template.
func (e *Entry) NameIsTemplate(field string) bool {
	return e.Name != nil && field == NameText(e.Name)
}

// EvalName returns what a Name field stands for. What cannot be evaluated is marked
// in place, as Ansible does.
func (e *Entry) EvalName(s *scope.Scope, field string) string {
	if !e.NameIsTemplate(field) {
		return field
	}
	v, err := s.Resolve(e.Name)
	if err == nil {
		if v == nil || Omitted(v) {
			return ""
		}
		return decode.Text(v)
	}
	whole, isTemplate := e.Name.(*jinja.Template)
	_, undefined := errors.AsType[*jinja.UndefinedError](err)
	if !undefined || !isTemplate {
		return fmt.Sprintf("<< error 1 - %v >>", err)
	}
	return markUndefined(s, whole, err)
}

// markUndefined renders the expressions of t one by one. cause is why t as a whole failed.
func markUndefined(s *scope.Scope, t *jinja.Template, cause error) string {
	var name strings.Builder
	failures := 0
	mark := func(msg string) {
		failures++
		fmt.Fprintf(&name, "<< error %d - %s >>", failures, msg)
	}
	rest := t.Source()
	for {
		start := strings.Index(rest, "{{")
		end := strings.Index(rest, "}}")
		block := strings.Index(rest, "{%")
		if block >= 0 && (start < 0 || block < start) {
			// A statement cannot be rendered apart from what follows it.
			name.WriteString(rest[:block])
			mark(Cause(cause))
			mark("template potentially truncated")
			return name.String()
		}
		if start < 0 || end < start {
			return name.String() + rest
		}
		name.WriteString(rest[:start])
		v, err := s.Resolve(jinja.NewTemplate(rest[start:end+2], t.Pos()))
		if err != nil {
			mark(Cause(err))
		} else if v != nil {
			name.WriteString(decode.Text(v))
		}
		rest = rest[end+2:]
	}
}

package playbook

import (
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/lookup"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// lookupLoop is the items of a with_ keyword.
type lookupLoop struct {
	session *session
	name    string
	terms   any
}

// Written implements authored.Written.
func (l lookupLoop) Written() any { return map[string]any{"with_" + l.name: l.terms} }

func (l lookupLoop) Eval(v action.Vars) (any, error) {
	s := scope.Of(v)
	req := &lookup.Request{}
	resolve := s.Jinja().Resolve
	if short(l.name) == "first_found" {
		// Ansible passes over a candidate whose name has an undefined variable.
		resolve = s.Jinja().ResolveDefined
		req.Kind = subfolderFor(s.Task().Action)
	}
	terms, err := resolve(l.terms)
	if err != nil {
		return nil, err
	}
	switch terms.(type) {
	case value.Omit:
	case nil:
		req.Terms = []any{nil}
	default:
		req.Terms = decode.Items(terms)
	}
	items, err := s.Jinja().RunLookup(func(call *jinja.Call) ([]any, error) {
		req.Call = call
		return l.session.lookups.Run(l.name, req)
	})
	if err != nil {
		return nil, fmt.Errorf("The lookup plugin '%s' failed: %w", l.name, err)
	}
	return s.Resolve(append([]any{}, items...))
}

// subfolderFor returns where with_first_found looks, which Ansible guesses from the action's name.
func subfolderFor(action string) string {
	switch {
	case strings.Contains(action, "template"):
		return "templates"
	case strings.Contains(action, "var"):
		return "vars"
	}
	return "files"
}

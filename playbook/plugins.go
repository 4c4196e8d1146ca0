package playbook

import (
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/lookup"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/strategy"
)

// short drops the prefix by which a name says that it is builtin.
func short(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "ansible.builtin."), "ansible.legacy.")
}

func (s *session) newEnv() *jinja.Env {
	return &jinja.Env{
		Filters: adapt(s.Filters), Tests: adapt(s.Tests), Authored: s.wrote, Missing: missingPlugin, Replaced: s.replaced, Files: s.tree,
		AllowBrokenConditionals: s.Config.AllowBrokenConditionals,
		Lookup: func(c *jinja.Call, name string, terms []any, options *value.Dict) ([]any, error) {
			return s.lookup(name, &lookup.Request{Call: c, Terms: terms, Options: options})
		},
	}
}

func missingPlugin(kind, name string) error {
	return fmt.Errorf("No %s named '%s'. One written in Python cannot run in drover; the program can supply it in Go", kind, name)
}

func adapt(funcs map[string]Func) map[string]jinja.Func {
	adapted := make(map[string]jinja.Func, len(funcs))
	for name, f := range funcs {
		adapted[name] = func(args []any, options *value.Dict) (out any, err error) {
			defer contain(&err)
			out, err = f(value.Plain(args).([]any), value.Plain(options).(map[string]any))
			return value.Of(out), err
		}
	}
	return adapted
}

// contain turns a plugin's panic into its error.
func contain(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}

func (s *session) hasLookup(name string) bool {
	_, builtin := s.builtinLookup(name)
	return builtin || s.Lookups[name] != nil
}

func (s *session) builtinLookup(name string) (lookup.Func, bool) {
	if short(name) == "config" {
		return s.configLookup, true
	}
	return lookup.Find(name)
}

// lookup runs a lookup for the task that req.Call renders for.
func (s *session) lookup(name string, req *lookup.Request) (items []any, err error) {
	task := scope.TaskOf(req.Call.Ctx)
	if own := s.Lookups[name]; own != nil || s.Lookups[short(name)] != nil {
		if own == nil {
			own = s.Lookups[short(name)]
		}
		defer contain(&err)
		vars := action.Vars(scope.New(req.Call.Ctx, task, req.Call.Vars).Handle())
		items, err = own(req.Call.Ctx, vars, value.Plain(req.Terms).([]any), value.Plain(req.Options).(map[string]any))
		return value.Of(items).([]any), err
	}
	if err := s.replaced("lookup", name); err != nil {
		return nil, jinja.Refusal{Err: err}
	}
	builtin, ok := s.builtinLookup(name)
	if !ok {
		return nil, jinja.Refusal{Err: missingPlugin("lookup", name)}
	}
	req.Files, req.Keys, req.Match, req.Writing = task.Files, s.keys, task.Match, &s.writing
	req.Secrets = task.Secrets
	return builtin(req)
}

func (s *session) strategy(name string) (strategy.Strategy, error) {
	if own := s.Strategies[name]; own != nil {
		return own, nil
	}
	// Mitogen's strategies differ from Ansible's only in speed.
	switch strings.TrimPrefix(short(name), "mitogen_") {
	case "linear":
		return strategy.Linear{}, nil
	case "free":
		return strategy.Free{}, nil
	case "host_pinned":
		return strategy.HostPinned{}, nil
	}
	return nil, fmt.Errorf("Invalid play strategy specified: %s", name)
}

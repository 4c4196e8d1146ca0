package plugins_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/lookup"
	"github.com/drover/drover/internal/value"
)

// eval evaluates an expression for a task, with n set to 3.
func eval(t *testing.T, task *scope.Task, expr string) (any, error) {
	s := scope.New(t.Context(), task, scope.Dict{Dict: value.NewDict("n", 3)})
	v, err := s.Resolve(jinja.NewExpr(expr, jinja.Pos{}))
	return value.Plain(v), err
}

func withFilter(f action.TemplateFunc) *scope.Task {
	return &scope.Task{Env: &jinja.Env{Filters: plugins.Funcs(map[string]action.TemplateFunc{"own": f})}}
}

func withLookups(finder *plugins.Finder, lookups map[string]action.Lookup) *scope.Task {
	return &scope.Task{Env: &jinja.Env{Lookup: finder.Call}, Lookups: plugins.Lookups(lookups)}
}

func answering(items ...any) action.Lookup {
	return func(context.Context, action.Vars, []any, map[string]any) ([]any, error) { return items, nil }
}

func TestAFilterGetsPlainValuesAndMayReturnAnyGoValue(t *testing.T) {
	var (
		args    []any
		options map[string]any
	)
	task := withFilter(func(a []any, o map[string]any) (any, error) {
		args = a
		options = o
		return map[string][]int{"ports": {80, 443}}, nil
	})
	got, err := eval(t, task, "({'a': [n]} | own('x', deep={'b': n})).ports | last")
	require.NoError(t, err)
	assert.Equal(t, 443, got)
	assert.Equal(t, []any{map[string]any{"a": []any{3}}, "x"}, args)
	assert.Equal(t, map[string]any{"deep": map[string]any{"b": 3}}, options)

	_, err = eval(t, task, "n | own")
	require.NoError(t, err)
	assert.Empty(t, options)
}

func TestALookupSeesTheTasksVariables(t *testing.T) {
	task := withLookups(new(plugins.Finder), map[string]action.Lookup{
		"own": func(_ context.Context, v action.Vars, terms []any, options map[string]any) ([]any, error) {
			n, err := action.Get[int](v, "n")
			return []any{n, terms, options}, err
		},
		"nothing": answering(),
	})
	got, err := eval(t, task, "query('own', {'a': 1}, deep=true)")
	require.NoError(t, err)
	assert.Equal(t, []any{3, []any{map[string]any{"a": 1}}, map[string]any{"deep": true}}, got)

	got, err = eval(t, task, "query('nothing')")
	require.NoError(t, err)
	assert.Equal(t, []any{}, got)
}

func TestWhatAPluginReturnsStaysText(t *testing.T) {
	for expr, task := range map[string]*scope.Task{
		"n | own":       withFilter(func([]any, map[string]any) (any, error) { return action.Template("{{ n }}"), nil }),
		"lookup('own')": withLookups(new(plugins.Finder), map[string]action.Lookup{"own": answering(action.Template("{{ n }}"))}),
	} {
		got, err := eval(t, task, expr)
		require.NoError(t, err, expr)
		assert.Equal(t, "{{ n }}", got, expr)
	}
}

func TestAPluginsErrorOrPanicFailsTheTemplate(t *testing.T) {
	boom := errors.New("boom")
	for want, fail := range map[string]func() error{
		"boom":        func() error { return boom },
		"panic: boom": func() error { panic(boom) },
	} {
		_, err := eval(t, withFilter(func([]any, map[string]any) (any, error) { return nil, fail() }), "n | own")
		assert.ErrorContains(t, err, want)

		failing := func(context.Context, action.Vars, []any, map[string]any) ([]any, error) { return nil, fail() }
		_, err = eval(t, withLookups(new(plugins.Finder), map[string]action.Lookup{"own": failing}), "lookup('own')")
		assert.ErrorContains(t, err, want)
	}
}

func TestTheFindersLookupsBeatTheRunsAndThoseTheBuiltin(t *testing.T) {
	ofRun := map[string]action.Lookup{"list": answering("run's")}
	finder := &plugins.Finder{Own: plugins.Lookups(map[string]action.Lookup{"list": answering("finder's")})}
	for want, task := range map[string]*scope.Task{
		"finder's": withLookups(finder, ofRun),
		"run's":    withLookups(new(plugins.Finder), ofRun),
		"builtin":  withLookups(new(plugins.Finder), map[string]action.Lookup{"list": nil}),
	} {
		for _, name := range []string{"list", "ansible.builtin.list", "ansible.legacy.list"} {
			got, err := eval(t, task, "lookup('"+name+"', 'builtin')")
			require.NoError(t, err, name)
			assert.Equal(t, want, got, name)
		}
	}
}

func TestAnUnknownLookupCannotBeIgnored(t *testing.T) {
	_, err := eval(t, withLookups(new(plugins.Finder), nil), "lookup('nope', errors='ignore')")
	assert.ErrorContains(t, err, "No lookup named 'nope'")
}

func TestABuiltinLookupGetsWhatTheTaskKnows(t *testing.T) {
	secrets := new(secret.Set)
	task := withLookups(&plugins.Finder{Builtin: func(_ context.Context, name string) (lookup.Func, error) {
		return func(req *lookup.Request) ([]any, error) {
			assert.Same(t, secrets, req.Secrets)
			assert.NotNil(t, req.Writing)
			hosts, err := req.Match(name)
			return []any{hosts[0]}, err
		}, nil
	}}, nil)
	task.Secrets = secrets
	task.Match = func(pattern string) ([]string, error) { return []string{pattern + "1"}, nil }
	got, err := eval(t, task, "lookup('web')")
	require.NoError(t, err)
	assert.Equal(t, "web1", got)
}

func TestATaskKnowsWhetherItsTemplatesUsedAnythingImpure(t *testing.T) {
	impure := func(expr string) bool {
		task := withLookups(&plugins.Finder{}, map[string]action.Lookup{"together": answering(1)})
		task.Env.Filters = plugins.Funcs(map[string]action.TemplateFunc{"own": func([]any, map[string]any) (any, error) { return 1, nil }})
		_, err := eval(t, task, expr)
		require.NoError(t, err, expr)
		return task.Impure.Load() > 0
	}
	for _, expr := range []string{
		"now()", "'%Y' | strftime", "9 | random", "[1, 2] | shuffle", "[1, 2] | shuffle(seed='')", "[9] | map('random') | list",
		"'a' | password_hash('md5')", "'a' | vault('key')", "'a' | realpath", "'a' | relpath", "'~' | expanduser", "'$A' | expandvars",
		"'none*' | fileglob", "'a' is exists", "'a' is file", "['a'] | select('directory') | list", "'a' is link", "'a' is mount",
		"'.' is same_file('.')", "n | own", "lookup('env', 'A')", "lookup('random_choice', 1)", "lookup('together', [1])",
	} {
		assert.True(t, impure(expr), expr)
	}
	for _, expr := range []string{
		"n + 1", "'%Y' | strftime(0)", "9 | random(seed='a')", "[1, 2] | shuffle(seed=1)", "'a' | password_hash('md5', 'salt')",
		"'a/b' | basename", "'a' is abs", "lookup('vars', 'n')", "query('items', [1])", "n if n else now()",
	} {
		assert.False(t, impure(expr), expr)
	}
}

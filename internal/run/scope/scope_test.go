package scope_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

func layer(pairs ...any) scope.Dict { return scope.Dict{Dict: value.NewDict(pairs...)} }

func template(source string) *jinja.Template { return jinja.NewTemplate(source, jinja.Pos{}) }

// get returns a variable that has to be set.
func get(t *testing.T, s *scope.Scope, name string) any {
	t.Helper()
	v, ok, err := s.Get(name)
	require.NoError(t, err)
	require.True(t, ok, "%s is not set", name)
	return v
}

func TestEachKindOfVariableBeatsThoseBelowIt(t *testing.T) {
	s := scope.New(t.Context(), &scope.Task{}, layer("a", "strong", "b", "strong", "c", "strong"), layer("c", "weak", "d", "weak")).
		With(value.NewDict("a", "local")).
		Learning(value.NewDict("a", "learned", "b", "learned")).
		Implying(layer("d", "implied", "e", "implied"))
	for name, want := range map[string]string{"a": "local", "b": "learned", "c": "strong", "d": "weak", "e": "implied"} {
		assert.Equal(t, want, get(t, s, name), name)
	}
	_, explicit := s.Explicit("e")
	assert.False(t, explicit)
	assert.Equal(t, []string{"c", "d", "a", "b"}, s.Names(), "each once, weakest first, and none that is implied")
}

func TestDerivingAScopeLeavesItAlone(t *testing.T) {
	s := scope.New(t.Context(), &scope.Task{}, layer("a", 0)).With(value.NewDict("b", 0))
	first := s.With(value.NewDict("b", 1)).Learning(value.NewDict("a", 1))
	second := s.With(value.NewDict("b", 2)).WithResult(scope.Result{Data: 2}).Reaching(scope.Way{Target: connection.Target{Host: "db"}})

	assert.Equal(t, []any{0, 0}, []any{get(t, s, "a"), get(t, s, "b")})
	assert.Equal(t, []any{1, 1}, []any{get(t, first, "a"), get(t, first, "b")})
	assert.Equal(t, []any{0, 2}, []any{get(t, second, "a"), get(t, second, "b")})
	assert.Nil(t, s.Result())
	way, _ := s.Reaches()
	assert.Nil(t, way)
	assert.Equal(t, 2, second.Result().Data)
	way, amended := second.Reaches()
	assert.Equal(t, "db", way.Target.Host)
	assert.False(t, amended)
	_, amended = second.With(value.NewDict("c", 3)).Reaches()
	assert.True(t, amended)
}

func TestOnlyLocalsFollowATaskToAnotherHost(t *testing.T) {
	s := scope.New(t.Context(), &scope.Task{}, layer("own", 1)).
		Learning(value.NewDict("learned", 1)).
		With(value.NewDict("item", "outer", "index", 0)).
		With(value.NewDict("item", "inner"))
	assert.Equal(t, map[string]any{"item": "inner", "index": 0}, value.Plain(s.Locals()))
	assert.ElementsMatch(t, []string{"theirs", "item", "index"}, s.Over([]jinja.Vars{layer("theirs", 1)}).Names())
}

func TestGetEvaluatesTemplatesAndNothingElse(t *testing.T) {
	s := scope.New(t.Context(), &scope.Task{}, layer(
		"n", 1,
		"sum", template("{{ n + 1 }}"),
		"indirect", template("{{ vars['n'] }}"),
		"text", "{{ n }}",
		"omitted", template("{{ omit }}"),
		"broken", template("{{ nope }}"),
	))
	assert.Equal(t, 2, get(t, s, "sum"))
	assert.Equal(t, 11, get(t, s.With(value.NewDict("n", 10)), "sum"), "a template sees the scope that reads it")
	assert.Equal(t, 1, get(t, s, "indirect"))
	assert.Equal(t, "{{ n }}", get(t, s, "text"))
	for _, name := range []string{"omitted", "absent"} {
		_, ok, err := s.Get(name)
		require.NoError(t, err, name)
		assert.False(t, ok, name)
	}
	_, _, err := s.Get("broken")
	assert.ErrorContains(t, err, "'nope' is undefined")
}

func TestALayerListsOnlyNames(t *testing.T) {
	assert.Equal(t, []string{"a"}, layer(1, "number", "a", "name").Names())
	assert.Empty(t, scope.Dict{}.Names())
	_, ok := scope.Dict{}.Var("a")
	assert.False(t, ok)
}

func TestAHandleLeadsBackToItsScope(t *testing.T) {
	task := &scope.Task{Host: "web"}
	s := scope.New(t.Context(), task)
	assert.Same(t, s, scope.Of(s.Handle()))
	assert.Same(t, task, scope.TaskOf(s.Jinja().Ctx))

	assert.Empty(t, scope.Of(scope.Handle{}).Names())
	assert.Empty(t, scope.TaskOf(t.Context()).Host)
}

func TestOnlyTheOutermostBindIsRecorded(t *testing.T) {
	var bound scope.Bound
	record, inner := scope.New(t.Context(), &scope.Task{}).Recording(&bound).Recorder()
	assert.Same(t, &bound, record)
	record, _ = inner.Recorder()
	assert.Nil(t, record)
}

func TestOnlyTheAuthorsTypesAreEvaluated(t *testing.T) {
	type (
		tmpl string
		expr string
	)
	s := scope.New(t.Context(), &scope.Task{}, layer("n", 1))
	written := map[string]any{"list": []any{tmpl("n={{ n }}"), expr("n + 1"), "{{ n }}"}}
	v, err := s.Resolve(scope.Authored[tmpl, expr](s.Task(), written))
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"list": []any{"n=1", 2, "{{ n }}"}}, value.Plain(v))
}

func TestARunCompilesEachTemplateOnce(t *testing.T) {
	cache := new(sync.Map)
	first := (&scope.Task{Cache: cache}).Compile("n", false)
	later := &scope.Task{Cache: cache}
	assert.Same(t, first, later.Compile("n", false))
	assert.NotSame(t, first, later.Compile("n", true), "the same text as an expression means something else")
}

func TestWarnOnceWarnsOnceInARun(t *testing.T) {
	var warnings []string
	warn := func(msg string) { warnings = append(warnings, msg) }
	cache := new(sync.Map)
	for _, msg := range []string{"a", "b", "a"} {
		scope.New(t.Context(), &scope.Task{Cache: cache, Warn: warn}).WarnOnce(msg)
	}
	scope.New(t.Context(), &scope.Task{Warn: warn}).WarnOnce("outside a run")
	assert.Equal(t, []string{"a", "b"}, warnings)
}

func TestASettingIsTheTargets(t *testing.T) {
	unknown := errors.New("unknown host")
	task := &scope.Task{Host: "web", Delegate: func(host string, s *scope.Scope) (*scope.Scope, error) {
		if host != "db" {
			return nil, unknown
		}
		return s.Over([]jinja.Vars{layer("shell", "zsh")}), nil
	}}
	s := scope.New(t.Context(), task, layer("shell", "sh", "only_web", "x", "broken", template("{{ nope }}")))
	for _, tt := range []struct{ target, name, want string }{
		{"web", "shell", "sh"},
		{"db", "shell", "zsh"},
		{"db", "only_web", ""},
	} {
		got, err := s.Setting(tt.target, tt.name)
		require.NoError(t, err)
		assert.Equal(t, tt.want, got, tt)
	}
	_, err := s.Setting("other", "shell")
	assert.ErrorIs(t, err, unknown)
	_, err = s.Setting("web", "broken")
	assert.ErrorContains(t, err, "nope")
}

func TestAMistakeStaysOneWhenWrapped(t *testing.T) {
	cause := errors.New("no such file")
	err := fmt.Errorf("copy: %w", scope.Mistake(cause))
	assert.True(t, scope.IsMistake(err))
	assert.ErrorIs(t, err, cause)
	assert.EqualError(t, err, "copy: no such file")
	assert.False(t, scope.IsMistake(cause))
	assert.NoError(t, scope.Mistake(nil))
}

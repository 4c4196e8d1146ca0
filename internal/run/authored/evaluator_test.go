package authored_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

func template(source string) *jinja.Template { return jinja.NewTemplate(source, jinja.Pos{}) }

var (
	omit      = template("{{ omit }}")
	undefined = template("{{ nope }}")
)

// scopeOf returns a scope of names and their values.
func scopeOf(t *testing.T, pairs ...any) *scope.Scope {
	return scope.New(t.Context(), &scope.Task{}, scope.Dict{Dict: value.NewDict(pairs...)})
}

// evaluatorOf returns an evaluator of one keyword, whose values are innermost first.
func evaluatorOf(t *testing.T, k authored.Keyword, values ...any) *authored.Evaluator {
	e := &authored.Evaluator{Scope: scopeOf(t, "n", 3)}
	e.Keywords.Set(k, values...)
	return e
}

func TestGetTakesTheInnermostValueThatIsNotOmitted(t *testing.T) {
	const untouched = -1
	for name, tt := range map[string]struct {
		keyword authored.Keyword
		values  []any
		want    int
	}{
		"none":                     {authored.Throttle, nil, untouched},
		"template":                 {authored.Throttle, []any{template("{{ n }}"), 9}, 3},
		"text":                     {authored.Throttle, []any{"4"}, 4},
		"omitted":                  {authored.Throttle, []any{omit, omit, 9}, 9},
		"all omitted":              {authored.Throttle, []any{omit}, untouched},
		"broken but never reached": {authored.Throttle, []any{1, undefined}, 1},
		"null that cancels":        {authored.Throttle, []any{nil, 9}, untouched},
		"null that does not":       {authored.Retries, []any{nil, 9}, 9},
	} {
		e := evaluatorOf(t, tt.keyword, tt.values...)
		got := untouched
		found := authored.Get(e, &got, tt.keyword)
		require.NoError(t, e.Err, name)
		assert.Equal(t, tt.want, got, name)
		assert.Equal(t, tt.want != untouched, found, name)
	}
}

func TestANullTurnsOffASwitchButNoSafeguard(t *testing.T) {
	for keyword, want := range map[authored.Keyword]bool{
		authored.Become: false, authored.IgnoreErrors: false, authored.NoLog: true, authored.CheckMode: true,
	} {
		got := !want
		assert.True(t, authored.Get(evaluatorOf(t, keyword, nil, true), &got, keyword), keyword)
		assert.Equal(t, want, got, keyword)
	}
}

func TestAnEvaluatorKeepsItsFirstError(t *testing.T) {
	e := evaluatorOf(t, authored.Throttle, "many", 9)
	e.Keywords.Set(authored.Retries, undefined)
	var n int
	assert.False(t, authored.Get(e, &n, authored.Throttle))
	assert.False(t, authored.Get(e, &n, authored.Retries))
	assert.Zero(t, n, "an outer value does not stand in for a broken one")
	assert.ErrorContains(t, e.Err, "keyword 'throttle'")
	assert.NotContains(t, e.Err.Error(), "nope")
}

func TestFillDoesNotEvaluateWhatTheProgramHasSet(t *testing.T) {
	e := &authored.Evaluator{Scope: scopeOf(t), Keywords: authored.Keywords{
		authored.Throttle: {undefined}, authored.Diff: {undefined}, authored.Notify: {undefined}, authored.NoLog: {undefined},
	}}
	task := executor.Task{Throttle: 2, Diff: executor.Off, Notify: []string{}, NoLog: true}
	want := task
	authored.Fill(e, &task.Throttle, authored.Throttle)
	authored.FillSwitch(e, &task.Diff, authored.Diff, executor.On, executor.Off)
	authored.FillNotify(e, &task.Notify)
	authored.FillNoLog(e, &task.NoLog)
	require.NoError(t, e.Err)
	assert.Equal(t, want, task)
}

func TestFillSwitchTellsOffFromUnset(t *testing.T) {
	for written, want := range map[any]executor.Switch{"yes": executor.On, false: executor.Off, omit: executor.Inherit} {
		var got executor.Switch
		authored.FillSwitch(evaluatorOf(t, authored.Diff, written), &got, authored.Diff, executor.On, executor.Off)
		assert.Equal(t, want, got, written)
	}
}

func TestNoLogHidesWhenItselfIsInDoubt(t *testing.T) {
	var hidden bool
	e := evaluatorOf(t, authored.NoLog, false)
	e.Err = errors.New("another keyword's")
	authored.FillNoLog(e, &hidden)
	assert.False(t, hidden)

	e = evaluatorOf(t, authored.NoLog, undefined)
	authored.FillNoLog(e, &hidden)
	assert.True(t, hidden)
	assert.ErrorContains(t, e.Err, "keyword 'no_log'")
}

func TestNotifyIsANameOrListsOfThem(t *testing.T) {
	for source, want := range map[string][]string{
		"{{ 'a, b' }}":                {"a, b"},
		"{{ ['a', ['b', none], n] }}": {"a", "b", "3"},
		"{{ [] }}":                    {},
	} {
		var got []string
		authored.FillNotify(evaluatorOf(t, authored.Notify, template(source)), &got)
		assert.Equal(t, want, got, source)
	}
}

func TestVariableTakesTheFirstThatSomebodySet(t *testing.T) {
	s := scopeOf(t, "null", nil, "omitted", omit, "set", "2222", "later", 1, "broken", undefined)
	e := &authored.Evaluator{Scope: s.Implying(scope.Dict{Dict: value.NewDict("implied", 22)})}
	var port int
	assert.False(t, authored.Variable(e, &port, "absent", "implied", "null", "omitted"))
	assert.True(t, authored.Variable(e, &port, "null", "set", "later"))
	assert.Equal(t, 2222, port)
	require.NoError(t, e.Err)

	assert.False(t, authored.Variable(e, &port, "broken", "later"))
	assert.ErrorContains(t, e.Err, "'broken'")
}

func TestWithoutLeavesTheKeywordsAlone(t *testing.T) {
	all := authored.Keywords{authored.Diff: {true}, authored.Port: {22}}
	assert.Equal(t, authored.Keywords{authored.Port: {22}}, all.Without(authored.Diff))
	assert.Len(t, all, 2)
}

package authored_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
)

func TestEvalLeavesAGoStringAsText(t *testing.T) {
	got, err := authored.Eval(scopeOf(t, "n", 1), []any{action.Template("n={{ n }}"), action.Expr("n + 1"), "{{ n }}"})
	require.NoError(t, err)
	assert.Equal(t, []any{"n=1", 2, "{{ n }}"}, got)
}

func TestDelegateIsAHostOrNone(t *testing.T) {
	s := scopeOf(t, "db", "db1")
	for field, want := range map[any]string{nil: "", "db": "db", action.Expr("db"): "db1", action.Expr("none"): "", omit: ""} {
		got, err := authored.Delegate(s, field)
		require.NoError(t, err, field)
		assert.Equal(t, want, got, field)
	}
	// Running on the task's own host instead would do the work in the wrong place.
	for field, want := range map[any]string{"": "Empty hostname", action.Expr("[db]"): "must be a host name", undefined: "'nope' is undefined"} {
		_, err := authored.Delegate(s, field)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnOmittedMemberLeavesTheOuterEnvironment(t *testing.T) {
	env := map[string]any{"KEPT": "outer", "OMITTED": "outer", "LITERAL": "outer", "TEMPLATE": "outer"}
	authored.Overlay(env, map[string]any{"OMITTED": omit})
	authored.Overlay(env, map[string]any{"OMITTED": action.Expr("omit"), "LITERAL": "inner", "TEMPLATE": template("{{ 'inner' }}"), "NEW": "inner"})
	got := map[string]any{}
	for name, member := range env {
		v, err := authored.Eval(scopeOf(t), member)
		require.NoError(t, err, name)
		got[name] = v
	}
	assert.Equal(t, map[string]any{"KEPT": "outer", "OMITTED": "outer", "LITERAL": "inner", "TEMPLATE": "inner", "NEW": "inner"}, got)

	_, err := authored.Eval(scopeOf(t), authored.OrElse(undefined, "outer"))
	assert.ErrorContains(t, err, "nope")
}

package jinja

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUses(t *testing.T) {
	u, err := tmpl("{% if a is b %}{{ q('env', '{{ x | e }}') | map('c') | selectattr('x', 'd') | map('c') }}{% endif %}").Uses()
	require.NoError(t, err)
	assert.Equal(t, Uses{Filters: []string{"c", "e", "map", "selectattr"}, Tests: []string{"b", "d"}, Lookups: []string{"env"}}, u)
	_, err = NewExpr("a and", Pos{}).Uses()
	assert.ErrorContains(t, err, "expected an expression")
}

func TestUsesNamesFiles(t *testing.T) {
	manyChoices := "{% include 'a'" + strings.Repeat(" ~ ('b' if x else 'c')", 7) + " %}"
	for src, want := range map[string][]string{
		"{{ lookup('template', 'a', 'b') }}{{ lookup('file', 'c') }}{{ lookup() }}": {"a", "b"},
		"{{ q('ansible.builtin.template', 'a/' + os ~ '.j2') }}":                    {"a/{{ os }}.j2"},
		"{{ query('template', ('a' if x else 'b') ~ '.j2') }}":                      {"a.j2", "b.j2"},
		"{{ lookup('template', x.y | default('a')) }}":                              {"{{ ... }}", "a"},
		"{{ lookup('template', *['a', 'b']) }}":                                     {"a", "b"},
		"{{ lookup('file', lookup('template', 'a')) }}":                             {"a"},
		`{{ lookup('file', "{{ lookup('template', 'a') }}") }}`:                     {"a"},
		"{% extends 'a' %}{% import 'b' as b %}{% from 'c' import c %}":             {"a", "b", "c"},
		"{% include ['a', 'b'] %}{% include 'c' if x %}":                            {"a", "b", "c"},
		manyChoices: {"{{ ... }}"},
	} {
		u, err := tmpl(src).Uses()
		require.NoError(t, err, src)
		var got []string
		for _, ref := range append(u.Rendered, u.Loaded...) {
			got = append(got, ref.Name)
		}
		assert.Equal(t, want, got, src)
	}
}

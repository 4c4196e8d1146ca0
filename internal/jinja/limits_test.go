package jinja

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/jinja/syntax"
	"github.com/drover/drover/internal/value"
)

// nearlySpent returns a context that has only a few steps left, to keep tests quick.
func nearlySpent(c Context) Context {
	c.caller = &session{steps: maxSteps - 20_000}
	return c
}

func TestLimits(t *testing.T) {
	v := vars("ping", tmpl("{{ pong }}"), "pong", tmpl("{{ ping | default(1) }}"), "nest", []any{tmpl("{{ nest }}")},
		"again", tmpl("{{ lookup('vars', 'again', errors='ignore') }}"), "far", tmpl("{{ me.far }}"))
	v.Set("me", Scoped{v})
	const cyclic = "{% set l = [] %}{% set _ = l.append(l) %}"
	load := func(name string) (string, string, error) { return "{% extends 'me' %}", name, nil }
	for _, src := range []string{
		"{{ ping }}", "{{ nest }}", "{{ again }}", "{{ far }}", "{% extends 'me' %}",
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}",
		"{% block b %}{{ self.b() }}{% endblock %}",
		cyclic + "{{ l }}", cyclic + "{{ l == l }}", cyclic + "{{ l | to_json }}", cyclic + "{{ l | to_yaml }}",
		cyclic + "{{ l | flatten }}", cyclic + "{{ l | string }}",
		"{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}",
		"{{ 'a' * 10 ** 12 }}", "{{ [1] * 10 ** 12 }}", "{{ range(10 ** 12) | list }}", "{{ 9 ** (9 ** 9) }}",
		"{{ '%999999999999s' % 1 }}", "{{ '{:.999999999f}'.format(1) }}", "{{ 'a' | center(10 ** 12) }}",
		"{{ ('a' * 9999) | replace('a', 'b' * 9999) }}", "{{ range(9999) | join('b' * 9999) }}",
		"{{ range(99) | permutations }}", "{{ range(99) | product(repeat=9) }}", "{{ [1] | batch(10 ** 12, 0) }}",
	} {
		_, err := nearlySpent(Context{Vars: v, Env: &Env{Lookup: lookupVars}, Load: load}).Resolve(tmpl(src))
		assert.ErrorIs(t, err, errLimit, src)
	}
}

func TestEveryWayOfCopyingCostsSteps(t *testing.T) {
	numbers := make([]any, 1000)
	for i := range numbers {
		numbers[i] = i
	}
	c := Context{Vars: vars("s", strings.Repeat("A", 16_000), "l", numbers, "d", value.NewDict(numbers...))}
	for _, statement := range []string{
		"set x = s[::-1]", "set x = l[::-1]", "set x = dict(d)", "set x = s.encode()", "set x = [].extend(l)",
		"set x = l.copy().append(1)", "set x = [s, s] | sort", "set x %}{{ s }}{{ s }}{% endset",
	} {
		_, err := nearlySpent(c).Resolve(tmpl("{% for i in range(200) %}{% " + statement + " %}{% endfor %}"))
		assert.ErrorIs(t, err, errLimit, statement)
	}
}

func TestReadingAContainerCostsTheSameAtAnySize(t *testing.T) {
	c := Context{Vars: vars("groups", value.NewDict("all", value.NewNames(make([]string, 9999)), "l", make([]any, 9999)))}
	_, err := nearlySpent(c).Resolve(tmpl("{% for i in range(999) %}{{ i in groups.get('all')[:1] }}{{ groups.get('l')[0] }}{% endfor %}"))
	assert.NoError(t, err)
}

func TestOutputIsBounded(t *testing.T) {
	_, err := Context{}.Resolve(tmpl("{% set s = 'a' * 2 ** 24 %}{% for i in range(9) %}{{ s }}{% endfor %}"))
	assert.ErrorContains(t, err, "longer than 64 MiB")
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, piece := range []string{"(", "[", "-", "not ", "1 + ", "1 if 1 else ", "a(", "a[", "a is b c["} {
		src := strings.Repeat(piece, 2*syntax.MaxNesting) + "1"
		_, err := Context{}.Resolve(NewExpr(src, Pos{}))
		assert.Error(t, err, piece)
	}
	for _, src := range []string{
		strings.Repeat("{% if 1 %}", 9999), "{{ a" + strings.Repeat("|d", 9999) + " }}",
		"{{ " + strings.Repeat("(", 9999) + strings.Repeat(")", 9999) + " }}", "{{ a" + strings.Repeat(".b", 9999) + " }}",
	} {
		_, err := Context{}.Resolve(tmpl(src))
		assert.ErrorContains(t, err, "levels deep")
	}
}

// survives renders src in each form. Any error will do, but not a panic.
func survives(t *testing.T, c Context, src string) {
	for _, template := range []*Template{tmpl(src), NewExpr(src, Pos{}), NewFile(src, Pos{}, FileOptions{LstripBlocks: true})} {
		_, err := nearlySpent(c).Resolve(template)
		assert.NotErrorIs(t, err, errInternal, "%q", src)
	}
	ParseLiteral(src)
}

// isSlow reports whether src may hash a password or read files outside the test's own.
func isSlow(src string) bool {
	return strings.Contains(src, "password_hash") || strings.Contains(src, "vault") || strings.Contains(src, "fileglob")
}

func FuzzRender(f *testing.F) {
	c := recordedContext(f)
	for _, r := range recordings(f) {
		f.Add(r.Source)
	}
	f.Fuzz(func(t *testing.T, src string) {
		if !isSlow(src) {
			survives(t, c, src)
		}
	})
}

func TestSplicedTemplatesNeverPanic(t *testing.T) {
	c, all, r := recordedContext(t), recordings(t), rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		a, b := all[r.IntN(len(all))].Source, all[r.IntN(len(all))].Source
		if src := a[:r.IntN(len(a)+1)] + b[r.IntN(len(b)+1):]; !isSlow(src) {
			survives(t, c, src)
		}
	}
}

func TestBuiltinsNeverPanic(t *testing.T) {
	operands := strings.Fields(`none true 0 -1 2 -9223372036854775808 9223372036854775807 2**70 1.5 1e999 1e999-1e999 '' 'a' 'é%{' '1.2.3.4/0' ` +
		`'::/127' [] [1,'a'] [[]] [{}] () (1,2) {} conf users ghost omit range(3) 'a'.encode() now() now()-now() now().date() namespace() dict`)
	c, r, lib := recordedContext(t), rand.New(rand.NewPCG(3, 4)), builtins()
	operand := func() string { return "(" + operands[r.IntN(len(operands))] + ")" }
	try := func(format string) {
		for i := range 60 {
			arguments := strings.Join([]string{operand(), operand(), operand()}[:i%4], ",")
			src := fmt.Sprintf(format, operand(), arguments)
			_, err := nearlySpent(c).Resolve(NewExpr(src, Pos{}))
			assert.NotErrorIs(t, err, errInternal, src)
		}
	}
	each := func(builtins table, format string) {
		for _, name := range slices.Sorted(maps.Keys(builtins)) {
			if !strings.Contains(name, ".") && !isSlow(name) {
				try(strings.Replace(format, "NAME", name, 1))
			}
		}
	}
	each(lib.filters, "%s | NAME(%s)")
	each(lib.tests, "%s is NAME(%s)")
	each(lib.stringMethods, "%.0s'a {} b'.NAME(%s)")
	each(lib.listMethods, "%.0s[1, 2].NAME(%s)")
	each(lib.dictMethods, "%.0s{1: 2}.NAME(%s)")
	each(lib.timeMethods, "%.0snow().NAME(%s)")
	for range 10 {
		for _, op := range strings.Fields("+ - * / // %% ** ~ < == in") {
			try("%s " + op + " (%s)")
		}
		try("%s[%s]")
		try("%s[%s::]")
		try("%s[::%s]")
	}
}

func FuzzFromJSON(f *testing.F) {
	for _, seed := range []string{`{"a": [1, 2.5e3, "\ud83d\ude00", NaN]}`, `[[`, `-Infinity`, `123456789012345678901234567890`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if v, err := FromJSON(data); err == nil {
			again, err := FromJSON([]byte(ToJSON(v, 2, false)))
			require.NoError(t, err)
			assert.Equal(t, Repr(v), Repr(again))
		}
	})
}

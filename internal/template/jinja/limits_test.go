package jinja

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/template/jinja/syntax"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

// nearlySpent returns a context that has only a few steps left, to keep tests quick.
func nearlySpent(c Context) Context {
	c.caller = &session{budget: &budget{steps: maxSteps - 20_000}}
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
		"set x = l.copy().append(1)", "set x = [s, s] | sort", "set x %}{{ s }}{{ s }}{{ s }}{{ s }}{% endset",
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
	pytext.ParseLiteral(src)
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
		if v, err := pytext.FromJSON(data); err == nil {
			again, err := pytext.FromJSON([]byte(ToJSON(v, 2, false)))
			require.NoError(t, err)
			assert.Equal(t, Repr(v), Repr(again))
		}
	})
}

// looping returns a template that sets ns.v to step on each of n turns, and then gives result.
func looping(n int, start, step, result string) *Template {
	return tmpl(fmt.Sprintf("{%% set ns = namespace(v=%s) %%}{%% for i in range(%d) %%}{%% set ns.v = %s %%}{%% endfor %%}{{ %s }}", start, n, step, result))
}

func TestAddingToAValueInALoopTakesLinearSteps(t *testing.T) {
	for _, c := range []struct {
		template *Template
		want     any
	}{
		{looping(10_000, "''", "ns.v ~ '%040d' % i", "[ns.v | length, ns.v[-4:]]"), []any{400_000, "9999"}},
		{looping(10_000, "''", "ns.v + 'x' * 39 + 'y'", "ns.v.count('y')"), 10_000},
		{looping(20_000, "[]", "ns.v + [i]", "ns.v == range(20000) | list"), true},
		{looping(20_000, "[]", "[i] + ns.v", "ns.v == range(20000) | reverse"), true},
		{looping(7000, "{}", "ns.v | combine({i: i})", "ns.v | list == range(7000) | list"), true},
		{looping(7000, "{}", "ns.v | combine({'a': {i: i}}, recursive=true)", "ns.v.a | length"), 7000},
		{looping(7000, "[]", "ns.v + [{i: i}]", "ns.v | combine | list == range(7000) | list"), true},
		{looping(7000, "[]", "ns.v + [{'a': {i: i}}]", "(ns.v | combine(recursive=true)).a | list == range(7000) | list"), true},
	} {
		spent := &budget{}
		got, err := Context{caller: &session{budget: spent}}.Resolve(c.template)
		require.NoError(t, err, c.template.src)
		assert.Equal(t, c.want, got, c.template.src)
		assert.Less(t, spent.steps, 1_000_000, c.template.src)
	}
}

func TestWhatIsNoLongerInUseDoesNotCount(t *testing.T) {
	got, err := Context{}.Resolve(looping(300, "''", "i ~ 'x' * 2 ** 20", "ns.v | length"))
	require.NoError(t, err)
	assert.Equal(t, 3+1<<20, got)
}

func TestValuesThatShareStorageStayApart(t *testing.T) {
	for src, want := range map[string]string{
		"{% set a = 'x' * 2000 ~ 'a' %}{% set b = a ~ 'b' %}{% set c = a ~ 'c' %}{{ [a[-2:], b[-2:], c[-2:]] }}": "['xa', 'ab', 'ac']",
		"{% set a = [0] * 99 + [1] %}{% set b = a + [2] %}{% set c = a + [3] %}{% set _ = a.append(4) %}{% set _ = b.reverse() %}" +
			"{{ [a[-2:], b[:2], c[-2:]] }}": "[[1, 4], [2, 1], [1, 3]]",
		"{% set a = [1] + [0] * 99 %}{% set b = [2] + a %}{% set c = [3] + a %}{% set _ = a.pop(0) %}{{ [a[:2], b[:2], c[:2]] }}": "[[0, 0], [2, 1], [3, 1]]",
		"{% set a = {}.fromkeys(range(9)) | combine({'a': 1}) %}{% set b = a | combine({'b': 1}) %}{% set c = a | combine({'c': 1}) %}" +
			"{% set seen = 'b' in a %}{% set _ = a.update(z=1) %}{{ [seen, 'b' in a, 'b' in c, (a | list)[9:], (b | list)[9:], (c | list)[9:]] }}": "[False, False, False, ['a', 'z'], ['a', 'b'], ['a', 'c']]",
	} {
		assert.Equal(t, want, show(t, Context{}, src))
	}
}

func TestCombiningManyIsCombiningTwoAtATimeFromTheRight(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var random func(depth int) *value.Dict
	random = func(depth int) *value.Dict {
		d := value.NewDict()
		for range r.IntN(4) {
			members := []any{r.IntN(2), []any{r.IntN(3)}}
			if depth > 0 {
				members = append(members, random(depth-1), random(depth-1))
			}
			d.Set(r.IntN(3), members[r.IntN(len(members))])
		}
		return d
	}
	for i := range 1000 {
		options := value.NewDict("recursive", i%4 > 0, "list_merge", []string{"replace", "keep", "append", "prepend", "append_rp"}[i%5])
		c := Context{Vars: vars("a", random(2), "b", random(2), "c", random(2), "d", random(2), "o", options)}
		assert.Equal(t, show(t, c, "{{ a | combine(b | combine(c | combine(d, **o), **o), **o) }}"), show(t, c, "{{ a | combine(b, c, d, **o) }}"))
	}
}

// nearlyFull returns a context that has only 8 MiB of memory left, to keep tests quick.
func nearlyFull(c Context) Context {
	c.caller = &session{budget: &budget{held: []any{&undefined{size: maxMemory - 8<<20}}}}
	return c
}

func TestMemoryIsBoundedByEveryRoute(t *testing.T) {
	const big = "('x' * 2 ** 20 ~ i)"
	for _, template := range []*Template{
		looping(99, "[]", "ns.v + ["+big+"]", "1"), looping(99, "[]", "ns.v + ["+big+"[:3]]", "1"),
		looping(99, "[]", "[ns.v, "+big+".strip]", "1"), looping(99, "[]", "(ns.v, joiner("+big+"))", "1"),
		looping(99, "[]", "namespace(a=ns.v, b=[undef("+big+")])", "1"), looping(99, "[]", "[ns.v, range(99999) | list]", "1"),
		looping(99, "[]", "[ns.v, ('[' ~ '1,' * 20000 ~ '1]') | from_json]", "1"), looping(9999, "[]", "ns.v + [2 ** 65000 + i]", "1"),
		looping(999_999, "0", "{'next': ns.v}", "1"),
		tmpl("{{ range(99) | map('center', 2 ** 20) | length }}"), tmpl("{{ range(999) | product(range(999)) | length }}"),
		tmpl("{{ ('a ' * 2 ** 20) | wordwrap }}"), tmpl("{{ ('- a\n' * 99999) | from_yaml }}"), tmpl("{{ ('a' * 2 ** 20) | regex_findall('.') }}"),
		tmpl("{% set s = 'x' * 2 ** 20 %}{% macro m() %}.{{ s }}{{ s }}{{ m() }}{% endmacro %}{{ m() }}"),
		tmpl("{% macro m() %}{% for i in range(99999) %}{{ m() }}{% endfor %}{% endmacro %}{{ m() }}"),
		tmpl("{% macro m(i) %}{{ [" + big + ", m(i + 1)] }}{% endmacro %}{{ m(0) }}"),
	} {
		_, err := nearlyFull(Context{}).Resolve(template)
		assert.ErrorContains(t, err, "the values in use take more than 256 MiB", template.src)
	}
}

func TestResultIsBoundedWithItsSharedPartsWrittenOut(t *testing.T) {
	text := strings.Repeat("x", 1<<20)
	v := vars("v20", text, "output", slices.Repeat([]any{text}, 300))
	for i := range 20 {
		next := tmpl(fmt.Sprintf("{{ v%d }}", i+1))
		v.Set(fmt.Sprint("v", i), []any{next, next})
	}
	for _, src := range []string{"{{ v0 }}", "{{ [v20] * 300 }}", "{{ [output, output] }}"} {
		_, err := Context{Vars: v}.Resolve(tmpl(src))
		assert.ErrorContains(t, err, "256 MiB once its shared parts are written out", src)
	}
	_, err := Context{Vars: v}.Resolve(tmpl("{{ {'handed on': output} }}"))
	assert.NoError(t, err)
}

func TestLargeRendersTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inside, most atomic.Int32
		pause := func([]any, *value.Dict) (any, error) {
			most.Store(max(most.Load(), inside.Add(1)))
			time.Sleep(time.Second)
			inside.Add(-1)
			return 1, nil
		}
		c := Context{Cache: new(sync.Map), Env: &Env{Filters: map[string]Func{"pause": pause}}}
		var renders sync.WaitGroup
		for range 3 {
			renders.Go(func() {
				_, err := c.Resolve(tmpl("{% set s = 'x' * 9000000 %}{{ 1 | pause }}"))
				assert.NoError(t, err)
			})
		}
		renders.Wait()
		assert.EqualValues(t, 1, most.Load())
	})
}

func TestSearchesCountTowardsTheStepsOfARender(t *testing.T) {
	for _, test := range []string{"('a' * 14 ~ '!') is match('(a+)+$')", "-1 in l"} {
		_, err := nearlySpent(Context{}).Resolve(tmpl("{% set l = range(9999) | list %}{% for i in range(999) %}{{ " + test + " }}{% endfor %}"))
		assert.ErrorIs(t, err, errLimit, test)
	}
}

package jinja

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/value"
)

// unshared returns a copy of a resolved value that is not sealed and shares nothing.
func unshared(v any) any {
	switch v := v.(type) {
	case string:
		return strings.Clone(v)
	case []any:
		return mapSlice(v, unshared)
	case *value.Dict:
		d := value.NewDict()
		for key, member := range v.All() {
			d.Set(key, unshared(member))
		}
		return d
	}
	return v
}

// outcome returns a template's value, and that or its error as text.
func outcome(c Context, t *Template) (any, string) {
	v, err := c.Resolve(t)
	if err != nil {
		return nil, "error: " + err.Error()
	}
	return v, Repr(v)
}

var searches = []string{
	"{{ v + ['k' ~ i] if 'k' ~ i not in v else v }}", "{{ [i] + v if i not in v else v }}", "{{ v + [i] if i not in v else v }}",
	"{{ (v + ['K' ~ i, 'k' ~ i, i]) | unique }}", "{{ (v + ['K' ~ i]) | unique(true) }}", "{{ v | unique }}", "{{ (['k' ~ i] + v) | unique }}",
	"{{ v | union(['k' ~ i, 'K' ~ i, 'k' ~ i]) }}", "{{ (v + [i]) | union([i, 3]) }}", "{{ v | union(w) }}", "{{ v | union(v) }}",
	"{{ (v + [i * 1.0, i % 2 == 0]) | unique }}", "{% set x = v | unique %}{% set _ = x.append(i) %}{{ x if i % 2 else v }}",
	"?{% for j in range(200) %}{{ (j in v) | int }}{{ (j in w) | int }}{{ ('k' ~ j in [j] + v + ['k9' ~ j]) | int }}{% endfor %}",
	"?{{ [2 ** 60 in v, 2 ** 60 + 1 in v, 2 ** 70 in v, true in v, 5.0 in v, 'a' is in v, none in v, [7] in v] }}",
	"?{{ i in [nope] + v }}", "?{{ i in v + [nope] }}", "?{{ (v + [nope]) | unique }}", "?{{ v | union([nope]) }}", "?{{ v | union(i) }}",
	"?{{ v | unique(attribute=0) }}", "?{% set _ = v.pop() %}{% set _ = v.insert(0, i) %}{{ [i in v, 41 in v, 'k39' in v] }}",
}

// Each of these makes the next v of the last, another version w and a number i. Those after "?" give something else.
var accumulations = map[string][]string{
	"{{ range(40) | map('community.general.dict_kv', 'n') | list }}": {
		"{{ v + [{'n': i}] }}", "{{ [{'n': i}] + v }}", "{{ [{'n': 0}] + v + [{'n': (i, 1)}] + [{'n': [i]}] }}", "{{ v + [] }}",
		"{{ (v | default([]) + [{'n': v[-1].n}]) | list }}", "{{ v + [omit, {'n': 1, 'o': omit}] }}", "{{ v + [v[0] | combine({'n': i})] }}",
		"{{ (v + w)[:50] }}", "{{ (v + v)[-60:] }}", "{{ v[:-1] + [{'n': i}] }}", "{% set _ = v.append({'n': i}) %}{{ v }}",
		"{% set x = v + [{'n': i}] %}{% set _ = x[0].update(m=i) %}{{ v }}", "{% set x = v + [{'n': i}] %}{% set _ = v[1].update(m=i) %}{{ x }}",
		"{% set e = {'n': i} %}{% set x = v + [e] %}{% set _ = e.update(m=i) %}{{ x }}",
		"{% set x = v + [{'n': i}] %}{% set _ = v.pop(0) %}{% set _ = v[0].update(m=i) %}{{ x }}",
		"{% set x = (v + [{'n': i}]) | list %}{% set _ = x[2].update(m=i) %}{% set _ = x.append({'n': 2}) %}{{ v }}",
		"{% set x = v + [{'n': 1}] %}{% set y = x + [{'n': 2}] %}{% set _ = x.append({'n': 3}) %}{{ y if i % 2 else x }}",
		"{% set ns = namespace(l=v) %}{% for j in range(3) %}{% set ns.l = ns.l + [{'n': j}] %}{% endfor %}{{ ns.l }}",
		"?{{ v + [nope] }}", "?{{ (v + [nope]) | list | default('undefined') }}", "?{{ ([nope] + v) | length }}", "?{{ v + w }}",
		"?{% set x = [1] + v + [2] %}{{ [x[0], x[1], x[-2], x[-1], x | length, x | last, 2 in x, x == v, x[1:3], x.index(2), x] }}",
		"?{% set x = v.copy() %}{% set _ = v.append(1) %}{% set _ = x.append(2) %}{{ [v, x] }}", "?{% set _ = v.append(v) %}{{ v }}",
	},
	"{{ dict(range(40) | zip(range(40))) | combine({'sub': dict(range(40) | zip(range(40))), 'l': range(40) | list}) }}": {
		"{{ v | combine({i: 1}) }}", "{{ v | combine({i % 50: [i]}, {'k' ~ i: {'a': i} }) }}", "{{ v | combine({true: i, 2.0: i, none: i}) }}",
		"{{ v | combine({i % 50: omit}) }}", "{{ v | combine({(i, 1): 1}) }}", "{{ v | combine({}) }}", "{{ v | combine(w) }}", "{{ v | combine(v) }}",
		"{{ v | combine({'sub': {i % 60: i} }, recursive=true) }}", "{{ v | combine({'l': v.l + [i]}) }}", "{{ {i: 0} | combine(v) }}",
		"{{ v | combine({'l': [i]}, list_merge='append') }}", "{{ v | combine({'l': [i]}, list_merge='prepend', recursive=true) }}",
		"{{ v | combine({i: 1}) | combine({i: 2, 'x': v.sub | length}) }}", "{% set _ = v.update({i: 1}) %}{% set _ = v.update({i: 2, 3: i}) %}{{ v }}",
		"{% set _ = v.l.append(i) %}{{ v }}", "{% set _ = v.sub.update({i: i}) %}{{ v }}", "{% set _ = v.pop(i % 50, 0) %}{{ v }}",
		"{% set x = v | combine({i: 1}) %}{% set _ = x.l.append(i) %}{{ v }}", "{% set x = v | combine({'l': [1]}) %}{% set _ = v.l.append(i) %}{{ x }}",
		"{% set x = v | combine({i: 1}) %}{% set y = x.copy() %}{% set _ = y.update({i: 2}) %}{% set _ = x.update(z=i) %}{{ y if i % 2 else x }}",
		"{% set x = v | combine({i: 1}) %}{% set y = x | combine({'y': 1}) %}{% set _ = x.update({i: 2}) %}{{ y if i % 2 else x }}",
		"{{ dict(v, **{'k' ~ i: i}) }}", "{% set x = dict(v, z=i) %}{% set _ = x.l.append(i) %}{% set _ = v.update(y=1) %}{{ v if i % 2 else x }}",
		"?{{ v | combine({i: nope}) }}", "?{{ v | combine({i: nope}) | dict2items | default('undefined') }}",
		"?{% set x = v | combine({i: 1, 0: 'z'}) %}{{ [x | length, x[i], x[0], x[true] | default(0), i in x, -1 in x.keys(), x == v, x.keys() | list, x.popitem(), x] }}",
	},
	"{{ range(40) | map('string') | map('regex_replace', '^', 'k') | list }}": searches,
	"{{ range(2, 42) | list }}": searches,
	"{{ ['a', 'A', true, 0.0, 2.5, 2.0 ** 60, 2 ** 70, none, [7]] + range(100, 140) | list }}": searches,
	"{{ 'é<' * 600 }}": {
		"{{ v }}{{ i }}", "{{ i }},{{ v }}", "({{ v }})\n", "{{ v ~ i }}", "{{ i ~ v ~ i }}", "{{ v + 'x' }}", "{{ v }}{{ '' }}", "{{ v[:-1] }}{{ i }}",
		"{{ v[1:] ~ i }}", "{{ v }}{{ v | length }}", "{% set x = v ~ 'a' %}{% set y = v ~ 'b' %}{{ y if i % 2 else x }}", "?{{ v }}{{ w }}", "?.{{ v }}.{{ w }}{{ w }}{{ v * 9 }}.",
		"?{{ [(('' | safe) + v) | e, v | e, ((v | safe) + 'a') | e, (((v | safe) + 'a') ~ '') | e] }}",
	},
}

// Hosts that share a value add to it at once, and to any earlier version of it.
func TestAddingToASharedValueIsAsAddingToACopy(t *testing.T) {
	for start, steps := range accumulations {
		first, printed := outcome(Context{}, tmpl(start))
		var mu sync.Mutex
		versions, asMade := []any{first}, []string{printed}
		var hosts sync.WaitGroup
		for seed := range uint64(3) {
			hosts.Go(func() {
				r := rand.New(rand.NewPCG(seed, 1))
				own := []any{first}
				for range 250 {
					src, ends := strings.CutPrefix(steps[r.IntN(len(steps))], "?")
					step := tmpl(src)
					v, w, i := own[max(len(own)-1-r.IntN(5)/3, 0)], own[r.IntN(len(own))], r.IntN(200)
					next, got := outcome(Context{Vars: vars("v", v, "w", w, "i", i)}, step)
					_, want := outcome(Context{Vars: vars("v", unshared(v), "w", unshared(w), "i", i)}, step)
					if !assert.Equal(t, want, got, src) || ends || !assert.NotNil(t, next, "%s: %s", src, got) {
						continue
					}
					own = append(own, next)
					mu.Lock()
					versions, asMade = append(versions, next), append(asMade, got)
					mu.Unlock()
				}
			})
		}
		hosts.Wait()
		for i, v := range versions {
			require.Equal(t, asMade[i], Repr(v))
		}
	}
}

func allocatedBy(f func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestAddingToAVariableInEachRenderAllocatesLinearly(t *testing.T) {
	for _, src := range []string{
		"{{ v | default([]) + [i] }}", "{{ [i] + v | default([]) }}", "{{ (v | default([]) + [{'n': (i, i)}]) | list }}",
		"{{ v + [{'n': v[-1].n + 1}] if v is defined else [{'n': 0}] }}", "{% set l = v | default([]) %}{% set _ = l.append(i) %}{{ l }}",
		"{{ v | default({}) | combine({i: 1}) }}", "{{ v | default({}) | combine({i // 2: i}) }}", "{{ dict(v | default({}), **{'k' ~ i: 1}) }}",
		"{{ v | default({}) | combine({'a': {i % 20: {i: 1} } }, recursive=true) }}", "{{ v | default({}) | combine({'l': [i]}, list_merge='append') }}",
		"{% set d = v | default({}) %}{% if i not in d.keys() %}{% set _ = d.update({i: 1}) %}{% endif %}{{ d }}",
		"{{ v | default([]) + ([] if i in v | default([]) + [-1] else [i]) }}", "{{ (v | default([]) + ['K' ~ i, i // 2]) | unique }}",
		"{{ v | default([]) | union(['k' ~ i]) }}",
		"{{ v | default('') }}{{ i }} and some more\n", "{{ i }} and some more {{ v | default('') }}", "{{ v | default('') ~ i ~ ' and some more' }}",
	} {
		step := tmpl(src)
		run := func(n int) float64 {
			return allocatedBy(func() {
				all := vars()
				for i := range n {
					all.Set("i", i)
					v, err := Context{Vars: all}.Resolve(step)
					require.NoError(t, err)
					all.Set("v", value.Of(v))
				}
			})
		}
		assert.Less(t, run(4000)/run(1000), 5.5, src)
	}
}

func TestARulerFindsWhatCountingDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", "€", "😀", "\xe2", "\x82", "\xac", "\xff"}
	bound := func(n int) any { return choose[any](r.IntN(6) == 0, nil, r.IntN(2*n+9)-n-4) }
	for round := range 20 {
		var b strings.Builder
		for range 600 {
			b.WriteString(pieces[r.IntN(round%len(pieces)+1)])
		}
		s := Context{}.newScope()
		// The text grows in place, and may end within a character.
		for end := 200; end < b.Len(); end += r.IntN(9) {
			text := b.String()[:end]
			n := length(text)
			require.Equal(t, n, s.length(text))
			i := r.IntN(2*n+9) - n - 4
			require.Equal(t, fmt.Sprint(item(text, i)), fmt.Sprint(s.item(text, i)))
			start, stop, step := bound(n), bound(n), []any{nil, 1, 3, -1, -2}[r.IntN(5)]
			require.Equal(t, slice(text, start, stop, step), s.slice(text, start, stop, step))
		}
	}
}

func TestEmptyingADictionaryAllocatesLinearly(t *testing.T) {
	for _, take := range []string{"d.pop(i)", "d.popitem()", "d.pop(d | first)", "d.pop(d | last)"} {
		emptying := tmpl("{% set d = dict(range(n) | zip(range(n))) %}{% for i in range(n) %}{% set _ = " + take + " %}{% endfor %}{{ d }}")
		run := func(n int) float64 {
			return allocatedBy(func() {
				_, printed := outcome(Context{Vars: vars("n", n)}, emptying)
				require.Equal(t, "{}", printed)
			})
		}
		assert.Less(t, run(4000)/run(1000), 5.5, take)
	}
}

func TestTheEndsOfADictionaryAreThoseOfItsKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	d := value.NewDict()
	var keys []any
	ends := tmpl("{{ [d | first | default(none), d | last | default(none), d | list] }}")
	for i := range 2000 {
		if len(keys) == 0 || r.IntN(10) < choose(i/100%2 == 0, 7, 2) {
			d.Set(i, i)
			keys = append(keys, i)
		} else {
			at := []int{0, 0, len(keys) - 1, r.IntN(len(keys))}[r.IntN(4)]
			d.Delete(keys[at])
			keys = slices.Delete(keys, at, at+1)
		}
		want := []any{nil, nil, keys}
		if len(keys) > 0 {
			want = []any{keys[0], keys[len(keys)-1], keys}
		}
		_, got := outcome(Context{Vars: vars("d", d)}, ends)
		require.Equal(t, Repr(want), got)
	}
}

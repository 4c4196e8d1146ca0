package jinja

import (
	"context"
	"errors"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

// show renders src and returns the result as Python prints it.
func show(t *testing.T, c Context, src string) string {
	t.Helper()
	v, err := c.Resolve(tmpl(src))
	require.NoError(t, err, src)
	return Repr(v)
}

func TestResolveSharesWhatHoldsNoTemplate(t *testing.T) {
	plain := value.NewDict("k", []any{1})
	in := value.NewDict("plain", plain, "via", tmpl("{{ plain }}"), "gone", tmpl("{{ omit }}"), "text", "{{ 1 }}")
	got, err := Context{Vars: vars("plain", plain)}.Resolve(in)
	require.NoError(t, err)
	assert.Equal(t, "{'plain': {'k': [1]}, 'via': {'k': [1]}, 'text': '{{ 1 }}'}", Repr(got))
	for _, key := range []string{"plain", "via"} {
		member, _ := got.(*value.Dict).Get(key)
		assert.Same(t, plain, member, key)
	}
	assert.Equal(t, 4, in.Len())

	got, err = Context{}.Resolve(tmpl("{{ omit }}"))
	require.NoError(t, err)
	assert.Equal(t, value.Omit{}, got)

	got, err = Context{}.ResolveDefined([]any{tmpl("{{ ghost }}.yml"), tmpl("{{ ['a', ghost] }}")})
	require.NoError(t, err)
	assert.Equal(t, []any{[]any{"a"}}, got)
}

func TestVariableIsEvaluatedOnceAndOnlyIfUsed(t *testing.T) {
	calls := 0
	c := Context{
		Env: &Env{Filters: map[string]Func{"tick": func([]any, *value.Dict) (any, error) { calls++; return calls, nil }}},
		Vars: vars("a", tmpl("{{ 0 | tick }}"), "b", tmpl("{{ a }}"), "broken", Broken{errors.New("no key")},
			"box", value.NewDict("used", tmpl("{{ a }}"), "unused", tmpl("{{ 0 | tick }}"))),
	}
	assert.Equal(t, "[1, 1, 1, 1, 2]", show(t, c, "{{ [a, a, b, box.used, box | length] }}"))
	assert.Equal(t, "2", show(t, c, "{{ a }}"), "the next render starts afresh")
	_, err := c.Resolve(tmpl("{{ broken | default(1) }}"))
	assert.EqualError(t, err, "no key")
}

// hosts is a mapping that must not be listed.
type hosts map[any]Vars

func (h hosts) Len() int                { return len(h) }
func (hosts) All() iter.Seq2[any, any]  { panic("hostvars was listed") }
func (h hosts) Get(key any) (any, bool) { return Scoped{h[key]}, h[key] != nil }

func TestHostvarsRenderInTheirOwnScope(t *testing.T) {
	url := tmpl("http://{{ name }}")
	c := Context{Vars: vars("name", "a", "url", url, "all", value.NewNames([]string{"a", "b"}),
		"hostvars", hosts{"b": vars("name", "b", "url", url)})}
	assert.Equal(t, "['http://a', 'http://b', True, 1]", show(t, c, "{{ [url, hostvars.b.url, 'b' in hostvars, hostvars | length] }}"))
	assert.Equal(t, "[{'name': 'b', 'url': 'http://b'}]", show(t, c, "{{ all[1:] | map('extract', hostvars) }}"))
	assert.Equal(t, "[True, ['a', 'b', 'c']]", show(t, c, "{% set _ = all.append('c') %}{{ ['c' in all, all] }}"))
	assert.Equal(t, "['a', 'b']", show(t, c, "{{ all }}"))
}

func TestConcurrentRendersChangeNothingShared(t *testing.T) {
	roomy := append(make([]any, 0, 8), 1)
	c := Context{Env: &Env{}, Vars: vars("d", value.NewDict("l", roomy))}
	template := tmpl("{% set _ = d.l.append(2) %}{% set _ = d.update(k='a' | regex_replace('a', 'b')) %}{{ d }}")
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			got, err := c.Resolve(template)
			assert.NoError(t, err)
			assert.Equal(t, "{'l': [1, 2], 'k': 'b'}", Repr(got))
		})
	}
	wg.Wait()
	assert.Equal(t, []any{1, nil}, roomy[:2])
}

func TestErrorsNameTheirPlace(t *testing.T) {
	c := Context{Vars: vars("box", value.NewDict(), "inner", NewTemplate("{{ box.b }}", Pos{"vars.yml", 7, 3}))}
	load := func(name string) (string, string, error) { return "\n\n{{ 1 / 0 }}", "dir/" + name, nil }
	for src, want := range map[string]string{
		"a\n{{ x }}":                             "t.j2:2: 'x' is undefined",
		"{{ inner }}":                            "vars.yml:7:3: object of type 'dict' has no attribute 'b'",
		"{{ inner is defined }}\n{{ 1 | nope }}": "t.j2:2: No filter named 'nope'.",
		"#jinja2:trim_blocks:True\n\n{{ 1 + }}":  "t.j2:3: syntax error in template: expected an expression, got the end of the print statement",
		"{% include 'i.j2' %}":                   "dir/i.j2:3: division by zero",
		"{{ [1] | map('dict2items') }}":          "t.j2:1: the filter 'dict2items' failed: expected a dictionary, got int",
		"{{ 'a' | indent(wdth=1) }}":             "t.j2:1: the filter 'indent' failed: indent() got an unexpected keyword argument 'wdth'",
		"{% for a in [] %}\n{% endif %}":         "t.j2:2: syntax error in template: unknown tag 'endif'; the open block ends with 'endfor'",
	} {
		_, err := c.Resolve(NewFile(src, Pos{File: "t.j2"}, FileOptions{Load: load}))
		assert.EqualError(t, err, want)
	}
	_, err := c.Resolve(tmpl("{{ inner }}"))
	assert.ErrorAs(t, err, new(*UndefinedError))
}

func TestConditionEvaluatesOnlyTheAuthorsText(t *testing.T) {
	var warnings []string
	c := Context{
		Env:  &Env{Authored: func(text string) bool { return text == "1 == 1" }},
		Vars: vars("written", "1 == 1", "fetched", "2 == 2"),
		Warn: func(msg string) { warnings = append(warnings, msg) },
	}
	holds, err := c.Condition(NewExpr("{{ written }}", Pos{}))
	require.NoError(t, err)
	assert.True(t, holds)
	_, err = c.Condition(NewExpr("{{ fetched }}", Pos{}))
	assert.ErrorContains(t, err, "untrusted")

	c.Env = &Env{AllowBrokenConditionals: true}
	for src, want := range map[string]bool{"fetched": true, "[]": false, "": true} {
		holds, err := c.Condition(NewExpr(src, Pos{}))
		require.NoError(t, err)
		assert.Equal(t, want, holds, src)
	}
	assert.Len(t, warnings, 3)
}

func TestLookupShapes(t *testing.T) {
	warnings := 0
	c := Context{Warn: func(string) { warnings++ }, Env: &Env{
		Lookup: func(_ *Call, name string, terms []any, options *value.Dict) ([]any, error) {
			if name == "failing" {
				return nil, errors.New("no luck")
			}
			return append(terms, options.Keys()...), nil
		},
	}}
	for src, want := range map[string]string{
		"lookup('x')": "[]", "lookup('x', 1)": "1", "lookup('x', 'a', b=1, errors='strict')": "'a,b'",
		"lookup('x', 'a', 1)": "['a', 1]", "lookup('x', 'a', wantlist=true)": "['a']", "q('x', 'a')": "['a']",
		"lookup('x', ghost) | default(1)": "1", "query('first_found', [ghost, 'a'])": "[['a']]",
		"lookup('failing', errors='ignore')": "None", "query('failing', errors='warn')": "[]",
	} {
		assert.Equal(t, want, show(t, c, "{{ "+src+" }}"), src)
	}
	assert.Equal(t, 1, warnings)
	_, err := c.Resolve(tmpl("{{ lookup('failing') | default(1) }}"))
	assert.EqualError(t, err, "The lookup plugin 'failing' failed: no luck")
}

func TestHostProgramFunctions(t *testing.T) {
	echo := func(args []any, kwargs *value.Dict) (any, error) { return append(args, kwargs), nil }
	env := &Env{
		Filters: map[string]Func{"my.ns.echo": echo, "upper": echo, "boom": func([]any, *value.Dict) (any, error) { panic("boom") }},
		Tests:   map[string]Func{"big": func(args []any, _ *value.Dict) (any, error) { return args[0].(int) > 9, nil }},
	}
	c := Context{Env: env}
	assert.Equal(t, "[[1], 2, {'k': 3}]", show(t, c, "{{ (1,) | my.ns.echo(2, k=3) }}"))
	assert.Equal(t, "[['a', {}], 'A', [10]]", show(t, c, "{{ ['a' | upper, 'a' | ansible.builtin.upper, [1, 10] | select('big')] }}"))
	_, err := c.Resolve(tmpl("{{ 1 is nope }}"))
	assert.EqualError(t, err, "No test named 'nope'.")
	_, err = c.Resolve(tmpl("{{ 1 | boom }}"))
	assert.ErrorContains(t, err, "boom")
	assert.Equal(t, []bool{true, true, false}, []bool{env.HasTest("big"), env.HasFilter("ansible.utils.ipaddr"), env.HasFilter("big")})
}

type secret string

func (secret) Source() string            { return "$ANSIBLE_VAULT" }
func (s secret) Reveal() (string, error) { return string(s), nil }

func TestSecretsAreLiteral(t *testing.T) {
	c := Context{Vars: vars("s", secret("{{ 1 }}"))}
	assert.Equal(t, "['{{ 1 }}', True, False]", show(t, c, "{{ [s, s is vault_encrypted, 'a' is vault_encrypted] }}"))
}

// The answers are those of ansible-core 2.20.3.
func TestVaultValueStaysEncryptedInYAML(t *testing.T) {
	c := Context{Cache: new(sync.Map), Vars: vars("s", secret(strings.Clone("pear")), "via", tmpl("{{ s }}"))}
	const sealed = "!vault |-\n  $ANSIBLE_VAULT\n"
	for src, want := range map[string]string{
		"s | to_yaml": sealed, "via | default(1) | string | to_yaml": sealed, "[s] | max | to_yaml": sealed,
		"[s, 'pear'] | to_yaml":                       "- " + sealed + "- pear\n",
		"{'a': s} | combine({'b': 1}) | to_nice_yaml": "a: !vault |-\n    $ANSIBLE_VAULT\nb: 1\n",
		"{s: 1} | to_yaml":                            "? " + sealed + ": 1\n",
		"[s | trim, s ~ '', s + '', s[:], s * 1, [s] | join, s.split()[0]] | to_yaml": "[pear, pear, pear, pear, pear, pear, pear]\n",
		"[s] | to_json": `["pear"]`, "['a'] | to_json(vault_to_text=false)": `["a"]`,
	} {
		got, err := c.Resolve(NewExpr(src, Pos{}))
		require.NoError(t, err, src)
		assert.Equal(t, want, got, src)
	}
	_, err := c.Resolve(tmpl("{{ [s] | to_json(vault_to_text=false) }}"))
	assert.ErrorContains(t, err, "cannot keep a !vault value encrypted")

	fact, err := c.Resolve(tmpl("{{ {'k': s} }}"))
	require.NoError(t, err)
	c.Vars = vars("fact", fact)
	assert.Equal(t, Repr("k: "+sealed), show(t, c, "{{ fact | to_yaml }}"), "as after set_fact")
}

// The answers are those of ansible-core 2.20.3.
func TestCaseAndDigitsFollowPython(t *testing.T) {
	for src, want := range map[string]any{
		"'١٢' | int": 12, "'١٢.٥' | float": 12.5, "'ﬁ ŉ ß' | upper": "FI ʼN SS", "'ΟΔΟΣ ΟΔΟΣ. Σ İ' | lower": "οδος οδος. σ i̇",
		"'ﬁx ßa ǆ' | title": "FIx SSa Ǆ", "'ﬁx ßa ǆ'.title()": "Fix Ssa ǅ", "'ßA ΟΣ' | capitalize": "Ssa ος",
		"'ﬁ ß Σς'.casefold()": "fi ss σσ", "'ﬁ ß ΟΣ'.swapcase()": "FI SS ος",
		"'/8Op' | b64decode | upper | b64encode": "/8OJ",
	} {
		got, err := Context{}.Resolve(NewExpr(src, Pos{}))
		require.NoError(t, err, src)
		assert.Equal(t, want, got, src)
	}
}

func TestControllerFiles(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for _, name := range []string{"/a.txt", "/.b.txt"} {
		require.NoError(t, os.WriteFile(dir+name, []byte("$ANSIBLE_VAULT;1.1;AES256\n"), 0o600))
	}
	require.NoError(t, os.Symlink("a.txt", dir+"/link"))
	c := Context{Vars: vars("dir", dir, "file", dir+"/a.txt", "link", dir+"/link")}
	for _, src := range []string{
		"dir is directory and dir is not file and dir is not mount", "link is link and file is not link and link is same_file(file)",
		"link | realpath == file", "(dir ~ '/*.txt') | fileglob == [file]", "file is vaulted_file", "(dir ~ '/no') is not link_exists",
	} {
		assert.Equal(t, "True", show(t, c, "{{ "+src+" }}"), src)
	}
}

func TestCancellationStopsALoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stop := func([]any, *value.Dict) (any, error) { cancel(); return nil, nil }
	c := Context{Ctx: ctx, Env: &Env{Filters: map[string]Func{"stop": stop}}}
	_, err := c.Resolve(tmpl("{{ 1 | stop }}{% for i in range(1000) %}{% endfor %}"))
	assert.ErrorIs(t, err, context.Canceled)
}

// Ansible loses these errors. Here they may come from something that only drover lacks, such as a filter.
func TestErrorsThatWouldSkipAnEffectAreRaised(t *testing.T) {
	for _, src := range []string{
		"{% set l = [] %}{% set _ = l.append([1] | map('nosuch')) %}{{ l }}",
		"{% set d = {} %}{% set _ = d.update({'a': 'x' | from_json}) %}{{ d }}",
		"{% macro m() %}{{ 'x' | from_json }}{% endmacro %}{% set _ = m() %}",
	} {
		_, err := Context{}.Resolve(tmpl(src))
		assert.ErrorContains(t, err, "failed", src)
	}
}

func TestDeliberateDifferences(t *testing.T) {
	for src, want := range map[string]string{
		"'a' if false": "''", "('a' if false) | default('d')": "'d'", "range(2)": "[0, 1]",
		"[1, omit] | to_yaml": `'[1]\n'`, "([[1]] * 2) | to_yaml": `'- [1]\n- [1]\n'`,
		"['b', 'a'] | union(['c'])": "['b', 'a', 'c']", "[{}] | groupby('k', default=1)": "[[1, [{}]]]",
		"none | ipaddr": "False", "none | ipwrap": "None",
	} {
		assert.Equal(t, want, show(t, Context{}, "{{ "+src+" }}"), src)
	}
}

func TestPythonHelpers(t *testing.T) {
	v, ok := pytext.ParseLiteral(` {'a': (1, -2.5), 2: [None, True, "x\n"]}`)
	require.True(t, ok)
	assert.Equal(t, `{'a': [1, -2.5], 2: [None, True, 'x\n']}`, Str(v))
	assert.Equal(t, `{"2": [null, true, "x\n"], "a": [1, -2.5]}`, ToJSON(v, 0, true))
	assert.Equal(t, "[\n \"{{ x }}\",\n NaN\n]", ToJSON([]any{tmpl("{{ x }}"), math.NaN()}, 1, false))
	for _, s := range []string{"", "true", "A", "1 + 1", "[1", "{[1]: 2}", "-'a'"} {
		_, ok := pytext.ParseLiteral(s)
		assert.False(t, ok, s)
	}
	assert.True(t, Equal([]any{1, value.NewNames([]string{"a"})}, []any{1.0, []any{"a"}}))
	assert.Equal(t, []bool{false, false, true}, mapSlice([]any{value.NewDict(), 0.0, "0"}, Truthy))
	assert.Equal(t, []bool{true, true, false}, mapSlice([]string{"a {# b", "#jinja2:", "{ }}"}, HasTemplate))
}

func TestMarkupLastsThroughVariablesAndCollections(t *testing.T) {
	c := Context{Vars: vars("title", tmpl("{{ '<' | e }}"))}
	got, err := c.Resolve(tmpl("{{ title | e }} {{ title + '>' }} {{ range(200000) | map('e') | map('e') | select('escaped') | length }}"))
	require.NoError(t, err)
	require.Equal(t, "&lt; &lt;&gt; 200000", got)
}

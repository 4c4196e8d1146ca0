package jinja

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/value"
)

// fleet is hostvars, with one version for each name.
type fleet struct {
	hosts    *value.Dict // of *value.Dict
	versions map[string]uint64
}

type fleetHost struct {
	dictVars
	fleet *fleet
}

func (f *fleet) Len() int                   { return f.hosts.Len() }
func (f *fleet) Versions() Versions         { return f }
func (f *fleet) Version(name string) uint64 { return f.versions[name] }
func (h fleetHost) Versions() Versions      { return h.fleet }

func (f *fleet) host(name any) fleetHost {
	own, _ := f.hosts.Get(name)
	return fleetHost{dictVars{own.(*value.Dict)}, f}
}

func (f *fleet) Get(name any) (any, bool) { return Scoped{f.host(name)}, true }

func (f *fleet) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for name := range f.hosts.All() {
			if !yield(name, Scoped{f.host(name)}) {
				return
			}
		}
	}
}

// costly returns a template that is worth keeping.
func costly(src string) *Template { return tmpl("{% for _ in range(20) %}{% endfor %}" + src) }

func TestAKeptVariableIsWhatRenderingWouldGive(t *testing.T) {
	definitions := []any{
		"table", costly("{{ dict(range(40) | zip(range(a, a + 40))) }}"),
		"rows", costly("{{ table | dict2items }}"),
		"pairs", costly("{{ range(40) | zip(range(b, 99)) | list }}"),
		"branch", costly("{{ [a] if b % 2 else [late | default(0)] }}"),
		"site", value.NewDict("n", tmpl("{{ a }}"), "l", tmpl("{{ [b] }}"), "bad", tmpl("{{ nope }}"), "tick", tmpl("{{ 0 | tick }}")),
		"lazy", costly("{{ {'site': site, 'n': site.n, 'l': site.l} }}"),
		"longer", costly("{{ rows + [{'key': b}] }}"),
		"edited", costly("{% set _ = rows[0].update(value=b) %}{% set _ = table.pop(3) %}{{ [rows, table] }}"),
		"theirs", costly("{{ ['h0', 'h1'] | map('extract', hostvars, 'branch') | list }}"),
		"peers", costly("{{ ['h0', 'h1'] | map('extract', hostvars) | selectattr('a', 'gt', 0) | list }}"),
		"sites", costly("{{ [hostvars.h1.site, hostvars.h0.lazy] }}"),
		"names", costly("{{ hostvars.h1.keys() | list }}"),
		"ticked", costly("{{ [a, 0 | tick] }}"),
		"above", costly("{{ ticked + [site.tick] }}"),
		"looked", costly("{{ lookup('vars', 'a') }}"),
		"warned", costly("{{ 'maybe' | bool }}"),
		"safe", costly("{{ '<' | safe }}"),
		"holes", costly("{{ [{'a': a}, nope] }}"),
		"filled", costly("{{ holes | select('defined') | list }}"),
		"parsed", costly("{{ rows | to_json | from_json }}"),
		"word", tmpl("{{ 'w' ~ lookup('vars', 'a') ~ (0 | tick) // 50 }}"),
		"path", tmpl("{{ word }}/{{ b }}"),
		"paths", costly("{{ [path, word, shaky if b else 0, word] }}"),
		"shaky", tmpl("{{ 's' ~ 1 // ((0 | tick) % 5) * 0 }}"),
		"tag", tmpl("{{ '<' | safe if (0 | tick) % 3 == 0 else '<' }}"),
		"tagged", costly("{{ [tag | e] }}"),
		"afar", costly("{{ [hostvars.h1.paths, paths] }}"),
		"circle", costly("{{ circle if a == 2 else a }}"),
	}
	reads := []string{
		"table[3]", "table", "rows[0]", "rows", "pairs[1] | type_debug", "pairs", "branch", "lazy.site.n", "lazy.site.l", "lazy.site.tick", "lazy",
		"longer[-1]", "longer", "edited", "theirs", "peers | map(attribute='b') | list", "peers | map(attribute='branch') | list",
		"sites[0].l", "sites[1].site.n", "names", "ticked", "above", "looked", "warned", "safe + '<'", "filled", "parsed[0]", "circle",
		"hostvars.h1.table[1]", "hostvars.h0.theirs", "hostvars.h1.sites[0].n", "hostvars.h0.peers | map(attribute='lazy.site.n') | list",
		"word", "path", "paths", "paths[0]", "shaky", "tagged", "afar", "hostvars.h0.paths",
		"rows[0].update(value='x')", "table.pop(3)", "rows.append(1)", "lazy.l.append(1)", "holes[0].update(a='x')", "parsed[0].clear()",
	}
	r := rand.New(rand.NewPCG(1, 2))
	all := &fleet{value.NewDict(), map[string]uint64{}}
	for i := range 2 {
		all.hosts.Set(fmt.Sprint("h", i), value.NewDict(append([]any{"a", i, "b", 0, "hostvars", all}, definitions...)...))
	}
	// Each way of rendering has its own count of ticks and warnings, which must stay level.
	var effects [2]int
	var contexts [2]Context
	for i := range contexts {
		tick := func([]any, *value.Dict) (any, error) {
			effects[i]++
			return effects[i], nil
		}
		contexts[i] = Context{Env: &Env{Lookup: lookupVars, Filters: map[string]Func{"tick": tick}}, Warn: func(string) { effects[i]++ }}
	}
	contexts[1].Cache = new(sync.Map)
	for range 5000 {
		host := fmt.Sprint("h", r.IntN(2))
		if r.IntN(12) == 0 {
			name := []string{"a", "b", "late"}[r.IntN(3)]
			all.host(host).Set(name, r.IntN(3))
			all.versions[name]++
		}
		read := tmpl(fmt.Sprintf("{{ [%s, %s] }}", reads[r.IntN(len(reads))], reads[r.IntN(len(reads))]))
		var results [2]string
		for i, c := range contexts {
			c.Vars, c.Host = all.host(host).dictVars, host
			_, results[i] = outcome(c, read)
		}
		require.Equal(t, results[0], results[1], read.src)
		require.Equal(t, effects[0], effects[1], read.src)
	}
	assert.Greater(t, len(sharedIn(contexts[1].Cache).kept.latest.all), 8)
}

// counted counts how often its text is asked for. Being a Secret, it is not impure.
type counted struct{ reads *int }

func (counted) Source() string { return "" }

func (c counted) Reveal() (string, error) {
	*c.reads++
	return "", nil
}

func TestADerivedVariableIsRenderedOnceForEachHostAndChange(t *testing.T) {
	var renders int
	derived := costly("{{ [count, n] }}")
	cache, env := new(sync.Map), &Env{}
	read := func(host string, n, item int) {
		c := Context{Env: env, Cache: cache, Host: host, Vars: vars("derived", derived, "count", counted{&renders}, "n", n, "item", item)}
		require.Equal(t, fmt.Sprint(n+item), show(t, c, "{{ derived[1] + item }}"))
	}
	read("h0", 0, 0) // The first render finds that it is costly.
	renders = 0
	for item := range 50 {
		read(fmt.Sprint("h", item), 0, item)
	}
	assert.Equal(t, 1, renders, "hosts that agree share it")
	for item := range 60 {
		read(fmt.Sprint("h", item%3), 1+item%3, item)
	}
	assert.Equal(t, 4, renders, "hosts that differ each keep theirs")
	read("h0", 9, 0)
	assert.Equal(t, 5, renders)
}

func TestACostlyVariableIsKeptThoughItsCheapPartsAreReadFirst(t *testing.T) {
	var renders int
	c := Context{Env: &Env{}, Cache: new(sync.Map)}
	c.Vars = vars("a", tmpl("{{ 1 }}"), "b", tmpl("{{ a }}"), "v", costly("{{ [count, b, a] }}"), "count", counted{&renders})
	for range 50 {
		assert.Equal(t, "[1, 1, ['', 1, 1]]", show(t, c, "{{ [a, b, v] }}"))
	}
	assert.LessOrEqual(t, renders, 4)
}

func TestWhatIsImpureIsNotKept(t *testing.T) {
	for _, src := range []string{"now()", "9 | random", "[1] | shuffle", "'a' | password_hash('md5')", "'a' is exists", "query('vars', 'count')"} {
		var renders int
		c := Context{Env: &Env{Lookup: lookupVars}, Cache: new(sync.Map)}
		c.Vars = vars("inner", costly("{{ "+src+" }}"), "outer", costly("{{ [count, inner] }}"), "count", counted{&renders})
		show(t, c, "{{ [inner, outer] }}") // The first render finds that they are costly.
		renders = 0
		show(t, c, "{{ [inner, outer] }}")
		first := renders
		show(t, c, "{{ outer }}")
		assert.Equal(t, 2*first, renders, src)
	}
}

func TestWorkOnAnUnchangedAnswerIsKept(t *testing.T) {
	var renders, lookups int
	lookup := func(*Call, string, []any, *value.Dict) ([]any, error) {
		lookups++
		if lookups == 30 {
			return nil, errors.New("no answer")
		}
		return []any{fmt.Sprint("home", lookups/20)}, nil
	}
	c := Context{Env: &Env{Lookup: lookup}, Cache: new(sync.Map)}
	c.Vars = vars("base", tmpl("{{ lookup('env', 'HOME') }}"), "v", costly("{{ [count, base] }}"), "count", counted{&renders})
	for i := 1; i < 60; i++ {
		_, got := outcome(c, tmpl("{{ v[1] }}"))
		require.Contains(t, got, choose(i == 30, "no answer", fmt.Sprint("home", i/20)))
		require.Equal(t, i, lookups)
	}
	assert.LessOrEqual(t, renders, 6)
}

// latePlugin has a filter "upper" once it is there.
type latePlugin struct {
	ForeignPlugins
	there bool
}

func (p *latePlugin) Function(context.Context, string, string, bool) (ForeignFunc, error) {
	return choose[ForeignFunc](p.there, func(*Call, []any, *value.Dict) (any, error) { return nil, errors.New("replaced") }, nil), nil
}

func TestAKeptVariableGivesWayToAPluginThatReplacesItsFilter(t *testing.T) {
	plugin := &latePlugin{}
	c := Context{Env: &Env{Foreign: plugin}, Cache: new(sync.Map), Vars: vars("v", costly("{{ 'a' | upper }}"))}
	assert.Equal(t, "'A'", show(t, c, "{{ v }}"))
	plugin.there = true
	_, err := c.Resolve(tmpl("{{ v }}"))
	assert.ErrorContains(t, err, "replaced")
}

func TestWhatIsKeptIsBounded(t *testing.T) {
	var results keptResults
	template := tmpl("")
	for host := range 500 {
		results.add(template, &kept{host: fmt.Sprint(host), bytes: 1 << 20})
	}
	assert.Len(t, results.latest.all, 1)
	assert.Len(t, results.byHost.all, 63)
}

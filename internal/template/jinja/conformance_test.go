package jinja

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

const expressions = "../../../testdata/conformance/expressions"

// dictVars are variables for tests.
type dictVars struct{ *value.Dict }

func (d dictVars) Var(name string) (any, bool) { return d.Get(name) }
func (d dictVars) Names() []string             { return mapSlice(d.Keys(), str) }

func vars(pairs ...any) dictVars { return dictVars{value.NewDict(pairs...)} }

func tmpl(src string) *Template { return NewTemplate(src, Pos{}) }

// A recording is a template and what ansible-core 2.20.3 made of it.
type recording struct {
	Source, Mode, Repr string
	Error              bool
}

func recordings(t testing.TB) (all []recording) {
	files, err := filepath.Glob("testdata/*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range append(files, expressions+"/cases.jsonl") {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		for line := range bytes.Lines(data) {
			var r recording
			require.NoError(t, json.Unmarshal(line, &r))
			all = append(all, r)
		}
	}
	return all
}

// recordedContext has the variables that the recordings were made with.
func recordedContext(t testing.TB) Context {
	data, err := os.ReadFile(expressions + "/vars.json")
	require.NoError(t, err)
	decoded, err := pytext.FromJSON(data)
	require.NoError(t, err)
	v := vars(
		"t_tuple", tmpl("{{ (1, 2) }}"), "t_ghosts", tmpl("{{ [1, ghost] }}"), "t_pkgs", tmpl("{{ pkgs }}"),
		"t_bad", []any{"fine", tmpl("{{ 1 / 0 }}")}, "t_omit", tmpl("{{ omit }}"), "t_holes", []any{1, tmpl("{{ omit }}")},
		"t_fail", tmpl("{{ 1 / 0 }}"), "t_alias", tmpl("{{ t_fail }}"), "t_loop", tmpl("{{ t_loop }}"),
		"t_syntax", tmpl("{{ 1 + }}"), "t_nofilter", tmpl("{{ 1 | nosuch }}"),
		"t_part", value.NewDict("a", 1, "b", tmpl("{{ ghost }}"), "c", tmpl("{{ omit }}")),
	)
	v.Update(decoded.(*value.Dict))
	return Context{Vars: v, Env: &Env{Lookup: lookupVars}}
}

// lookupVars stands in for every lookup with a simple lookup('vars').
func lookupVars(c *Call, _ string, terms []any, options *value.Dict) (results []any, err error) {
	for _, name := range terms {
		raw, ok := c.Vars.Var(Str(name))
		if !ok {
			if raw, ok = options.Get("default"); !ok {
				return nil, &UndefinedError{Msg: Repr(name) + " is undefined"}
			}
		}
		v, err := c.Resolve(raw)
		if err != nil {
			return nil, err
		}
		results = append(results, v)
	}
	return results, nil
}

func (r recording) render(c Context) (any, error) {
	o := FileOptions{Load: func(name string) (string, string, error) {
		data, err := os.ReadFile(filepath.Join(expressions, "templates", name))
		return string(data), name, err
	}}
	switch r.Mode {
	case "":
		return c.Resolve(tmpl(r.Source))
	case "when":
		return c.Condition(NewExpr(r.Source, Pos{}))
	case "lstrip":
		o.LstripBlocks = true
	case "notrim":
		o.NoTrimBlocks = true
	case "delims":
		o.BlockStart, o.BlockEnd, o.VariableStart, o.VariableEnd = "[%", "%]", "[[", "]]"
	}
	return c.Resolve(NewFile(r.Source, Pos{}, o))
}

func TestAgreesWithAnsible(t *testing.T) {
	c := recordedContext(t)
	before := Repr(c.Vars.(dictVars).Dict)
	for _, r := range recordings(t) {
		got, err := r.render(c)
		switch {
		case r.Error && err == nil:
			t.Errorf("%s\n got %s\nwant an error", r.Source, Repr(got))
		case r.Error:
			assert.NotErrorIs(t, err, errInternal, r.Source)
		case err != nil:
			t.Errorf("%s\n got %v\nwant %s", r.Source, err, r.Repr)
		case Repr(got) != r.Repr:
			t.Errorf("%s\n got %s\nwant %s", r.Source, Repr(got), r.Repr)
		}
	}
	assert.Equal(t, before, Repr(c.Vars.(dictVars).Dict), "no template may change a variable")
}

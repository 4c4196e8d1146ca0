package lookup

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

func in(dir string) Request {
	return Request{Files: files.Search{Dirs: []string{files.Tree{}.Abs(dir)}}}
}

func (r Request) run(name string, options *value.Dict, terms ...any) ([]any, error) {
	f, _ := Find(name)
	r.Terms, r.Options = terms, options
	return f(&r)
}

// testdata/answers.txt holds what ansible-core 2.20.3 gave for each expression.
func TestAgreesWithAnsible(t *testing.T) {
	data, err := os.ReadFile("testdata/answers.txt")
	require.NoError(t, err)
	c := jinja.Context{Vars: arguments{"who": "world"}, Env: &jinja.Env{
		Filters: map[string]jinja.Func{
			"basenames": func(args []any, _ *value.Dict) (any, error) {
				names := slices.Clone(args[0].([]any))
				for i, name := range names {
					names[i] = filepath.Base(name.(string))
				}
				return names, nil
			},
		},
		Lookup: func(call *jinja.Call, name string, terms []any, options *value.Dict) ([]any, error) {
			r := in("testdata")
			r.Call = call
			return r.run("ansible.builtin."+name, options, terms...)
		},
	}}
	for line := range strings.Lines(string(data)) {
		expr, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		got, err := c.Resolve(jinja.NewExpr(strings.Replace(expr, "map('basename') | list", "basenames", 1), jinja.Pos{}))
		if want == "error" {
			assert.Error(t, err, expr)
		} else if assert.NoError(t, err, expr) {
			assert.JSONEq(t, want, jinja.ToJSON(got, 0, false), expr)
		}
	}
}

func TestRefusals(t *testing.T) {
	r := in("testdata")
	_, err := r.run("url", value.NewDict("use_netrc", true), "")
	require.ErrorContains(t, err, "unsupported option 'use_netrc'")
	lenient := jinja.Context{Env: &jinja.Env{Lookup: func(_ *jinja.Call, name string, terms []any, options *value.Dict) ([]any, error) {
		return r.run(name, options, terms...)
	}}}
	_, err = lenient.Resolve(jinja.NewExpr("lookup('csvfile', 'a strip=true', errors='ignore')", jinja.Pos{}))
	require.ErrorContains(t, err, "unsupported option 'strip'")
	_, err = r.run("url", value.NewDict("use_netrc", false))
	require.NoError(t, err, "an option that is turned off asks for nothing")
	_, err = r.run("sequence", nil, "end=9999999999")
	require.ErrorIs(t, err, errTooMany)
	_, ok := Find("community.general.file")
	require.False(t, ok)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.Call = &jinja.Call{Context: jinja.Context{Ctx: ctx}}
	_, err = r.run("pipe", nil, "sleep 60")
	require.ErrorIs(t, err, context.Canceled)
}

func TestFirstFoundPrefersTheActionsFolder(t *testing.T) {
	r := in("testdata")
	r.Kind = "templates"
	got, err := r.run("first_found", nil, "a.txt", "t.j2")
	require.NoError(t, err)
	require.Equal(t, []any{r.Files.Dirs[0] + "/templates/t.j2"}, got)
}

func TestInventoryHostnames(t *testing.T) {
	g := hosts.New()
	g.Join("a", "web")
	g.Join("b", "db")
	r := Request{Match: func(pattern string) ([]string, error) {
		names, _, err := g.Match(pattern)
		return names, err
	}}
	got, err := r.run("inventory_hostnames", nil, "web:db", "!a")
	require.NoError(t, err)
	require.Equal(t, []any{"b"}, got)
}

func TestHostsShareOnePassword(t *testing.T) {
	dir := t.TempDir()
	got := make([][]any, 16)
	var wg sync.WaitGroup
	for i := range got {
		wg.Go(func() { got[i], _ = in(dir).run("password", nil, "new/pw length=12 chars=digits") })
	}
	wg.Wait()
	data, err := os.ReadFile(dir + "/new/pw")
	require.NoError(t, err)
	require.Regexp(t, `^\d{12}\n$`, string(data))
	require.Equal(t, slices.Repeat([][]any{{string(data[:12])}}, len(got)), got)
	info, err := os.Stat(dir + "/new/pw")
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestURL(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+password != "ufake" {
			w.Header().Set("WWW-Authenticate", `Basic realm="r"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, "a\n%s\n", r.Header.Get("X"))
	}))
	defer server.Close()
	o := value.NewDict("use_proxy", false)
	_, err := Request{}.run("url", o, server.URL)
	require.ErrorContains(t, err, "certificate")
	o.Set("validate_certs", false)
	_, err = Request{}.run("url", o, server.URL)
	require.ErrorContains(t, err, "401")
	o.Update(value.NewDict("username", "u", "password", "fake", "headers", value.NewDict("X", "b")))
	got, err := Request{}.run("url", o, server.URL)
	require.NoError(t, err)
	require.Equal(t, []any{"a", "b"}, got)
}

func TestStoredPasswordGainsASaltOnce(t *testing.T) {
	for scheme, prefix := range map[string]string{"sha512_crypt": "$6$", "bcrypt": "$2b$"} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(dir+"/pw", []byte("kept\n"), 0o600))
		first, err := in(dir).run("password", nil, "pw encrypt="+scheme)
		require.NoError(t, err)
		require.Contains(t, first[0], prefix)
		second, err := in(dir).run("password", nil, "pw encrypt="+scheme, "pw")
		require.NoError(t, err)
		require.Equal(t, []any{first[0], "kept"}, second)
	}
}

func TestUnknownOptionIsPassedOverWithAWarning(t *testing.T) {
	var warnings []string
	c := jinja.Context{Warn: func(msg string) { warnings = append(warnings, msg) }}
	c.Env = &jinja.Env{Lookup: func(call *jinja.Call, name string, terms []any, options *value.Dict) ([]any, error) {
		find, _ := Find(name)
		return find(&Request{Call: call, Terms: terms, Options: options})
	}}
	got, err := c.Resolve(jinja.NewExpr("lookup('ansible.builtin.list', 'a', note='secret')", jinja.Pos{}))
	require.NoError(t, err)
	assert.Equal(t, "a", got)
	assert.Equal(t, []string{"The lookup plugin 'list' has no option 'note', and passes it over."}, warnings)
}

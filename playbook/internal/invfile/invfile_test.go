package invfile

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/value"
)

func mount(pairs ...string) Options {
	tree := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		tree[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	return Options{Tree: files.Tree{Mount: tree}}
}

func plain(v any) any {
	switch v := v.(type) {
	case *value.Dict:
		m := map[string]any{}
		for key, item := range v.All() {
			m[key.(string)] = plain(item)
		}
		return m
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = plain(item)
		}
		return list
	}
	return v
}

// describe gives each group's members and each host's merged variables.
func describe(g *hosts.Graph) map[string]map[string]any {
	groups, hostVars := map[string]any{}, map[string]any{}
	for _, group := range g.Groups() {
		groups[group.Name] = g.Members(group.Name).Items()
	}
	for _, h := range g.Hosts() {
		vars := &value.Dict{}
		for _, group := range g.GroupsOf(h.Name) {
			vars.Update(group.Vars)
		}
		vars.Update(h.Vars)
		vars.Delete("inventory_file")
		vars.Delete("inventory_dir")
		hostVars[h.Name] = plain(vars)
	}
	return map[string]map[string]any{"groups": groups, "hostvars": hostVars}
}

// Each .want file holds what ansible-core 2.20.3 made of the inventory beside it.
func TestAgreesWithAnsible(t *testing.T) {
	wants, _ := filepath.Glob("testdata/*.want")
	require.NotEmpty(t, wants)
	for _, name := range wants {
		t.Run(filepath.Base(name), func(t *testing.T) {
			want, err := os.ReadFile(name)
			require.NoError(t, err)
			data, err := os.ReadFile(strings.TrimSuffix(name, ".want"))
			require.NoError(t, err)
			// A copy, because a module's archive keeps no execute bits.
			source := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(name), ".want"))
			require.NoError(t, os.WriteFile(source, data, 0o700))
			g := hosts.New()
			_, err = Load(g, source, Options{})
			require.NoError(t, err)
			got, err := json.Marshal(describe(g))
			require.NoError(t, err)
			require.JSONEq(t, string(want), string(got))
		})
	}
}

func TestFolder(t *testing.T) {
	o := mount("i/1", "a t='{{ x }}'", "i/2/b.json", `{"g": {"hosts": {"a": null, "b": null}}}`,
		"i/3.bak", "no", "i/.4", "no", "i/group_vars/g", "no: 1")
	o.YAML = &yaml.Loader{Template: func(src string, pos yaml.Pos) any { return src + pos.String() }}
	g := hosts.New()
	dir, err := Load(g, "/drover-fs/i", o)
	require.NoError(t, err)
	require.Equal(t, "/drover-fs/i", dir)
	require.Equal(t, []string{"a", "b"}, g.Members("all").Strings())
	require.Equal(t, value.NewDict("inventory_file", dir+"/1", "inventory_dir", dir, "t", "{{ x }}/drover-fs/i/1:1"), g.Host("a").Vars)
}

func TestHostList(t *testing.T) {
	g := hosts.New()
	dir, err := Load(g, "a:22, [::1]:23,fe80::2,", Options{})
	require.NoError(t, err)
	require.Empty(t, dir)
	require.Equal(t, []string{"a", "::1", "fe80::2"}, g.Members("ungrouped").Strings())
	port, _ := g.Host("::1").Vars.Get("ansible_port")
	require.Equal(t, 23, port)
	_, err = Load(g, "/drover-fs/absent", mount())
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestErrors(t *testing.T) {
	for _, c := range [][3]string{
		{"h", "[a]\nx y", "h:2: expected key=value"},
		{"h", "[a:var]", "h:1: section [a:var] has an unknown type"},
		{"h", "[a b]", "h:1: invalid section"},
		{"h", "\n[a:vars]\nx=1", "h:2: section [a:vars] refers to the undefined group 'a'"},
		{"h", "[a:children]\nb", "undefined group 'b'"},
		{"h", "[a:children]\nb\n[b:children]\na", "cycle"},
		{"h", "x[0:99999999999]", "more than 1000000 hosts"},
		{"h", "x[01:100]", "equal length"},
		{"h", "x a='b", "No closing quotation"},
		{"h", "all:\n  hosts: [", "YAML parsing failed"},
		{"h", "#!/bin/sh\necho {}", "not an executable file"},
		{"h.yml", "all:\n  hosts: [a]", "h.yml:2:10: a group's hosts must be a mapping"},
		{"h.yml", "plugin: aws_ec2", "needs the inventory plugin aws_ec2"},
		{"h.yml", "a:\n  vars: {ansible_group_priority: x}", "must be an integer"},
		{"h.json", `{"a":`, "YAML parsing failed"},
	} {
		_, err := Load(hosts.New(), "/drover-fs/"+c[0], mount(c[0], c[1]))
		assert.ErrorContains(t, err, c[2], c[1])
	}
}

func TestReadVars(t *testing.T) {
	o := mount("v/g/a.yml", "x: 1\ny: 1", "v/g/sub/b", "x: 2", "v/g/c.txt", "x: 3", "v/g/empty.yml", "",
		"v/g.yml", "x: 4", "v/bad.yml", "x=1", "out.yml", "x: 5")
	for name, want := range map[string]*value.Dict{"g": value.NewDict("x", 2, "y", 1), "absent": nil, "../out": nil} {
		got, err := ReadVars(o, "/drover-fs/v", name)
		require.NoError(t, err)
		require.Equal(t, want, got, name)
	}
	got, err := ReadRoleVars(o, "/drover-fs/v", "g")
	require.NoError(t, err)
	require.Equal(t, value.NewDict("x", 4), got)
	_, err = ReadVars(o, "/drover-fs/v", "bad")
	require.ErrorContains(t, err, "bad.yml:1:1: variables must be a mapping")
}

func FuzzINI(f *testing.F) {
	for _, seed := range []string{"[a]\nh[1:3]:22 x=\"[1]\"\n[a:vars]\ny={'a':1} # c", "[p:children]\nc\n[c]", "''", "[:]x", "h[a:Z:0]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		g := hosts.New()
		if _, err := Load(g, "/drover-fs/h.ini", mount("h.ini", string(data))); err != nil {
			require.ErrorContains(t, err, "h.ini")
		}
		require.Len(t, g.Members("all").Strings(), len(g.Hosts()))
	})
}

func BenchmarkLargeINI(b *testing.B) {
	text := []byte("[g]\n")
	for i := range 100_000 {
		text = fmt.Appendf(text, "h%d ansible_host=10.0.0.1 n=%[1]d\n", i)
	}
	o := mount("hosts", string(text))
	for b.Loop() {
		_, err := Load(hosts.New(), "/drover-fs/hosts", o)
		require.NoError(b, err)
	}
}

package catalog

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func plant(t *testing.T, files map[string]string) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for name, text := range files {
		name = filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(os.Expand(text, func(string) string { return root })), 0o755))
	}
	return root
}

// withCore adds the least that counts as ansible-core, in the folder site.
func withCore(site string, files map[string]string) map[string]string {
	files[site+"/ansible/release.py"] = "__version__ = '2.18.1'\n"
	files[site+"/ansible/module_utils/basic.py"] = ""
	return files
}

func TestFindCore(t *testing.T) {
	for site, program := range map[string]string{
		"lib/python3.12/site-packages":         "#!/bin/sh\n'''exec' python",
		"lib64/python3.9/site-packages":        "",
		"lib/python3/dist-packages":            "#! /absent/python3 -sP",
		"libexec/lib/python3.13/site-packages": "",
		"venv/lib/python3.12/site-packages":    "#!$ROOT/venv/bin/python",
		"lib":                                  "",
	} {
		root := plant(t, withCore(site, map[string]string{"bin/ansible-playbook": program, "venv/bin/python": "", "shims/ansible": "#!/bin/sh"}))
		link := filepath.Join(t.TempDir(), "ansible")
		require.NoError(t, os.Symlink(root+"/bin/ansible-playbook", link))
		t.Setenv("PATH", plant(t, map[string]string{"shims/ansible": "#!/bin/sh"})+"/shims:"+filepath.Dir(link))
		for _, named := range []string{"", root, root + "/bin", link, root + "/" + site, root + "/" + site + "/ansible"} {
			core, err := findCore(named)
			require.NoError(t, err, "%s as %s", site, named)
			assert.Equal(t, []any{root + "/" + site + "/ansible", 18}, []any{core.Dir, core.Minor()})
		}
	}
	t.Setenv("PATH", "")
	_, err := findCore("")
	assert.ErrorContains(t, err, "pipx install ansible-core")
}

func TestScanImports(t *testing.T) {
	for source, want := range map[string][]imported{
		"import a.b as c, d":                              {{module: "a.b"}, {module: "d"}},
		"from a import (b as c,  # it's (\r\n d,\n)\n":    {{"a", []string{"b", "d"}}},
		"from . import a; from ..b.c import *":            {{".", []string{"a"}}, {"..b.c", nil}},
		"from a \\\r\n import b, \\\n c":                  {{"a", []string{"b", "c"}}},
		"try: import a\nexcept E:\n\timport b":            {{module: "a"}, {module: "b"}},
		"'''\nimport a \\''' \n'''\n# import b\nimport c": {{module: "c"}},
		"x = f\"{y[\"'\"]} (\"\nimport a":                 {{module: "a"}},
		"raise E(\n x) from e\nyield from a\nimported":    nil,
		"\xef\xbb\xbfimport a\\":                          {{module: "a"}},
	} {
		assert.Equal(t, want, scanImports([]byte(source)), "%q", source)
	}
}

func sample(t *testing.T) (*Library, Search) {
	const tools = "site/ansible_collections/my/tools/"
	root := plant(t, withCore("site", map[string]string{
		"site/ansible/modules/ping.py":              "import json\nfrom ansible.module_utils.pkg.moves.url import parse\nfrom ansible.module_utils.moved import x",
		"site/ansible/module_utils/pkg/__init__.py": "from . import inner",
		"site/ansible/module_utils/pkg/inner.py":    "from ..pkg import inner",
		"site/ansible/module_utils/unused.py":       "",
		"site/ansible/config/ansible_builtin_runtime.yml": `
plugin_routing:
  modules: {old: {redirect: my.tools.older}}
  module_utils: {moved: {redirect: my.tools.helper}}
action_groups: {tools: [{metadata: {extend_group: [my.tools.all, not.installed.all]}}]}`,
		tools + "meta/runtime.yml": `
plugin_routing:
  modules:
    older: {redirect: my.tools.tool, deprecation: {warning_text: Use tool.}}
    gone: {tombstone: {warning_text: It was no use.}}
    here: {redirect: my.tools.there}
    there: {redirect: my.tools.here}
  action: {routed: {redirect: my.tools.plugin}}
action_groups: {all: [tool, {metadata: {extend_group: all}}]}`,
		tools + "plugins/modules/tool.py":        "from ..module_utils import helper",
		tools + "plugins/module_utils/helper.py": "",
		tools + "plugins/action/plugin.py":       "",
		"library/ancient.py":                     "#!/usr/bin/python\n#<<INCLUDE_ANSIBLE_MODULE_COMMON>>",
		"library/ancient.yml":                    "",
	}))
	return &Library{Ansible: root + "/site"}, Search{Modules: []string{root + "/library"}}
}

func TestFind(t *testing.T) {
	l, s := sample(t)
	m, err := l.Find("old", s)
	require.NoError(t, err)
	assert.Equal(t, []string{"ansible.legacy.old", "ansible.builtin.old", "my.tools.older", "my.tools.tool"}, m.Names)
	assert.Equal(t, []string{"Deprecated: my.tools.older is deprecated. Use tool."}, m.Warnings)
	assert.Equal(t, "ansible_collections.my.tools.plugins.modules.tool", m.Bundle.Main)

	m, err = l.Find("ancient", s)
	require.NoError(t, err)
	assert.Equal(t, Python, m.Style)

	for name, want := range map[string]string{
		"my.tools.gone":           "my.tools.gone has been removed. It was no use.",
		"my.tools.here":           "my.tools.here -> my.tools.there -> my.tools.here",
		"my.tools.absent":         "has no module absent",
		"ansible.builtin.ancient": "nor in ansible-core 2.18.1",
		"my..tools":               "is not the name of a module",
	} {
		_, err := l.Find(name, s)
		assert.ErrorContains(t, err, want)
	}
	for _, name := range []string{"my.tools.plugin", "my.tools.routed"} {
		m, err := l.Find(name, s)
		require.NoError(t, err)
		assert.Equal(t, "my.tools.plugin", m.Action)
	}
	s.ModulesOnly = true
	_, err = l.Find("my.tools.plugin", s)
	assert.ErrorContains(t, err, "has no module plugin")
}

func TestAModuleInstalledLaterIsFound(t *testing.T) {
	l, s := sample(t)
	_, err := l.Find("late", s)
	require.Error(t, err)
	require.NoError(t, os.WriteFile(s.Modules[0]+"/late", []byte("\x7fELF"), 0o644))
	m, err := l.Find("late", s)
	require.NoError(t, err)
	assert.True(t, m.Binary)
}

func TestBundleHoldsJustWhatIsImported(t *testing.T) {
	l, s := sample(t)
	m, err := l.Find("ping", s)
	require.NoError(t, err)
	const tools = "ansible_collections.my.tools"
	assert.Equal(t, []string{
		"ansible", "ansible.module_utils", "ansible.module_utils.basic", "ansible.module_utils.moved", "ansible.module_utils.pkg",
		"ansible.module_utils.pkg.inner", "ansible.modules", "ansible.modules.ping", "ansible_collections", "ansible_collections.my",
		tools, tools + ".plugins", tools + ".plugins.module_utils", tools + ".plugins.module_utils.helper",
	}, slices.Sorted(maps.Keys(m.Bundle.Files)))
	assert.Equal(t, []string{"ansible.module_utils.basic", "json", "sys"}, m.Bundle.Warm)
}

func TestGroup(t *testing.T) {
	l, s := sample(t)
	members, err := l.Group("tools", s)
	require.NoError(t, err)
	assert.Equal(t, map[string]bool{"my.tools.tool": true}, members)
	_, err = l.Group("my.tools.typo", s)
	assert.ErrorContains(t, err, "my.tools has no such action group")
}

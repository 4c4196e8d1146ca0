package playbook_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/playbook"
)

func TestCollectionInstalledWithAnsible(t *testing.T) {
	site := t.TempDir()
	require.NoError(t, os.CopyFS(site, tree(
		"ansible/release.py", "__version__ = '2.20.3'",
		"ansible/module_utils/basic.py", "",
		"ansible_collections/acme/web/playbooks/deploy.yml", "- {hosts: all, gather_facts: false, roles: [acme.web.base]}",
		"ansible_collections/acme/web/roles/base/tasks/main.yml", "- debug: msg=found",
	)))
	rec, err := runOnFake(t, &playbook.Loader{
		Config: playbook.Config{AnsibleCore: filepath.Join(site, "ansible")},
		FS:     tree("site.yml", "- import_playbook: acme.web.deploy"),
	})
	require.NoError(t, err)
	assert.Equal(t, "found", rec.Result("h1", "acme.web.base : debug").Msg)
}

func TestIncludedRoleIsTitledWithoutItsParent(t *testing.T) {
	rec, err := runOnFake(t, &playbook.Loader{FS: tree(
		"site.yml", playOf("import_role: name=a"),
		"roles/a/tasks/main.yml", "- include_role: name=b",
		"roles/b/tasks/main.yml", "- debug:",
	)})
	require.NoError(t, err)
	assert.NotNil(t, rec.Result("h1", "include_role : b"))
}

func TestKeywordsAroundAnImportBeatThoseOfADependencyEntry(t *testing.T) {
	for play, want := range map[string]string{
		"tasks: [{import_role: name=top, remote_user: outer, module_defaults: {debug: {msg: outer}}}]": "outer outer",
		"tasks: [{include_role: {name: top, apply: {remote_user: outer}}}]":                            "outer entry",
		"tasks: [{block: [import_role: name=top], remote_user: outer}]":                                "outer entry",
		"remote_user: outer, tasks: [include_role: name=top]":                                          "outer entry",
		"remote_user: outer, roles: [{role: top, remote_user: outer}]":                                 "entry entry",
		"tasks: [import_role: name=top]":                                                               "entry entry",
	} {
		rec, err := runOnFake(t, &playbook.Loader{FS: tree(
			"site.yml", "- {hosts: all, gather_facts: false, "+play+"}",
			"roles/top/meta/main.yml", "dependencies: [{role: dep, remote_user: entry, module_defaults: {debug: {msg: entry}}}]",
			"roles/dep/tasks/main.yml", "- {name: user, debug: 'msg={{ ansible_user }}'}\n- {name: default, debug: }",
		)})
		require.NoError(t, err, play)
		assert.Equal(t, want, rec.Result("h1", "dep : user").Msg+" "+rec.Result("h1", "dep : default").Msg, play)
	}
}

func TestNoLogOnAnImportOrADependencyEntryHides(t *testing.T) {
	for _, c := range [][2]string{{"true", "false"}, {"false", "true"}} {
		rec, err := runOnFake(t, &playbook.Loader{FS: tree(
			"site.yml", playOf("{import_role: name=top, no_log: "+c[0]+"}"),
			"roles/top/meta/main.yml", "dependencies: [{role: dep, no_log: "+c[1]+"}]",
			"roles/dep/tasks/main.yml", "- debug: msg=hunter2",
		)})
		require.NoError(t, err)
		assert.NotContains(t, rec.Result("h1", "dep : debug").Msg, "hunter2", c)
	}
}

func TestConfiguredKeywordsStayBelowADependencyEntry(t *testing.T) {
	rec, err := runOnFake(t, &playbook.Loader{Config: playbook.Config{NoLog: true}, FS: tree(
		"site.yml", playOf("import_role: name=top"),
		"roles/top/meta/main.yml", "dependencies: [{role: dep, no_log: false}]",
		"roles/dep/tasks/main.yml", "- debug: msg=shown",
	)})
	require.NoError(t, err)
	assert.Equal(t, "shown", rec.Result("h1", "dep : debug").Msg)
}

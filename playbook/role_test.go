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

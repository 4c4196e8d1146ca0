package playbook_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

func configOf(t *testing.T, text string) playbook.Config {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ansible.cfg"), []byte(text), 0o600))
	settings, err := playbook.ReadConfig(dir, func(string) string { return "" })
	require.NoError(t, err)
	assert.Empty(t, settings.Warnings)
	return settings.Config
}

func TestIgnoredInventoryFilesAddNoHosts(t *testing.T) {
	l := playbook.Loader{
		FS:     tree("inv/a.ini", "live", "inv/b.retired", "gone", "inv/old-c", "gone", "inv/d.txt", "listed"),
		Config: configOf(t, "[defaults]\ninventory_ignore_extensions = ~, .retired\n[inventory]\nignore_patterns = ^old-\n"),
	}
	inv, err := l.Inventory(t.Context(), "inv")
	require.NoError(t, err)
	var names []string
	for _, h := range inv.Hosts {
		names = append(names, h.Name)
	}
	assert.Equal(t, []string{"live", "listed"}, names)
}

func TestFactsThatAreNotInjectedReplaceNoVariable(t *testing.T) {
	learn := action.Define(action.Info{Name: "learn"}, func(context.Context, *action.Request, struct{}) (result.Outcome, error) {
		return result.Outcome{Effects: []result.Effect{result.SetFacts{Facts: map[string]any{"packages": "fact", "ansible_local": "local"}}}}, nil
	})(struct{}{})
	l := &playbook.Loader{
		Config:  configOf(t, "[defaults]\ninject_facts_as_vars = False\n"),
		Actions: map[string]action.ActionPlugin{"learn": learn},
		FS: tree("group_vars/all.yml", "packages: mine", "site.yml", playOf("{learn: , loop: [1, 2], failed_when: packages != 'mine'}",
			`assert: {that: "[packages, hostvars.h1.packages, ansible_facts.packages, ansible_local] == ['mine', 'mine', 'fact', 'local']"}`)),
	}
	_, err := runOnFake(t, l)
	assert.NoError(t, err)
}

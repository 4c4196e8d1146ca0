package playbook_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/playbook"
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

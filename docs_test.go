package drover_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestREADMEProgramCompiles(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("README.md")
	require.NoError(t, err)
	program := regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(readme)
	require.NotNil(t, program)

	// The overlay shows the go command a package in this module, without writing there.
	dir := t.TempDir()
	source, overlayFile := filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json")
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {"readme/main.go": source}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(source, program[1], 0o600))
	require.NoError(t, os.WriteFile(overlayFile, overlay, 0o600))
	out, err := exec.Command("go", "build", "-buildvcs=false", "-overlay", overlayFile, "-o", os.DevNull, "./readme").CombinedOutput()
	assert.NoError(t, err, "%s", out)
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	require.NoError(t, err)
	for _, page := range append(pages, "README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*(?:/|\.md)[\w./-]*)[#)]`).FindAllSubmatch(text, -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1])))
			assert.NoError(t, err, "in %s", page)
		}
	}
}

func TestArchitectureNamesEveryInternalPackage(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	require.NoError(t, err)
	for name := range readImports(t) {
		if strings.Contains("/"+name, "/internal/") {
			assert.True(t, strings.Contains(string(page), "`"+filepath.Base(name)+"`"), "docs/architecture.md does not say what %s is for", name)
		}
	}
}

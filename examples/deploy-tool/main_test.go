package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDeployChangesOnlyWhatDiffers(t *testing.T) {
	root := t.TempDir()
	for _, step := range []struct {
		version string
		changes int
	}{{"1.0", 3}, {"1.0", 0}, {"1.1", 2}} {
		recap, err := deploy(t.Context(), io.Discard, root, step.version)
		if err != nil {
			t.Fatal(err)
		}
		if got := recap.Hosts["web2"].Changed; got != step.changes {
			t.Errorf("deploying %s made %d changes, want %d", step.version, got, step.changes)
		}
	}
	conf, err := os.ReadFile(filepath.Join(root, "web2", "app.conf"))
	if err != nil || !strings.HasPrefix(string(conf), "port = 8082\nversion = 1.1\nbuild = ") {
		t.Errorf("app.conf holds %q (%v)", conf, err)
	}
}

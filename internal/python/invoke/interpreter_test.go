package invoke

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The ranges are those of each release's INTERPRETER_PYTHON_FALLBACK and support matrix.
func TestPythonRange(t *testing.T) {
	for release, want := range map[int][2]int{
		14: {5, 11}, 15: {5, 11}, 16: {6, 12}, 17: {7, 12}, 18: {8, 13}, 19: {8, 13}, 20: {9, 14}, 21: {9, 14},
	} {
		oldest, newest := pythonRange(release)
		assert.Equal(t, want, [2]int{oldest, newest}, "2.%d", release)
	}
}

func TestInterpreterIsANameOrElseWords(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"py", "my py", "bob's"} {
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte("#!/bin/sh\nprintf '[%s]' \"${0##*/}\" \"$@\""), 0o755))
	}
	for setting, want := range map[string]string{
		home + "/py":                    "[py][arg]",
		home + "/my py":                 "[my py][arg]",
		home + "/bob's":                 "[bob's][arg]",
		"~/my py":                       "[my py][arg]",
		"~/py -I 'a b'":                 "[py][-I][a b][arg]",
		"'" + home + "/my py' -I":       "[my py][-I][arg]",
		"/usr/bin/env " + home + "/py ": "[py][arg]",
	} {
		argv := append(interpreter{command: commandOf(setting)}.launcher(), "arg")
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Env = []string{"HOME=" + home}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s: %s", setting, out)
		assert.Equal(t, want, string(out), setting)
	}
}

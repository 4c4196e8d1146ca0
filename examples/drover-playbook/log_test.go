package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withEnv runs the command with more environment variables, and returns all that it prints.
func withEnv(t *testing.T, playbook string, env []string, args ...string) (output string, code int) {
	t.Helper()
	cmd := prepare(t, playbook, args...)
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		require.NoError(t, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func TestLogPath(t *testing.T) {
	const play = `- hosts: all
  gather_facts: false
  vars: {ansible_become_password: masked-word}
  tasks:
    - {name: Hidden, command: echo hidden-word, no_log: true}
    - {name: Shown, debug: {msg: "shown-word {{ ansible_become_password }}"}}
`
	name := filepath.Join(t.TempDir(), "log")
	env := []string{"ANSIBLE_LOG_PATH=" + name, "ANSIBLE_CALLBACKS_ENABLED=timer"}
	output, code := withEnv(t, play, env, "-i", "a,", "-c", "local", "-vvv", "--live", "--output", "json")
	require.Zero(t, code, output)
	_, code = withEnv(t, "- hosts: all\n  taks: []\n", env, "-i", "a,")
	require.Equal(t, exitSyntax, code)

	data, err := os.ReadFile(name)
	require.NoError(t, err)
	log := string(data)
	for _, want := range []string{"| TASK [Hidden]", "shown-word", "| PLAY RECAP", "there is no timer", "| [ERROR]: "} {
		assert.Contains(t, log, want)
	}
	for _, unwanted := range []string{"hidden-word", "masked-word", "\x1b"} {
		assert.NotContains(t, log, unwanted)
	}
	for line := range strings.Lines(log) {
		assert.Regexp(t, `^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} p=\d+ \| `, line)
	}
	info, err := os.Stat(name)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestALogThatCannotBeWrittenIsAWarning(t *testing.T) {
	for _, name := range []string{t.TempDir(), "/dev/full"} {
		output, code := withEnv(t, site, []string{"ANSIBLE_LOG_PATH=" + name}, "-i", "a,", "-c", "local")
		assert.Zero(t, code, output)
		assert.Equal(t, 1, strings.Count(output, "[WARNING]: log_path"), output)
	}
}

func TestTheLogIsNotTheJournal(t *testing.T) {
	name := filepath.Join(t.TempDir(), "both")
	output, code := withEnv(t, site, []string{"ANSIBLE_LOG_PATH=" + name}, "-i", "a,", "-c", "local", "--journal", name)
	assert.Equal(t, exitError, code)
	assert.Contains(t, output, "which is the journal")
}

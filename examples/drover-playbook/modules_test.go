package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/conformance"
)

// withOwnModule runs the command on a playbook that has a module of its own.
func withOwnModule(t *testing.T, task string, env []string, args ...string) (output string, code int) {
	dir, command := t.TempDir(), conformance.Self(t)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "library"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "library/own"), []byte("#!/bin/sh\necho {}"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "site.yml"), []byte("- {hosts: localhost, gather_facts: false, tasks: ["+task+"]}"), 0o644))
	cmd := exec.Command(command.Argv[0], append(args, "site.yml")...)
	cmd.Dir, cmd.Env = dir, append(append(command.Env, "HOME="+dir, "PATH=/usr/bin:/bin"), env...)
	said, _ := cmd.CombinedOutput()
	return string(said), cmd.ProcessState.ExitCode()
}

func TestModuleFlags(t *testing.T) {
	nativeOnly := []string{"DROVER_MODULES=native"}
	for _, c := range []struct {
		task      string
		env, args []string
		code      int
		want      string
	}{
		{"own: ", nil, []string{"-vv"}, 0, "...via python"},
		{"own: ", nil, []string{"--output=slog"}, 0, "via=python"},
		{"own: ", nil, []string{"--output=json"}, 0, `"via":"python"`},
		{"own: ", nativeOnly, nil, exitFailed, "allows only native ones"},
		{"own: ", nativeOnly, []string{"--modules=auto"}, 0, "ok=1"},
		{"own: ", nil, []string{"--modules=perl"}, exitError, `must be auto, native or python, not "perl"`},
		{"debconf: ", nil, []string{"--ansible=/nowhere"}, exitFailed, "/nowhere is not its prefix"},
		{"debconf: ", []string{"DROVER_ANSIBLE=/elsewhere"}, nil, exitFailed, "/elsewhere is not its prefix"},
		{"own: ", nil, []string{"--list-needs"}, 0, "run as programs on the target:\n  action  own\n"},
		{"own: ", nil, []string{"--list-needs", "--output=json"}, 0, `[{"kind":"action","name":"own","support":"program"`},
		{"debug: 'msg={{ 1 | odd_one }}'", nil, []string{"--list-needs"}, exitError, "missing:\n  filter  odd_one\n"},
	} {
		output, code := withOwnModule(t, c.task, c.env, c.args...)
		assert.Contains(t, output, c.want)
		assert.Equal(t, c.code, code, output)
	}
}

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A project is a folder with a site.yml, in which the command is run several times.
type project struct {
	t     *testing.T
	dir   string
	model *exec.Cmd
	flags string // for every run
}

func newProject(t *testing.T, playbook string) project {
	model := prepare(t, playbook)
	return project{t, model.Dir, model, "-i a,b -c local --journal run.journal"}
}

func (p project) command(flags string) *exec.Cmd {
	cmd := exec.Command(p.model.Path, strings.Fields(p.flags+" "+flags+" site.yml")...)
	cmd.Dir = p.dir
	cmd.Env = p.model.Env
	return cmd
}

// run requires the command to end with code.
func (p project) run(code int, flags string) (stdout, stderr string) {
	p.t.Helper()
	cmd := p.command(flags)
	var out, errs strings.Builder
	cmd.Stdout = &out
	cmd.Stderr = &errs
	err := cmd.Run()
	require.Equal(p.t, code, cmd.ProcessState.ExitCode(), "%s: %v\n%s%s", flags, err, &out, &errs)
	return out.String(), errs.String()
}

// refused checks that a run gives the reason, runs nothing and leaves the journal alone.
func (p project) refused(flags, reason string) (stderr string) {
	p.t.Helper()
	before := p.read("run.journal")
	stdout, stderr := p.run(exitError, flags)
	assert.Empty(p.t, stdout)
	assert.Contains(p.t, stderr, reason)
	assert.NotContains(p.t, stderr, "run the same command")
	assert.Equal(p.t, before, p.read("run.journal"))
	return stderr
}

func (p project) write(name, content string) {
	require.NoError(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o600))
}

func (p project) read(name string) string {
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	require.NoError(p.t, err)
	return string(data)
}

func TestJournalFlagsThatMakeNoSense(t *testing.T) {
	for flags, want := range map[string]string{
		"--resume":                         "--resume needs --journal",
		"--journal j --resume-at x":        "--resume-at needs --resume",
		"--journal-key-file k":             "--journal-key-file needs --journal",
		"--journal=":                       "--journal needs the name",
		"--journal j --journal-key-file=":  "--journal-key-file needs the name",
		"--journal j --syntax-check":       "run nothing",
		"--journal j --list-hosts":         "run nothing",
		"--journal j --list-tags":          "run nothing",
		"--journal j --list-needs":         "run nothing",
		"--journal j --resume --list-task": "run nothing",
	} {
		assert.ErrorContains(t, new(command).parse(strings.Fields(flags+" site.yml")), want, flags)
	}
}

func TestJournalIsNeitherInventedNorOverwritten(t *testing.T) {
	p := newProject(t, site)
	_, stderr := p.run(exitError, "--resume")
	assert.Contains(t, stderr, "there is no journal run.journal")
	assert.NoFileExists(t, filepath.Join(p.dir, "run.journal"))

	p.write("run.journal", "my notes\n")
	p.refused("", "not a journal")
	p.refused("--resume", "not a journal")

	p.write("run.journal", "")
	_, stderr = p.run(exitFailed, "-e victim=b --json run.jsonl")
	assert.Equal(t, "To resume from the journal run.journal, run the same command with --resume.\n", stderr)
	events := p.read("run.jsonl")
	p.refused("-e victim=b --json run.jsonl", "Add --resume to go on with that run, or remove the file")
	p.refused("--resume --json run.jsonl", "Undo that change")
	p.refused("--resume -e victim=b --json ./run.journal", "which is the journal")
	assert.Equal(t, events, p.read("run.jsonl"))

	p.write("run.jsonl", events+events+"stale")
	_, stderr = p.run(exitFailed, "--resume -e victim=b --json run.jsonl")
	assert.Equal(t, "To resume from the journal run.journal, run the same command again.\n", stderr)
	assert.Contains(t, p.read("run.jsonl"), `"replayed":true`)
	assert.NotContains(t, p.read("run.jsonl"), "stale")
}

func TestJournalKeyFileAsPeopleSaveIt(t *testing.T) {
	p := newProject(t, site)
	p.write("key", "long and\nrandom")
	p.run(0, "--journal-key-file key")
	const resume = "--resume --journal-key-file key"
	for _, saved := range []string{"long and\nrandom\n", "\ufefflong and\r\nrandom\r\n\r\n"} {
		p.write("key", saved)
		stdout, stderr := p.run(0, resume)
		assert.Contains(t, stdout, "replayed from the journal: 2 tasks on 2 hosts (4 results: 2 changed, 2 skipped)")
		assert.Empty(t, stderr)
	}
	for saved, reason := range map[string]string{
		"":                                   "the key is empty",
		"\ufeff \r\n":                        "the key is empty",
		"wrong-text":                         "sealed with another key",
		strings.Repeat("k", maxJournalKey+1): "longer than 64 KiB",
	} {
		p.write("key", saved)
		p.refused(resume, reason)
	}
	p.refused("--resume", "Give the --journal-key-file")
	p.refused("--resume --journal-key-file absent", "the journal key file absent")
}

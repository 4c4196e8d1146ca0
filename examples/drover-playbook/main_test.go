package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/conformance"
	"github.com/drover/drover/internal/dev/testenv"
)

func TestMain(m *testing.M) {
	if conformance.IsCommand() {
		main()
	}
	m.Run()
}

const site = `- name: Site
  hosts: all
  gather_facts: false
  tasks:
    - {name: First, shell: "echo {{ word | default('hello') }}", tags: [one]}
    - {name: Second, fail: , when: "inventory_hostname == victim | default('')", tags: [two]}
`

// invoke runs the command on a playbook, in a folder of its own.
func invoke(t *testing.T, playbook, input string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	cmd := prepare(t, playbook, args...)
	var out, errs bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(t, err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func prepare(t *testing.T, playbook string, args ...string) *exec.Cmd {
	program := conformance.Self(t)
	cmd := exec.Command(program.Argv[0], append(args, "site.yml")...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(program.Env, "PATH="+os.Getenv("PATH"), "HOME="+cmd.Dir)
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "site.yml"), []byte(playbook), 0o644))
	return cmd
}

func TestFlags(t *testing.T) {
	for _, tt := range []struct {
		args        string
		code        int
		has, hasNot string
	}{
		{"-e victim=b", 2, "fatal: [b]", "fatal: [a]"},
		{"--extra-vars=victim=b --limit a", 0, "changed: [a]", "[b]"},
		{"-vf1 -t one", 0, `"stdout": "hello"`, "Second"},
		{"--skip-tags one,other", 0, "Second", "First"},
		{"--start-at-task Second", 0, "Second", "First"},
		{"-CD", 0, "skipping: [a]", "changed: ["},
		{"--live --slowest 1", 0, "  a | hello\n", ""},
		{"--syntax-check", 0, "playbook: site.yml", "TASK"},
		{"--list-hosts -l b", 0, "    hosts (1):\n      b\n", "First"},
		{"--list-tasks", 0, "      First\tTAGS: [one]\n", "hosts ("},
		{"--list-tags", 0, "TASK TAGS: [one, two]", "First"},
		{"--output progress", 0, "Site: 2/2 done", "TASK"},
		{"--output json", 0, `"type":"recap"`, "TASK"},
		{"--output junit", 0, `<testsuites tests="4"`, "TASK"},
		{"--output slog", 0, `msg="task result" host=a`, "TASK"},
		{"--output xml", 2, "--output must be one of", "PLAY"},
		{"--frks 3", 2, "frks", "PLAY"},
		{"-l nobody", 1, `limit "nobody"`, "PLAY"},
		{"-e @absent.yml", 1, "absent.yml", "PLAY"},
		{"--ansible-version 2.18.1 -v -e word={{ansible_version.full}}", 0, `"stdout": "2.18.1"`, ""},
		{"--ansible-version new", 1, "three numbers", "PLAY"},
		{"--help", 0, "-i, --inventory", "PLAY"},
	} {
		t.Run(tt.args, func(t *testing.T) {
			t.Parallel()
			stdout, stderr, code := invoke(t, site, "", strings.Fields("-i a,b -c local "+tt.args)...)
			assert.Equal(t, tt.code, code, stderr)
			assert.Contains(t, stdout+stderr, tt.has)
			if tt.hasNot != "" {
				assert.NotContains(t, stdout, tt.hasNot)
			}
		})
	}
}

// TestRecordedCommandLines replays the conformance cases that have arguments of their
// own. Package playbook replays them all, but without this command's parser.
func TestRecordedCommandLines(t *testing.T) {
	files, err := filepath.Glob("../../playbook/testdata/conformance/cases/*/*/args")
	require.NoError(t, err)
	var cases []string
	for _, file := range files {
		cases = append(cases, filepath.Dir(file))
	}
	conformance.Self(t).Replay(t, cases...)
}

func TestExitCodesAreAnsibles(t *testing.T) {
	const play = "- {hosts: all, gather_facts: false, tasks: [%s]}"
	for _, tt := range []struct {
		name, playbook string
		code           int
	}{
		{"no host matches", "- {hosts: nobody}", 0},
		{"a task fails", fmt.Sprintf(play, "fail: "), 2},
		{"an included file is missing", fmt.Sprintf(play, "include_tasks: absent.yml"), 2},
		{"an imported file is missing", fmt.Sprintf(play, "import_tasks: absent.yml"), 1},
		{"a handler is missing", fmt.Sprintf(play, "{command: 'true', notify: absent}"), 1},
		{"bad YAML", "- [", 4},
		{"an unknown keyword", "- {hosts: all, taks: []}", 4},
		{"a host is unreachable", fmt.Sprintf(play, "{ping: , vars: {ansible_connection: ssh, ansible_ssh_common_args: '-F none -o ProxyCommand=false'}}"), 4},
	} {
		stdout, stderr, code := invoke(t, tt.playbook, "", "-i", "127.0.0.1,", "-c", "local")
		assert.Equal(t, tt.code, code, "%s\n%s%s", tt.name, stdout, stderr)
	}
}

func TestReportFilesArePrivate(t *testing.T) {
	cmd := prepare(t, site, strings.Fields("-i a, -c local --json run.jsonl --junit run.xml --slog run.log")...)
	require.NoError(t, cmd.Run())
	for _, name := range []string{"run.jsonl", "run.xml", "run.log"} {
		info, err := os.Stat(filepath.Join(cmd.Dir, name))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
		assert.NotZero(t, info.Size())
	}
}

func TestInterruptKillsTheCommandAndStillRecaps(t *testing.T) {
	cmd := prepare(t, site, "-i", "a,", "-c", "local", "--live", "-e", `word="pid $$; exec sleep 300"`)
	pipe, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var pid, rest string
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if _, id, started := strings.Cut(lines.Text(), "| pid "); started {
			pid = id
			require.NoError(t, cmd.Process.Signal(os.Interrupt))
		}
		rest += lines.Text() + "\n"
	}
	assert.EqualError(t, cmd.Wait(), "exit status 99")
	assert.Contains(t, rest, "cancelled: [a]\n\nPLAY RECAP")
	require.NotEmpty(t, pid)
	assert.Error(t, exec.Command("/bin/sh", "-c", "kill -0 $0 && ! grep -q ') Z ' /proc/$0/stat", pid).Run())
}

func TestAskedPasswordsReachSSHAndSudo(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{
		Config: []string{"PasswordAuthentication yes"},
		Users:  []testenv.User{{Name: "ops", Password: "right"}, {Name: "app"}},
		Setup:  `printf 'Defaults !fqdn\nops ALL=(ALL) ALL\n' >/etc/sudoers; echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts`,
	})
	args := []string{"-i", server.Addr() + ",", "-u", "ops", "-kKbv", "--become-user", "app", "-e", `word="$(id -un)"`,
		"--ssh-common-args", "-F none -o UserKnownHostsFile=" + server.KnownHostsFile}
	stdout, stderr, code := invoke(t, site, "right\n\n", args...)
	assert.Zero(t, code, stdout+stderr)
	assert.Contains(t, stdout, `"stdout": "app"`)
	assert.NotContains(t, stdout+stderr, "right")

	_, _, code = invoke(t, site, "wrong\n\n", args...)
	assert.Equal(t, exitUnreachable, code)
}

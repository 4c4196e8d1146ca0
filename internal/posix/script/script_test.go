package script_test

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/posix/script"
)

type env = map[string]string

// run returns the output and the exit status of a script with the login's and the task's variables.
func run(t *testing.T, shell []string, login, task env, text string) (string, int) {
	t.Helper()
	all := script.WithTask(script.Env(), task)
	maps.Copy(all, login)
	cmd := exec.Command(shell[0], shell[1:]...)
	cmd.Stdin = strings.NewReader(text)
	for name, value := range all {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, err)
	return string(out), cmd.ProcessState.ExitCode()
}

func TestATasksVariablesReachItsProgramsAndNotTheScript(t *testing.T) {
	task := env{
		"PATH": "/nowhere", "LC_ALL": "POSIX", "_answer": "the task's", "ODD": "a  'b' $(exit) \"\n*",
		"A": "1", script.Held("A"): "2",
	}
	const text = script.Tools + script.Whole + script.AsTask + `_whole echo ours; echo "$_answer $LC_ALL ${ODD-unset}"; _as_task /usr/bin/env`
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		out, status := run(t, shell, env{"PATH": "/login"}, task, text)
		require.Zero(t, status, out)
		assert.True(t, strings.HasPrefix(out, "ours C unset\n"), out)
		for name, value := range task {
			assert.Contains(t, out, "\n"+name+"="+value+"\n")
		}
		assert.Equal(t, 1, strings.Count(out, "DROVER"), "only the task's own such variable is left:\n%s", out)
	})
}

func TestLoginEnvUndoesTools(t *testing.T) {
	const text = script.Tools + script.LoginEnv + `echo "$PATH ${LC_ALL-unset}"`
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		for want, login := range map[string]env{
			"/login unset\n": {"PATH": "/login"},
			"/login \n":      {"PATH": "/login", "LC_ALL": ""},
			"/login POSIX\n": {"PATH": "/login", "LC_ALL": "POSIX"},
		} {
			out, _ := run(t, shell, login, nil, text)
			assert.Equal(t, want, out)
		}
	})
}

func TestWholeTakesOnlyACompleteAnswer(t *testing.T) {
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		for command, want := range map[string]string{
			`printf 'a.\n\n'`:    "<a.\n>",
			`printf '\n'`:        "<>",
			`printf 12`:          "the answer of printf is incomplete\nstatus 1",
			`true`:               "the answer of true is incomplete\nstatus 1",
			`eval 'echo; false'`: "status 1",
		} {
			out, _ := run(t, shell, nil, nil, script.Whole+"_whole "+command+` && printf '<%s>' "$_answer" || printf 'status %s' $?`)
			assert.Equal(t, want, out, command)
		}
	})
}

func TestAScriptCanHeedChosenVariables(t *testing.T) {
	text := `echo "` + script.Value("A", "none") + "|" + script.Value("B", "none") + "|" + script.Value("C", "none") + `"` + "\n" +
		script.Adopt("A", "B", "C") + `/bin/sh -c 'echo "$A|$B|${C-unset}"'`
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		out, _ := run(t, shell, env{"A": "login", "B": "login"}, env{"A": ""}, text)
		assert.Equal(t, "|login|none\n|login|unset\n", out)
	})
}

func TestTheirsPrefersTheTasksPathButDoesNotNeedIt(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/own-tool", []byte("#!/bin/sh\necho \"$A $B $1\""), 0o755))
	const text = script.Tools + script.Theirs + `has own-tool && ! has no-such-tool && theirs B=given own-tool C=argument && theirs expr 1 + 1; echo "${A-unset}"`
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		out, _ := run(t, shell, nil, env{"PATH": dir, "A": "task", "B": "task"}, text)
		assert.Equal(t, "task given C=argument\n2\nunset\n", out)
	})
}

func TestWithTaskOnAPlainCommand(t *testing.T) {
	own := env{"A": "own"}
	assert.Equal(t, env{"A": "own", "B": "task"}, script.WithTask(own, env{"A": "task", "B": "task"}))
	assert.Equal(t, env{"A": "own"}, own)
}

func TestATaskCannotSupplyTheTextThatSetsItsVariables(t *testing.T) {
	task := env{"not a name; echo": "x"}
	for name := range script.Env() {
		task[name] = "echo injected"
	}
	out, status := run(t, []string{"/bin/sh"}, nil, task, script.TaskEnv)
	assert.Equal(t, []any{"", 0}, []any{out, status})
	assert.Contains(t, script.WithTask(script.Env(), task), "not a name; echo", "it is left for the connection to refuse")
}

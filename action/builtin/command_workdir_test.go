package builtin_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

func TestBecomeLeavesAnUnreadableWorkingDirectory(t *testing.T) {
	t.Parallel()
	server := testenv.SSHD(t, testenv.Options{
		Users: []testenv.User{{Name: "plain"}}, Setup: "chmod 700 home; mkdir -m 1777 scratch",
	})
	scratch := server.Dir + "/scratch"
	const inEmptyDir = `ls -A && touch made && find . -type f`
	tasks := []drover.Task{
		{Name: "shell", Action: builtin.Shell{Cmd: inEmptyDir}},
		{Name: "guarded", Action: builtin.Shell{Cmd: inEmptyDir, Creates: "made"}},
		{Name: "expanded", Action: builtin.Command{Cmd: "sh -c '" + inEmptyDir + "' ~"}},
		{Name: "async", Action: builtin.Shell{Cmd: inEmptyDir}, Async: &executor.Async{Limit: time.Minute, Poll: 50 * time.Millisecond}},
		{Name: "killed", Action: builtin.Shell{Cmd: "cat >&2; kill -KILL $$", Stdin: "said"}, IgnoreErrors: true},
		{Name: "locked", Action: builtin.Shell{Cmd: "mkdir -p a/b; chmod 0 a; exit 7"}, IgnoreErrors: true},
		{Name: "missing", Action: builtin.Command{Cmd: "no-such-program"}, IgnoreErrors: true},
		{Name: "validate", Action: builtin.Copy{Content: "x", Dest: "~/f", Validate: "find %s"}},
		{Action: builtin.Copy{Content: "#!/bin/sh\nfind /usr -prune >/dev/null && echo 7", Dest: "~/own.fact", Mode: "0700"}},
		{Name: "facts", Action: builtin.Setup{FactPath: "~", GatherSubset: []string{"!all", "!min", "local"}}},
		{Name: "relative", Action: builtin.Stat{Path: "f"}},
	}
	for i := range tasks {
		tasks[i].Become, tasks[i].Env = &connection.Become{User: "plain"}, map[string]any{"TMPDIR": scratch}
	}
	var rec drovertest.Recorder
	runner := drover.Runner{Callbacks: []result.Handler{&rec}}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "h", Dialer: server.Dialer(), Vars: map[string]any{"ansible_async_dir": "~plain/jobs"}}}}
	_, err := runner.Run(t.Context(), inv, drover.Play{Hosts: "all", Tasks: tasks})
	require.NoError(t, err)

	for _, name := range []string{"shell", "guarded", "expanded", "async"} {
		assert.Equal(t, "./made", rec.Result("h", name).Data["stdout"], name)
	}
	assert.DirExists(t, server.Dir+"/plain/jobs")
	killed := decodeAs[builtin.CommandResult](t, rec.Result("h", "killed").Report)
	assert.Equal(t, []any{137, "said"}, []any{killed.RC, killed.Stderr})
	assert.Equal(t, 7, rec.Result("h", "locked").Data["rc"])
	assert.Equal(t, 2, rec.Result("h", "missing").Data["rc"])
	assert.Equal(t, result.Changed, rec.Result("h", "validate").Status)
	assert.Equal(t, map[string]any{"exists": false}, rec.Result("h", "relative").Data["stat"])
	assert.Equal(t, map[string]any{"own": 7}, rec.Result("h", "facts").Data["ansible_facts"].(map[string]any)["ansible_local"])
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}

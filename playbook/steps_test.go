package playbook_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

func TestStepsAreAnActionOfAPlaybook(t *testing.T) {
	run := func(command string) drover.Steps {
		return func(ctx context.Context, h *drover.Host) error {
			_, err := drover.Do(ctx, h, builtin.Command{Cmd: command})
			return err
		}
	}
	withArguments := action.Define(action.Info{Name: "run", Check: true},
		func(ctx context.Context, req *action.Request, in struct{ Command string }) (result.Outcome, error) {
			return run(in.Command).Run(ctx, req)
		})
	loader := playbook.Loader{
		Actions: map[string]action.ActionPlugin{"upgrade": run("true"), "run": withArguments(struct{ Command string }{})},
		FS: tree("site.yml", playOf(
			`{name: Upgrade, upgrade: , become: true, become_user: "{{ item }}", environment: {WHO: "{{ item }}"}, loop: [a, b]}`,
			`{name: Hidden, run: {command: "true"}, no_log: "{{ true }}"}`,
			`{name: Dry, run: {command: "false"}, check_mode: "{{ true }}"}`,
			`{name: Wrong, upgrade: {version: 2}, ignore_errors: true}`)),
	}
	plays, err := loader.Load(context.Background(), "site.yml")
	require.NoError(t, err)
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.MustPlay(plays...)
		calls := f.Host(1).Calls()
		require.Len(t, calls, 3)
		assert.Equal(t, []string{"a", "a", "b", "b"}, []string{calls[0].User, calls[0].Env["WHO"], calls[1].User, calls[1].Env["WHO"]})
		assert.True(t, f.Result("h1", "Hidden : command").Task.NoLog)
		assert.Equal(t, result.Skipped, f.Result("h1", "Dry : command").Status)
		assert.Contains(t, f.Result("h1", "Wrong").Msg, "version")
	})
}

func TestAPlaybookRetriesBlocksAndIncludes(t *testing.T) {
	const keywords = `until: "lag.stdout == '0'", retries: "{{ 1 + 1 }}", delay: 7`
	for _, task := range []string{
		`{block: [{command: lag, register: lag}], ` + keywords + `}`,
		`{block: [{import_role: {name: lag, allow_duplicates: false}}], ` + keywords + `}`,
		`{include_tasks: roles/lag/tasks/main.yml, ` + keywords + `}`,
		`{include_role: {name: lag}, ` + keywords + `}`,
		`{block: [{command: lag, register: lag, failed_when: "lag.stdout != '0'"}], retries: 2, delay: "{{ 7 }}"}`,
	} {
		loader := playbook.Loader{FS: tree("site.yml", playOf(task), "roles/lag/tasks/main.yml", "- {command: lag, register: lag}")}
		plays, err := loader.Load(context.Background(), "site.yml")
		require.NoError(t, err)
		fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
			f.Host(1).Add(drovertest.Rule{Command: "lag", Stdout: "5", Times: 2}, drovertest.Rule{Command: "lag", Stdout: "0"})
			f.Host(2).Add(drovertest.Rule{Command: "lag", Stdout: "5"})
			recap, _ := f.Play(t.Context(), plays...)
			assert.Equal(t, []string{"h2"}, recap.Failed, task)
			assert.Len(t, f.Host(2).Commands(), 3, task)
			assert.Equal(t, 14*time.Second, f.Elapsed(), task)
		})
	}
}

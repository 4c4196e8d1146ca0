package executor_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/inventory"
)

// reporter is a custom action whose job prints its result.
type reporter struct{ builtin.Ping }

func (reporter) Detach(context.Context, *action.Request) (*action.Detached, error) {
	cmd := connection.Cmd{Argv: []string{"cat"}, Stdin: strings.NewReader(`{"changed": true, "answer": 42}`)}
	return &action.Detached{Cmd: cmd, JSON: true, Data: vars{"given": "x"}}, nil
}

const (
	// stubborn leaves a child that ignores TERM, and its id in $D/pid.
	stubborn     = `(trap '' TERM; exec sleep 300) & echo $! >$D/pid; wait`
	stubbornGone = `! kill -0 $(cat $D/pid) || grep -q ') Z ' /proc/$(cat $D/pid)/stat`
)

// jobScenarios are about how tasks use jobs; package job tests the jobs themselves. They
// run with an empty folder in $D, whose subfolder jobs is the async directory.
func jobScenarios() map[string]tasks {
	return map[string]tasks{
		"has the task's environment, and is cleaned up": {
			fleet.Detached(`echo "$SECRET"; exit 3`, time.Minute, 0), awaitJob(),
			fleet.Assert("st is failed and st.rc == 3 and st.stdout_lines == ['hunter2']"),
			jobStatus(builtin.JobCleanup), fleet.Assert("st.erased == job.results_file"), fleet.Shell("rmdir $D/jobs"),
		},
		"is killed on request": {
			fleet.Detached(stubborn, time.Minute, 0), fleet.Eventually("test -s $D/pid"),
			jobStatus(builtin.JobKill), fleet.Assert("st is changed and st is finished and st.killed"), fleet.Shell(stubbornGone),
			jobStatus(builtin.JobKill), fleet.Assert("st is not changed"),
		},
		"is killed at its limit when polled": {
			fleet.With(fleet.Detached(stubborn, time.Second, 300*time.Millisecond), func(t *drover.Task) { t.IgnoreErrors = true }),
			fleet.Assert("job is failed"), fleet.Shell(stubbornGone), fleet.Shell("rmdir $D/jobs"),
		},
		"can be a custom action's": {
			{Action: reporter{}, Async: &executor.Async{Limit: time.Minute, Poll: 100 * time.Millisecond}, Register: "job"},
			fleet.Assert("job is changed and job.answer == 42 and job.given == 'x'"),
		},
	}
}

func testJobs(t *testing.T, dialer connection.Dialer, become *connection.Become, parent string) {
	for name, scenario := range jobScenarios() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(parent, strings.NewReplacer(" ", "-", "'", "").Replace(name))
			rec, err := fleet.RunOn(t, inventory.Host{Name: "h", Dialer: dialer}, drover.Play{
				Vars: vars{"ansible_async_dir": dir + "/jobs"}, Env: vars{"D": dir, "SECRET": "hunter2"}, Become: become,
				PreTasks: tasks{fleet.Shell("mkdir $D")}, Tasks: scenario,
			})
			assert.NoError(t, err, "%s", fleet.Failures(rec))
		})
	}
}

func TestJobInALocalShell(t *testing.T) {
	t.Parallel()
	testJobs(t, local.Dialer{}, nil, t.TempDir())
}

func TestJobAsAnotherUser(t *testing.T) {
	server := fleet.SudoServer(t)
	t.Parallel()
	dialer := server.Dialer()
	dialer.User = "ops"
	testJobs(t, dialer, &connection.Become{User: "app", Password: "right"}, server.Dir+"/app")
}

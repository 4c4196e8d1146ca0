package drover_test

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
	"github.com/drover/drover/inventory"
)

// eventually is a task that repeats a command until it succeeds.
func eventually(command string) drover.Task {
	return with(sh(command), func(t *drover.Task) { t.Retry = &executor.Retry{Retries: 600, Delay: 50 * time.Millisecond} })
}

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
			detached(`echo "$SECRET"; exit 3`, time.Minute, 0), awaitJob(),
			check("st is failed and st.rc == 3 and st.stdout_lines == ['hunter2']"),
			jobStatus(builtin.JobCleanup), check("st.erased == job.results_file"), sh("rmdir $D/jobs"),
		},
		"is killed on request": {
			detached(stubborn, time.Minute, 0), eventually("test -s $D/pid"),
			jobStatus(builtin.JobKill), check("st is changed and st is finished and st.killed"), sh(stubbornGone),
			jobStatus(builtin.JobKill), check("st is not changed"),
		},
		"is killed at its limit when polled": {
			with(detached(stubborn, time.Second, 300*time.Millisecond), func(t *drover.Task) { t.IgnoreErrors = true }),
			check("job is failed"), sh(stubbornGone), sh("rmdir $D/jobs"),
		},
		"can be a custom action's": {
			{Action: reporter{}, Async: &executor.Async{Limit: time.Minute, Poll: 100 * time.Millisecond}, Register: "job"},
			check("job is changed and job.answer == 42 and job.given == 'x'"),
		},
	}
}

func testJobs(t *testing.T, dialer connection.Dialer, become *connection.Become, parent string) {
	for name, scenario := range jobScenarios() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(parent, strings.NewReplacer(" ", "-", "'", "").Replace(name))
			rec, err := runOn(t, inventory.Host{Name: "h", Dialer: dialer}, drover.Play{
				Vars: vars{"ansible_async_dir": dir + "/jobs"}, Env: vars{"D": dir, "SECRET": "hunter2"}, Become: become,
				PreTasks: tasks{sh("mkdir $D")}, Tasks: scenario,
			})
			assert.NoError(t, err, "%s", failures(rec))
		})
	}
}

func TestJobInALocalShell(t *testing.T) {
	t.Parallel()
	testJobs(t, local.Dialer{}, nil, t.TempDir())
}

func TestJobAsAnotherUser(t *testing.T) {
	server := sudoServer(t)
	t.Parallel()
	dialer := server.Dialer()
	dialer.User = "ops"
	testJobs(t, dialer, &connection.Become{User: "app", Password: "right"}, server.Dir+"/app")
}

package playbook_test

import (
	"context"
	"errors"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// These tests hold that a task means the same from Go and from YAML, and to a wrapper.

const head = "- hosts: all\n  gather_facts: false\n"

func yml(t *testing.T, text string) []drover.Play {
	plays, err := (&playbook.Loader{FS: fstest.MapFS{"s.yml": {Data: []byte(head + text)}}}).Load(t.Context(), "s.yml")
	require.NoError(t, err)
	return plays
}

func wrap(f func(*executor.Job)) executor.TaskExecutor {
	return executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
		f(job)
		return executor.Default{}.Execute(ctx, job)
	})
}

func anyHost(t *testing.T) *drovertest.Host {
	return drovertest.NewHost(t, "db", drovertest.Rule{Command: "slow", Delay: 300 * time.Millisecond}, drovertest.Rule{Command: "*"})
}

func TestAWrapperCanForceCheckMode(t *testing.T) {
	h := anyHost(t)
	r := drover.Runner{Executor: wrap(func(j *executor.Job) { j.Task.Check = executor.On })}
	_, err := r.Run(t.Context(), drovertest.Inventory(h), yml(t, "  tasks:\n    - {command: wipe, check_mode: false}\n")...)
	require.NoError(t, err)
	require.Empty(t, h.Commands())
}

func TestAWrapperCanDropBecome(t *testing.T) {
	h := anyHost(t)
	r := drover.Runner{Executor: wrap(func(j *executor.Job) { j.Task.Become, j.Task.AsLogin = nil, true })}
	_, err := r.Run(t.Context(), drovertest.Inventory(h), yml(t, "  become: true\n  tasks:\n    - command: id\n")...)
	require.NoError(t, err)
	require.Equal(t, "", h.Calls()[0].User)
}

func TestAWrapperCanCapTheTimeout(t *testing.T) {
	r := drover.Runner{Executor: wrap(func(j *executor.Job) { j.Task.Timeout = time.Millisecond })}
	_, err := r.Run(t.Context(), drovertest.Inventory(anyHost(t)), yml(t, "  tasks:\n    - {command: slow, timeout: 60}\n")...)
	require.ErrorIs(t, err, drover.ErrFailed)
}

func TestAWrapperSeesTheDelegate(t *testing.T) {
	var seen any
	lb := drovertest.NewHost(t, "lb", drovertest.Rule{Command: "*"})
	r := drover.Runner{Limit: "db", Executor: wrap(func(j *executor.Job) { seen = j.Task.DelegateTo })}
	_, err := r.Run(t.Context(), drovertest.Inventory(anyHost(t), lb), yml(t, "  tasks:\n    - {command: id, delegate_to: lb}\n")...)
	require.NoError(t, err)
	require.Len(t, lb.Commands(), 1)
	require.Equal(t, "lb", seen)
}

func TestGoNoLogHoldsInALoadedPlay(t *testing.T) {
	plays := yml(t, "  no_log: false\n  tasks: []\n")
	plays[0].Tasks = append(plays[0].Tasks, drover.Task{Name: "x", Action: builtin.Command{Cmd: "login hunter2"}, NoLog: true})
	var rec drovertest.Recorder
	_, err := (&drover.Runner{Callbacks: []result.Handler{&rec}}).Run(t.Context(), drovertest.Inventory(anyHost(t)), plays...)
	require.NoError(t, err)
	require.Contains(t, rec.Result("db", "x").Data, "censored")
}

func TestAGoBlockPassesOnNoLog(t *testing.T) {
	plays := yml(t, "  tasks:\n    - {name: x, command: id}\n")
	plays[0].Tasks = []drover.Task{{NoLog: true, Block: &drover.Block{Tasks: plays[0].Tasks}}}
	var rec drovertest.Recorder
	_, err := (&drover.Runner{Callbacks: []result.Handler{&rec}}).Run(t.Context(), drovertest.Inventory(anyHost(t)), plays...)
	require.NoError(t, err)
	require.Contains(t, rec.Result("db", "x").Data, "censored")
}

func TestAGoBlockBeatsThePlayAroundIt(t *testing.T) {
	plays := yml(t, "  become: true\n  become_user: postgres\n  tasks:\n    - command: id\n")
	plays[0].Tasks = []drover.Task{{Become: &connection.Become{User: "app"}, Block: &drover.Block{Tasks: plays[0].Tasks}}}
	h := anyHost(t)
	_, err := (&drover.Runner{}).Run(t.Context(), drovertest.Inventory(h), plays...)
	require.NoError(t, err)
	require.Equal(t, "app", h.Calls()[0].User)
}

func TestLiteralKeywordsAreFields(t *testing.T) {
	task := yml(t, "  tasks:\n    - {command: id, become: true, no_log: true, run_once: true, retries: 2, async: 5, notify: h, timeout: 3, environment: {A: b}, ignore_errors: true}\n  handlers: [{name: h, debug: }]\n")[0].Tasks[0]
	require.NotNil(t, task.Source)
	task.Source = nil
	require.Equal(t, drover.Task{
		Action: builtin.Command{}, Args: map[string]any{"_raw_params": "id"},
		Become: &connection.Become{}, NoLog: true, RunOnce: true, IgnoreErrors: true, Timeout: 3 * time.Second,
		Retry:  &executor.Retry{Retries: 2, Delay: 5 * time.Second},
		Async:  &executor.Async{Limit: 5 * time.Second, Poll: 15 * time.Second},
		Notify: []string{"h"}, Env: map[string]any{"A": "b"},
	}, task)
}

func TestLoadedTasksKeepTheirLookupsInAGoPlay(t *testing.T) {
	loader := playbook.Loader{
		FS: fstest.MapFS{"s.yml": {Data: []byte(head + "  tasks:\n    - command: \"echo {{ lookup('items', [1]) }}\"\n")}},
	}
	plays, err := loader.Load(t.Context(), "s.yml")
	require.NoError(t, err)
	h := anyHost(t)
	_, err = new(drover.Runner).Run(t.Context(), drovertest.Inventory(h), drover.Play{Hosts: "all", Tasks: plays[0].Tasks})
	require.NoError(t, err)
	require.Equal(t, "echo 1", h.Calls()[0].Line)
}

func TestIgnoreErrorsHoldsUnderAWrapper(t *testing.T) {
	deny := executor.Func(func(context.Context, *executor.Job) *result.TaskResult {
		return &result.TaskResult{Report: result.Report{Status: result.Failed}}
	})
	_, goErr := (&drover.Runner{Executor: deny}).Run(t.Context(), drovertest.Inventory(anyHost(t)), drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: builtin.Ping{}, IgnoreErrors: true}}})
	require.NoError(t, goErr)
	_, err := (&drover.Runner{Executor: deny}).Run(t.Context(), drovertest.Inventory(anyHost(t)), yml(t, "  tasks:\n    - {ping: , ignore_errors: true}\n")...)
	require.NoError(t, err)
}

func TestNotifyHoldsUnderAWrapper(t *testing.T) {
	var ran []string
	replay := executor.Func(func(_ context.Context, j *executor.Job) *result.TaskResult {
		ran = append(ran, j.Info.Name)
		return &result.TaskResult{Report: result.Report{Status: result.Changed}}
	})
	_, err := (&drover.Runner{Executor: replay}).Run(t.Context(), drovertest.Inventory(anyHost(t)), drover.Play{Hosts: "all",
		Tasks: []drover.Task{{Name: "a", Action: builtin.Ping{}, Notify: []string{"h"}}}, Handlers: []drover.Task{{Name: "h", Action: builtin.Ping{}}}})
	require.NoError(t, err)
	require.Equal(t, []string{"a", "h"}, ran, "Go")
	ran = nil
	_, err = (&drover.Runner{Executor: replay}).Run(t.Context(), drovertest.Inventory(anyHost(t)), yml(t, "  tasks: [{name: a, ping: , notify: h}]\n  handlers: [{name: h, ping: }]\n")...)
	require.NoError(t, err)
	require.Equal(t, []string{"a", "h"}, ran, "YAML")
}

func TestAFailureKeepsItsError(t *testing.T) {
	mine := errors.New("quota")
	a := action.Define(action.Info{Name: "a"}, func(context.Context, *action.Request, struct{}) (result.Outcome, error) {
		return result.Outcome{}, mine
	})
	_, err := (&drover.Runner{}).Run(t.Context(), drovertest.Inventory(anyHost(t)), drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: a(struct{}{})}}})
	require.ErrorIs(t, err, mine)
}

func TestAGoPlayHasLookups(t *testing.T) {
	var rec drovertest.Recorder
	_, err := (&drover.Runner{Callbacks: []result.Handler{&rec}}).Run(t.Context(), drovertest.Inventory(anyHost(t)), drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: builtin.Debug{Msg: drover.Template("{{ lookup('items', [1]) }}")}}}})
	require.NoError(t, err)
	require.Equal(t, 1, rec.Result("db", "debug").Data["msg"])
}

func TestACopyOfALoadedBecomeMeansWhatTheOriginalDoes(t *testing.T) {
	plays := yml(t, `  become_user: app
  tasks:
    - {command: id, become: true}
    - {command: id, become: "{{ false }}"}
    - {command: id, become: true, become_user: "{{ 'db' }}"}
    - {command: id, become: true, become_user: replaced}
`)
	tasks := plays[0].Tasks
	for i := range tasks {
		tasks[i].Become = new(*tasks[i].Become)
	}
	tasks[3].Become = &connection.Become{}
	h := anyHost(t)
	_, err := new(drover.Runner).Run(t.Context(), drovertest.Inventory(h), plays...)
	require.NoError(t, err)
	var users []string
	for _, call := range h.Calls() {
		users = append(users, call.User)
	}
	require.Equal(t, []string{"app", "", "db", "root"}, users)
}

package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// messagesOf runs tasks in a Go play, and returns what each says.
func messagesOf(t *testing.T, runner drover.Runner, tasks ...drover.Task) (messages []string) {
	var rec drovertest.Recorder
	runner.Callbacks = []result.Handler{&rec}
	_, err := runner.Run(t.Context(), drovertest.Inventory(drovertest.NewHost(t, "h")), drover.Play{Hosts: "all", IgnoreErrors: true, Tasks: tasks})
	require.NoError(t, err)
	for _, res := range drovertest.Events[*result.TaskResult](&rec) {
		messages = append(messages, fmt.Sprint(res.Data["msg"]))
	}
	return messages
}

func saying(expr drover.Expr) drover.Task { return drover.Task{Action: builtin.Debug{Msg: expr}} }

func signedFilter(by string) action.TemplateFunc {
	return func(args []any, _ map[string]any) (any, error) { return fmt.Sprint(args[0], " by ", by), nil }
}

func signedLookup(by string) action.Lookup {
	return func(_ context.Context, v action.Vars, terms []any, _ map[string]any) ([]any, error) {
		return []any{fmt.Sprint(terms[0], " for ", v.Host(), " by ", by)}, nil
	}
}

func TestAGoPlayHasTheBuiltinLookupsAndTheRunnersPlugins(t *testing.T) {
	file := filepath.Join(t.TempDir(), "motd")
	require.NoError(t, os.WriteFile(file, []byte("{{ literal }}\n"), 0o600))
	runner := drover.Runner{
		ExtraVars: map[string]any{"file": file},
		Filters:   map[string]action.TemplateFunc{"upper": signedFilter("run"), "boom": func([]any, map[string]any) (any, error) { panic("boom") }},
		Tests:     map[string]action.TemplateFunc{"short": func(args []any, _ map[string]any) (any, error) { return len(args[0].(string)) < 3, nil }},
		Lookups:   map[string]action.Lookup{"secret": signedLookup("run")},
	}
	got := messagesOf(t, runner, saying("lookup('file', file)"), saying("query('inventory_hostnames', 'all')"),
		saying("'a' | upper"), saying("'a' is short"), saying("lookup('secret', 'key')"), saying("1 | boom"), saying("lookup('nothing')"))
	assert.Equal(t, []string{"{{ literal }}", "[h]", "a by run", "true", "key for h by run"}, got[:5])
	assert.Contains(t, got[5], "panic: boom")
	assert.Contains(t, got[6], "No lookup named 'nothing'")

	runner.Lookups["absent"] = nil
	_, err := runner.Run(t.Context(), drovertest.Inventory())
	assert.ErrorContains(t, err, "one of the Filters, Tests or Lookups is nil")
}

func TestLoadedTasksKeepTheirProjectInAGoPlay(t *testing.T) {
	loader := playbook.Loader{
		FS: fstest.MapFS{"dir/files/motd": {Data: []byte("hello")}, "dir/site.yml": {Data: []byte(`
- hosts: all
  tasks:
    - debug: {msg: "{{ 1 | both }}, {{ 2 | runs }}, {{ lookup('both', 3) }}, {{ lookup('runs', 4) }}"}
    - debug: {msg: "{{ lookup('file', 'motd') }} from {{ playbook_dir | basename }}, {{ ansible_python_interpreter }}"}
`)}},
		Config:  playbook.Config{PythonInterpreter: "python9"},
		Filters: map[string]playbook.Func{"both": signedFilter("loader")},
		Lookups: map[string]playbook.Lookup{"both": signedLookup("loader")},
	}
	plays, err := loader.Load(t.Context(), "dir/site.yml")
	require.NoError(t, err)
	runner := drover.Runner{
		Filters: map[string]action.TemplateFunc{"both": signedFilter("run"), "runs": signedFilter("run")},
		Lookups: map[string]action.Lookup{"both": signedLookup("run"), "runs": signedLookup("run")},
	}
	assert.Equal(t, []string{"1 by loader, 2 by run, 3 for h by loader, 4 for h by run", "hello from dir, python9", "5 by run"},
		messagesOf(t, runner, append(plays[0].Tasks, saying("5 | both"))...))

	loader.Config.NoLog = true
	plays, err = loader.Load(t.Context(), "dir/site.yml")
	require.NoError(t, err)
	assert.Equal(t, []string{"<nil>", "5"}, messagesOf(t, runner, plays[0].Tasks[0], saying("5")), "the configuration's no_log goes with its tasks")
}

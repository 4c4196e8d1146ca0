package python_test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/result"
)

// echoModule answers with its arguments, and needs no Python.
const echoModule = "#!/bin/sh\n# WANT_JSON\ncat \"$1\""

func TestArgumentsAreEvaluatedAndTheTasksWin(t *testing.T) {
	h := pyhost.New(t, t.TempDir())
	h.Library.FS = fstest.MapFS{"library/echo": {Data: []byte(echoModule)}}
	h.Library.Modules = []string{"library"}
	task := h.Module("echo", map[string]any{
		"text": "{{ inventory_hostname }}", "host": drover.Template("{{ inventory_hostname }}"),
		"left_out": drover.Expr("omit"), "both": "the module's",
	})
	task.Args = map[string]any{"both": "the task's"}
	detached := task
	detached.Async = &executor.Async{Limit: time.Minute, Poll: 50 * time.Millisecond}

	results := h.RunAll(t.Context(), task, detached, h.Module("echo", map[string]any{"a": drover.Expr("unset")}))
	require.Len(t, results, 3)
	for _, r := range results[:2] {
		assert.Subset(t, r.Data, map[string]any{"text": "{{ inventory_hostname }}", "host": "h", "both": "the task's"})
		assert.NotContains(t, r.Data, "left_out")
		assert.Equal(t, "python", r.Via)
	}
	assert.Equal(t, result.Failed, results[2].Status)
	assert.Contains(t, results[2].Msg, "value for 'a'")
}

func TestWithNoLibraryAnsiblesFoldersAreSearched(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	pyhost.Write(t, home, ".ansible/plugins/modules/own/echo", echoModule)
	results := pyhost.New(t, "").RunAll(t.Context(), drover.Task{Action: python.Module{Name: "echo", Args: map[string]any{"a": 1}}})
	require.Len(t, results, 1)
	assert.Equal(t, 1, results[0].Data["a"], results[0].Msg)
}

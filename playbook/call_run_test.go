package playbook_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// runLocally runs tasks on the controller, where dir is an empty folder.
func runLocally(t *testing.T, runner drover.Runner, tasks ...string) ([]*result.TaskResult, *drovertest.Recorder, error) {
	t.Helper()
	l := &playbook.Loader{FS: tree("site.yml", playOf(tasks...))}
	host := inventory.Host{Name: "h1", Dialer: local.Dialer{}, Vars: map[string]any{"dir": t.TempDir()}}
	rec, err := runSite(t, l, runner, inventory.Inventory{Hosts: []inventory.Host{host}})
	return drovertest.Events[*result.TaskResult](rec), rec, err
}

func TestAModuleThatIsNotThereEndsTheRunOnlyIfItsTaskRuns(t *testing.T) {
	for _, tasks := range [][]string{
		{"{acme.no.such: , when: false}"},
		{"{acme.no.such: , loop: []}"},
		{"{acme.no.such: , tags: never}"},
		{"{block: [debug: ], rescue: [acme.no.such: ]}"},
		{"meta: end_host", "acme.no.such: "},
		{`{action: "{{ 'acme.no.such' }}", ignore_errors: true}`},
	} {
		_, _, err := runLocally(t, drover.Runner{}, tasks...)
		require.NoError(t, err, tasks)
	}

	for _, task := range []string{
		"{acme.no.such: , when: true, ignore_errors: true}",
		"{acme.no.such: , when: true, failed_when: false}",
		"{acme.no.such: , loop: [1, 2], ignore_errors: true}",
		"{block: [{acme.no.such: , when: true}], rescue: [debug: ]}",
	} {
		results, _, err := runLocally(t, drover.Runner{}, "debug: ", task, "debug: ")
		placed, ok := errors.AsType[*playbook.Error](err)
		require.True(t, ok, "%s: %v", task, err)
		require.ErrorContains(t, placed, "couldn't resolve module/action 'acme.no.such'")
		require.Len(t, results, 2, task)
		assert.Equal(t, result.Cancelled, results[1].Status, task)
	}
}

func TestAnInterceptorStandsInForAModuleThatIsNotThere(t *testing.T) {
	standIn := func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
		c.Action = builtin.Fail{}
		return next(ctx, c)
	}
	results, _, err := runLocally(t, drover.Runner{Interceptors: []executor.Interceptor{standIn}}, "{acme.no.such: , ignore_errors: true}")
	require.NoError(t, err)
	require.Len(t, results, 1)
	assert.True(t, results[0].Ignored)
}

func TestResultsHoldNoContentThatWasNotAskedFor(t *testing.T) {
	const write = `copy: {dest: "{{ dir }}/f", content: hush-hush}`
	for _, task := range []string{
		"{" + write + ", diff: true}",
		"{" + write + ", register: r, loop: [1]}",
		"{" + write + ", register: r, diff: true, no_log: true}",
	} {
		results, _, err := runLocally(t, drover.Runner{}, task)
		require.NoError(t, err)
		shown, err := json.Marshal(results)
		require.NoError(t, err)
		assert.NotContains(t, string(shown), "hush-hush", task)
	}

	redact := func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
		out, err := next(ctx, c)
		out.Diffs = []result.Diff{{Note: "redacted"}}
		return out, err
	}
	results, _, err := runLocally(t, drover.Runner{Interceptors: []executor.Interceptor{redact}}, "{"+write+", register: r, diff: true}")
	require.NoError(t, err)
	assert.Equal(t, []any{map[string]any{"before": "", "after": "", "prepared": "redacted"}}, results[0].Data["diff"])
}

func TestAPassedOverOptionIsAWarningEvent(t *testing.T) {
	_, rec, err := runLocally(t, drover.Runner{}, "raw: exit 0 creates=/")
	require.NoError(t, err)
	warnings := drovertest.Events[*result.Warning](rec)
	require.Len(t, warnings, 1)
	assert.Equal(t, "raw has no option 'creates', and passes it over", warnings[0].Msg)
}

func TestAModuleThatWasNotThereWasNotInFlight(t *testing.T) {
	runner := drover.Runner{Journal: new(fleet.Journal)}
	for range 2 {
		_, rec, err := runLocally(t, runner, "{acme.no.such: , when: true}")
		require.ErrorContains(t, err, "couldn't resolve module/action")
		assert.Empty(t, drovertest.Events[*result.Warning](rec))
	}
}

package engine_test

import (
	"context"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

// buildUp runs a registered loop of n items, each of which sets v to the template's value.
func buildUp(t *testing.T, template action.Template, n int, handlers ...result.Handler) {
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "h", Dialer: local.Dialer{}}}}
	play := drover.Play{Hosts: "all", Vars: vars{"n": n}, Tasks: []drover.Task{
		{Action: builtin.SetFact{Vars: vars{"v": template}}, Loop: &executor.Loop{Items: action.Expr("range(n) | list")}, Register: "r"},
		{Action: builtin.Fail{}, When: action.Expr("v | length != n or r.results[n // 2].ansible_facts.v | length != n // 2 + 1")},
	}}
	_, err := (&drover.Runner{Callbacks: handlers}).Run(t.Context(), inv, play)
	require.NoError(t, err)
}

func TestALoopThatBuildsUpAVariableAllocatesLinearly(t *testing.T) {
	plays := result.On(func(context.Context, *result.PlayStart) error { return nil })
	for _, template := range []action.Template{"{{ v | default([]) + [{'n': item}] }}", "{{ v | default({}) | combine({item: 1}) }}"} {
		allocated := func(n int) float64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			buildUp(t, template, n, plays, &report.Console{Out: io.Discard}, &report.JUnit{Out: io.Discard}, &report.Progress{Out: io.Discard})
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		assert.Less(t, allocated(2000)/allocated(500), 5.5, template)
	}
}

// reader is a handler that embeds one which skims.
type reader struct {
	*report.Console
	items *[]any
}

func (r reader) Handle(ctx context.Context, e result.Event) error {
	if item, ok := e.(*result.ItemResult); ok {
		*r.items = append(*r.items, item.Data["ansible_facts"])
	}
	return r.Console.Handle(ctx, e)
}

func TestAHandlerThatMayReadDataGetsIt(t *testing.T) {
	const template = "{{ v | default([]) + [item] }}"
	want := []any{vars{"v": []any{0}}, vars{"v": []any{0, 1}}}
	var embedding, typed []any
	buildUp(t, template, 2, reader{&report.Console{Out: io.Discard}, &embedding})
	assert.Equal(t, want, embedding)

	buildUp(t, template, 2, &report.Console{Out: io.Discard}, result.On(func(_ context.Context, e *result.ItemResult) error {
		typed = append(typed, e.Data["ansible_facts"])
		return nil
	}))
	assert.Equal(t, want, typed)

	var verbose strings.Builder
	buildUp(t, template, 2, &report.Console{Out: &verbose, Verbosity: 1})
	assert.Contains(t, verbose.String(), `{"v": [0, 1]}`)
}

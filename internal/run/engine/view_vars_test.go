package engine_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/strategy"
)

// inspecting is a strategy that runs all tasks, and then looks at the batch.
type inspecting func(strategy.Batch)

func (look inspecting) Run(ctx context.Context, b strategy.Batch) error {
	defer look(b)
	return strategy.Linear{}.Run(ctx, b)
}

func TestAStrategyReadsGroupsAndVariables(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		f.Host(2).Groups = []string{"web", "canary"}
		f.Host(2).Vars = map[string]any{"rack": "7"}
		looked := false
		f.MustPlay(drover.Play{
			Vars:  map[string]any{"weight": drover.Template("{{ rack | int * 2 }}")},
			Tasks: []drover.Task{{Action: builtin.Command{Cmd: "true"}, Register: "out"}},
			Strategy: inspecting(func(b strategy.Batch) {
				assert.Equal(t, []string{"canary", "web"}, b.Only("h1").Groups("h2"))
				var weight int
				require.NoError(t, b.Var("h2", "weight", &weight))
				assert.Equal(t, 14, weight)
				var out builtin.CommandResult
				require.NoError(t, b.Var("h1", "out", &out))
				assert.True(t, out.Changed)
				require.ErrorIs(t, b.Var("h1", "rack", &weight), action.ErrUndefined)
				require.ErrorContains(t, b.Var("h9", "rack", &weight), "not in the batch")
				require.ErrorContains(t, b.Var("h2", "rack", weight), "give a pointer")
				looked = true
			}),
		})
		assert.True(t, looked)
	})
}

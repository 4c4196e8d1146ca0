package builtin_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/dev/fleet"
)

func TestArgvFromGoIsLiteral(t *testing.T) {
	argv := []string{"echo", "pa$WORD"}
	for want, task := range map[string]drover.Task{
		"pa$WORD": {Action: builtin.Command{Argv: argv}, Env: map[string]any{"WORD": "unused"}},
		"paasked": {Action: builtin.Command{Argv: argv, ExpandArgumentVars: new(true)}, Env: map[string]any{"WORD": "asked"}},
		"panamed": {Action: builtin.Command{}, Args: map[string]any{"argv": argv}, Env: map[string]any{"WORD": "named"}},
		"paline":  {Action: builtin.Command{Cmd: "echo pa$WORD"}, Env: map[string]any{"WORD": "line"}},
	} {
		assert.Equal(t, want, fleet.Locally(t, task).Result("here", "command").Data["stdout"])
	}
}

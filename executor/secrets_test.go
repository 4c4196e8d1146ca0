package executor_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

const mask = "********"

func TestSecretsThatAJobReturnsAreMasked(t *testing.T) {
	job := polled(jsonJob{Script: `echo '{"said": "hunter2", "warnings": ["hunter2"], "_ansible_new_secrets": ["hunter2"]}'`})
	rec, err := fleet.RunHere(t, drover.Runner{}, job, fleet.Assert("r.said | length == 7 and '_ansible_new_secrets' not in r"), fleet.Note("hunter2"))
	require.NoError(t, err)
	assert.NotContains(t, fleet.Shown(t, rec), "hunter2")
}

func TestSecretsThatAModuleReturnsAreMasked(t *testing.T) {
	dir := t.TempDir()
	script := `#!/bin/sh
# WANT_JSON
echo '{"failed": true, "msg": "bad hunter2", "_ansible_new_secrets": ["hunter2"]}'`
	require.NoError(t, os.WriteFile(dir+"/login", []byte(script), 0o600))
	module := python.Module{Name: "login", Library: &python.Library{Modules: []string{dir}}}
	rewording := fleet.Do(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
		out, err := module.Run(ctx, req)
		return result.Outcome{Failed: true, Msg: fmt.Sprint(out.Data)}, err
	})
	for _, a := range []action.ActionPlugin{module, rewording} {
		rec, err := fleet.RunHere(t, drover.Runner{}, drover.Task{Action: a})
		require.ErrorIs(t, err, drover.ErrFailed)
		assert.Contains(t, fleet.Shown(t, rec), "bad "+mask)
		assert.NotContains(t, fleet.Shown(t, rec), "_ansible_new_secrets")
	}
}

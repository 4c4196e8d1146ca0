package playbook_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

func TestRefreshDropsAHostThatIsGone(t *testing.T) {
	fsys := tree("hosts", "h1\nh2\n", "site.yml", playOf(
		"{retire: , run_once: true}", "meta: refresh_inventory", "{name: after, assert: {that: \"ansible_play_hosts == ['h1']\"}}"))
	retire := action.Define(action.Info{Name: "retire"}, func(context.Context, *action.Request, struct{}) (result.Outcome, error) {
		fsys["hosts"].Data = []byte("h1\n")
		return result.Outcome{}, nil
	})
	l := &playbook.Loader{FS: fsys, Actions: map[string]action.ActionPlugin{"retire": retire(struct{}{})}}
	inv, err := l.Inventory(t.Context(), "hosts")
	require.NoError(t, err)
	rec, err := runSite(t, l, drover.Runner{}, inv)
	require.NoError(t, err)
	assert.Equal(t, []string{"ok: retire", "ok: meta", "ok: after"}, rec.Trace("h1"))
	assert.Empty(t, rec.Trace("h2"))
}

package playbook_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// tree makes a file system of alternating names and contents.
func tree(namesAndContents ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for i := 0; i < len(namesAndContents); i += 2 {
		fsys[namesAndContents[i]] = &fstest.MapFile{Data: []byte(namesAndContents[i+1]), Mode: 0o644}
	}
	return fsys
}

// playOf is a playbook whose tasks start on line 4.
func playOf(tasks ...string) string {
	return "- hosts: all\n  gather_facts: false\n  tasks:\n    - " + strings.Join(tasks, "\n    - ") + "\n"
}

// runSite runs the loader's site.yml.
func runSite(t *testing.T, l *playbook.Loader, runner drover.Runner, inv inventory.Inventory) (*drovertest.Recorder, error) {
	t.Helper()
	plays, err := l.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	var rec drovertest.Recorder
	runner.Callbacks = []result.Handler{&rec}
	if _, err = runner.Run(t.Context(), inv, plays...); err != nil {
		for _, res := range drovertest.Events[*result.TaskResult](&rec) {
			err = fmt.Errorf("%w\n%s: %s: %s", err, res.Status, res.Task.Name, res.Msg)
		}
	}
	return &rec, err
}

// runOnFake is runSite on one fake host, h1.
func runOnFake(t *testing.T, l *playbook.Loader, rules ...drovertest.Rule) (*drovertest.Recorder, error) {
	t.Helper()
	return runSite(t, l, drover.Runner{}, drovertest.Inventory(drovertest.NewHost(t, "h1", rules...)))
}

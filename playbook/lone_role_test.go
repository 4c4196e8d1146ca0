package playbook_test

import (
	"context"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/playbook"
)

func TestARoleIsATaskOfAGoPlay(t *testing.T) {
	loader := playbook.Loader{FS: tree(
		"roles/base/tasks/main.yml", "- {name: base, debug: }",
		"roles/web/meta/main.yml", "dependencies: [base]",
		"roles/web/defaults/main.yml", "{port: 80, root: /srv}",
		"roles/web/templates/site.j2", "{{ root }}:{{ port }}",
		"roles/web/tasks/main.yml", "- {name: site, template: {src: site.j2, dest: /etc/site}, notify: reload, tags: conf}",
		"roles/web/handlers/main.yml", "- {name: reload, command: 'true', environment: {PORT: '{{ port }}'}}",
	)}
	role, err := loader.Role(context.Background(), "web")
	require.NoError(t, err)
	role.Vars = map[string]any{"port": 8080}
	role.Become = &connection.Become{User: "www"}
	included := drover.Task{Include: func(action.Vars) (executor.Included, error) {
		return executor.Included{Name: "web", Tasks: []drover.Task{role}}, nil
	}}
	for _, task := range []drover.Task{role, {Block: &drover.Block{Tasks: []drover.Task{role}}}, included} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			f.Must(task, fleet.Assert("root is undefined"))
			assert.Subset(t, f.Trace("h1"), []string{"ok: base : base", "changed: web : site", "changed: web : reload"})
			content, _ := f.Host(1).ReadFile("/etc/site")
			assert.Equal(t, "/srv:8080", content)
			reload := f.Host(1).Calls()[0]
			assert.Equal(t, []string{"www", "8080"}, []string{reload.User, reload.Env["PORT"]})
		})
	}

	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Tags = []string{"conf"}
		f.Must(role, drover.Task{Action: fleet.Note("").Action, Notify: []string{"web : reload"}})
		assert.Equal(t, []string{"changed: web : site", "changed: web : reload"}, f.Trace("h1"))
	})

	_, err = loader.Role(context.Background(), "mail")
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.Regexp(t, "^the role 'mail' was not found", err)
}

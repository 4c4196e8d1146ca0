package playbook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/playbook"
)

// These tests are of projects that use one file many times.

func TestUsesOfOneFileCanBeChangedApart(t *testing.T) {
	l := playbook.Loader{FS: tree(
		"site.yml", playOf("import_tasks: one.yml", "import_tasks: one.yml"),
		"one.yml", "- {command: chdir=/ ls, when: [a, b], tags: [t], notify: [h]}",
	)}
	plays, err := l.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	first := plays[0].Tasks[0].Block.Tasks[0]
	second := plays[0].Tasks[1].Block.Tasks[0]
	first.Args["chdir"] = "/changed"
	first.When.(action.All)[0] = action.Bool(false)
	first.Tags[0] = "changed"
	first.Notify[0] = "changed"
	assert.Equal(t, "/ a [t] [h]", fmt.Sprintf("%v %v %v %v", second.Args["chdir"], second.When.(action.All)[0], second.Tags, second.Notify))
}

func TestUsesOfOneFileKeepTheirOwnPlace(t *testing.T) {
	l := playbook.Loader{FS: tree(
		"site.yml", "- {hosts: all, gather_facts: false, roles: [a, b]}",
		"roles/a/tasks/main.yml", "[import_role: {name: shared}]",
		"roles/b/tasks/main.yml", "[import_role: {name: shared}]",
		"roles/a/files/name", "a",
		"roles/b/files/name", "b",
		"roles/shared/tasks/main.yml", `[import_tasks: sub/inner.yml, assert: {that: "ansible_search_path[2] == role_path + '/tasks'"}]`,
		"roles/shared/tasks/sub/inner.yml", `[assert: {that: "lookup('file', 'name') ~ lookup('file', 'beside') == ansible_parent_role_names[0] ~ '!'"}]`,
		"roles/shared/tasks/sub/beside", "!",
	)}
	_, err := runOnFake(t, &l)
	require.NoError(t, err)
}

func TestAnAliasedTextMeansWhatEachActionMakesOfIt(t *testing.T) {
	l := playbook.Loader{FS: tree("site.yml", playOf("command: &text msg=hello", "debug: *text"))}
	plays, err := l.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	assert.NotContains(t, plays[0].Tasks[0].Args, "msg")
	assert.Equal(t, map[string]any{"msg": "hello"}, plays[0].Tasks[1].Args)
}

// largeProject writes a project shaped like DebOps, and returns its playbook. It has a play for each of 200 roles,
// which also uses two common ones. Each role imports the same role of handlers, which imports 80 files.
func largeProject(b *testing.B) string {
	dir := b.TempDir()
	write := func(name, text string) {
		name = filepath.Join(dir, name)
		require.NoError(b, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(b, os.WriteFile(name, []byte(text), 0o644))
	}
	var imports, site strings.Builder
	for i := range 80 {
		fmt.Fprintf(&imports, "- {name: Import %d, import_tasks: %[1]d.yml}\n", i)
		write(fmt.Sprintf("roles/handlers/handlers/%d.yml", i), fmt.Sprintf("- {name: Restart %d, service: {name: s%[1]d, state: restarted}, when: up | bool}", i))
	}
	write("roles/handlers/handlers/main.yml", imports.String())
	for i := range 200 {
		role := fmt.Sprint("roles/r", i)
		var defaults strings.Builder
		for j := range 50 {
			fmt.Fprintf(&defaults, "r%d_%d: '{{ given | d(%[2]d) }}'\n", i, j)
		}
		write(role+"/defaults/main.yml", defaults.String())
		write(role+"/templates/conf.j2", "{{ settings | to_json }}")
		write(role+"/tasks/main.yml", "- import_role: {name: handlers}\n"+strings.Repeat(`
- {template: {src: conf.j2, dest: "{{ path }}"}, notify: Restart 1, when: wanted | bool}
- {command: "check {{ path }}", changed_when: false}
- {debconf: {name: "{{ item }}"}, loop: "{{ packages }}"}
`, 5))
		fmt.Fprintf(&site, "- {hosts: g%d, become: true, roles: [{role: r0, rules: [%[1]d]}, {role: r1, rules: [%[1]d]}, r%[1]d]}\n", i)
	}
	write("site.yml", site.String())
	return filepath.Join(dir, "site.yml")
}

func BenchmarkLargeProject(b *testing.B) {
	site := largeProject(b)
	l := playbook.Loader{Config: playbook.Config{AnsibleCore: os.Getenv("DROVER_ANSIBLE")}}
	b.Run("Load", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, err := l.Load(b.Context(), site)
			require.NoError(b, err)
		}
	})
	b.Run("Needs", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, err := l.Needs(b.Context(), site)
			require.NoError(b, err)
		}
	})
}

package playbook_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/strategy"
)

// watchedFS counts the looks at the files whose names hold "counted".
type watchedFS struct {
	files fs.FS
	looks atomic.Int64
}

func (w *watchedFS) Open(name string) (fs.File, error) {
	if strings.Contains(name, "counted") {
		w.looks.Add(1)
	}
	return w.files.Open(name)
}

func TestVarsFilesAreNotLookedUpForEachTaskAndHost(t *testing.T) {
	looks := func(keywords, task string, hosts, tasks int) int64 {
		site := playOf(strings.Repeat(task+"\n    - ", tasks)+"assert: {that: a + b == 3}") + "  " + keywords +
			"\n  vars_files: [counted.yml, [counted-absent.yml, 'counted-{{ a }}.yml'], counted-never.yml]\n"
		watched := &watchedFS{files: tree("site.yml", site, "counted.yml", "a: 1", "counted-1.yml", "b: 2",
			"inner.yml", "[include_vars: other.yml, meta: noop]", "other.yml", "c: 3",
			"hosts.ini", fmt.Sprintf("h[1:%d] ansible_connection=local", hosts))}
		l := playbook.Loader{FS: watched}
		inv, err := l.Inventory(t.Context(), "hosts.ini")
		require.NoError(t, err)
		_, err = runSite(t, &l, drover.Runner{Forks: 2}, inv)
		require.NoError(t, err)
		return watched.looks.Load()
	}
	for _, keywords := range []string{"strategy: linear", "strategy: free", "serial: 1"} {
		for _, task := range []string{"set_fact: {sum: '{{ a + b }}'}", "include_tasks: inner.yml"} {
			assert.Equal(t, looks(keywords, task, 1, 1), looks(keywords, task, 10, 10), "%s, %s", keywords, task)
		}
	}
	assert.Equal(t, looks("", "command: 'true'", 1, 3), looks("", "command: 'true'", 10, 3), "the hosts of a task share one look")
}

// meddler runs a function before each step.
type meddler func()

func (m meddler) Run(ctx context.Context, b strategy.Batch) error {
	for _, more := b.Next(); more; _, more = b.Next() {
		m()
		if err := b.Step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func TestVarsFilesAreNeverStale(t *testing.T) {
	// The rewritten file keeps its size, its time and its inode.
	const change = `cd {{ playbook_dir }}; touch -r same.yml time; echo 'same: 2' > same.yml; touch -r time same.yml; ` +
		`echo 'found: first' > first.yml; echo 'late: 1' > late.yml; rm -f gone.yml; mkdir -p vars; echo 'hidden: 2' > vars/hidden.yml`
	const before = `assert: {that: [same == 1, found == 'second', late is undefined, gone == 1, hidden == 1, named == 'a']}`
	const after = `assert: {that: [same == 2, found == 'first', late == 1, gone is undefined, hidden == 2, named == 'b']}`
	const rename = `set_fact: {letter: b, cacheable: true}`
	for _, keywords := range []string{"strategy: linear", "strategy: free"} {
		for _, task := range []string{`shell: "{{ change }}"`, `debug: {msg: "{{ lookup('pipe', change) }}"}`} {
			dir := t.TempDir()
			site := playOf(before, rename, task, after) + "  " + keywords + "\n  vars: {change: \"" + change + "\"}\n" +
				`  vars_files: [same.yml, [first.yml, second.yml], late.yml, gone.yml, hidden.yml, "{{ ansible_facts.letter | default('a') }}.yml"]`
			require.NoError(t, os.CopyFS(dir, tree("site.yml", site, "same.yml", "same: 1\n", "second.yml", "found: second",
				"gone.yml", "gone: 1", "hidden.yml", "hidden: 1", "a.yml", "named: a", "b.yml", "named: b")))
			t.Chdir(dir)
			l := playbook.Loader{Config: playbook.Config{Connection: "local"}}
			inv, err := l.Inventory(t.Context(), "h1,")
			require.NoError(t, err)
			_, err = runSite(t, &l, drover.Runner{}, inv)
			require.NoError(t, err, "%s, %s", keywords, task)
		}
	}
}

func TestVarsFilesFollowWhatAStrategyDoesBetweenTasks(t *testing.T) {
	dir := t.TempDir()
	steps := 0
	rewrite := func() {
		steps++
		assert.NoError(t, os.WriteFile(filepath.Join(dir, "steps.yml"), fmt.Appendf(nil, "steps: %d", steps), 0o600))
	}
	site := playOf("assert: {that: steps == 1}", "assert: {that: steps == 2}") + "  strategy: own\n  vars_files: [steps.yml]\n"
	require.NoError(t, os.CopyFS(dir, tree("site.yml", site, "steps.yml", "steps: 0")))
	_, err := runOnFake(t, &playbook.Loader{FS: os.DirFS(dir), Strategies: map[string]strategy.Strategy{"own": meddler(rewrite)}})
	require.NoError(t, err)
}

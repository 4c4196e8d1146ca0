package playbook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
)

// doubling returns a site and 40 files. In name and content, THIS, NEXT and AFTER stand for their numbers.
func doubling(site, name, content, last string) fstest.MapFS {
	files := []string{"site.yml", site}
	for i := range 42 {
		numbers := strings.NewReplacer("THIS", fmt.Sprint(i), "NEXT", fmt.Sprint(i+1), "AFTER", fmt.Sprint(i+2))
		if i >= 40 {
			content = last
		}
		files = append(files, numbers.Replace(name), numbers.Replace(content))
	}
	return tree(files...)
}

func TestFilesThatDoubleAreRefused(t *testing.T) {
	twice := func(entry string) string { return entry + "\n" + entry }
	const want = "more than the limit of 2000 tasks"
	for kind, fsys := range map[string]fstest.MapFS{
		"tasks":        doubling(playOf("import_tasks: 0.yml"), "THIS.yml", twice("- import_tasks: NEXT.yml"), "- ping:"),
		"playbooks":    doubling("- import_playbook: 0.yml", "THIS.yml", twice("- import_playbook: NEXT.yml"), "- hosts: all"),
		"roles":        doubling(playOf("import_role: {name: r0}"), "roles/rTHIS/tasks/main.yml", twice("- import_role: {name: rNEXT}"), "- ping:"),
		"dependencies": doubling("- {hosts: all, roles: [r0]}", "roles/rTHIS/meta/main.yml", "dependencies: [rNEXT, rAFTER]", ""),
	} {
		_, err := (&playbook.Loader{FS: fsys}).LoadWithin(t.Context(), 2000, "site.yml")
		assert.ErrorContains(t, err, want, kind)
	}
	l := playbook.Loader{FS: doubling(playOf("include_tasks: 0.yml"), "THIS.yml", twice("- include_tasks: NEXT.yml"), "- debug:")}
	plays, err := l.LoadWithin(t.Context(), 2000, "site.yml")
	require.NoError(t, err)
	_, err = new(drover.Runner).Run(t.Context(), drovertest.Inventory(drovertest.NewHost(t, "h1")), plays...)
	assert.ErrorContains(t, err, want)
}

func TestAnIncludeCountsOnceForAllHostsItemsAndRuns(t *testing.T) {
	l := playbook.Loader{FS: tree("site.yml", playOf("include_tasks: outer.yml"),
		"outer.yml", `- {include_tasks: inner.yml, loop: "{{ range(20) }}"}`, "inner.yml", "- debug:")}
	plays, err := l.LoadWithin(t.Context(), 50, "site.yml")
	require.NoError(t, err)
	for range 3 {
		_, err = new(drover.Runner).Run(t.Context(), drovertest.Inventory(drovertest.NewHost(t, "h1"), drovertest.NewHost(t, "h2")), plays...)
		require.NoError(t, err)
	}
}

func TestEndlessInputIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs /dev/zero and a shell")
	}
	huge := filepath.Join(t.TempDir(), "huge")
	require.NoError(t, os.WriteFile(huge, nil, 0o600))
	require.NoError(t, os.Truncate(huge, 1<<30))
	const stream = "/dev/zero is larger than the limit of 8 MiB"
	lookup := func(args string) string { return `debug: {msg: "{{ lookup(` + args + `, errors='ignore') }}"}` }
	for task, want := range map[string]string{
		lookup("'file', '/dev/zero'"):                     stream,
		lookup("'template', '/dev/zero'"):                 stream,
		lookup("'template', 'including.j2'"):              stream,
		lookup("'csvfile', 'a', file='/dev/zero'"):        stream,
		lookup("'file', '" + huge + "'"):                  "larger than the limit of 128 MiB",
		lookup("'pipe', 'cat /dev/zero'"):                 "output is larger than the limit of 128 MiB",
		lookup("'lines', 'yes | head -n 5000000'"):        "more than 4194304 lines",
		lookup("'nested', [range(999)] * 99, range(999)"): "more than 8388608 items in all",
		"include_vars: /dev/zero":                         stream,
		"include_tasks: /dev/zero":                        stream,
		"include_vars: " + huge:                           "larger than the limit of 256 MiB",
	} {
		_, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", playOf(task), "including.j2", "{% include '/dev/zero' %}")})
		assert.ErrorContains(t, err, want, task)
	}
	var l playbook.Loader
	_, err := l.Inventory(t.Context(), "/dev/zero")
	assert.ErrorContains(t, err, stream)
	_, err = l.VaultKey(t.Context(), "/dev/zero")
	assert.ErrorContains(t, err, stream)
}

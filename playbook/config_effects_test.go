package playbook_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/playbook"
)

func TestAnsibleVersionCanBeSet(t *testing.T) {
	l := &playbook.Loader{Config: playbook.Config{AnsibleVersion: "2.18.11"}, FS: tree("site.yml", playOf(
		`assert: {that: "ansible_version == {'string': '2.18.11', 'full': '2.18.11', 'major': 2, 'minor': 18, 'revision': 11}"}`,
		`assert: {that: "hostvars[inventory_hostname].ansible_version.minor == 18"}`,
	))}
	_, err := runOnFake(t, l)
	require.NoError(t, err)
}

func TestMeaninglessSettingsAreRefused(t *testing.T) {
	for want, config := range map[string]playbook.Config{
		`not "2.18"`:      {AnsibleVersion: "2.18"},
		`not "deep"`:      {HashBehaviour: "deep"},
		"jinja2.ext.i18n": {JinjaExtensions: []string{"jinja2.ext.i18n"}},
	} {
		l := playbook.Loader{Config: config, FS: tree("site.yml", playOf("ping:"))}
		_, err := l.Load(t.Context(), "site.yml")
		assert.ErrorContains(t, err, want)
	}
}

func TestATagWithoutItsExtensionNamesTheSetting(t *testing.T) {
	for text, extension := range map[string]string{
		"{% do 1 %}": "jinja2.ext.do",
		"{% for i in 'a' %}{% continue %}{% endfor %}": "jinja2.ext.loopcontrols",
	} {
		want := extension + " in the setting jinja2_extensions"
		_, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", playOf(`debug: {msg: "`+text+`"}`))})
		assert.ErrorContains(t, err, want)

		play := drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: builtin.SetFact{Vars: map[string]any{"x": action.Template(text)}}}}}
		recap, err := new(drover.Runner).Run(t.Context(), drovertest.Inventory(anyHost(t)), play)
		assert.ErrorContains(t, err, want)
		assert.Nil(t, recap, "a play in Go is refused before it starts")
	}
}

func TestDictionariesAreMergedInAResumedRun(t *testing.T) {
	files := tree("a.yml", "x: {a: 1}", "b.yml", "x: {b: 1}", "gate.yml", "open: false", "site.yml", `
- hosts: all
  gather_facts: false
  vars: {x: {play: 1}}
  vars_files: [gate.yml]
  tasks:
    - {include_vars: "{{ item }}", loop: [a.yml, b.yml]}
    - set_fact: {x: {set: 1}}
    - add_host: {name: new, groups: later, y: {a: 1}}
    - add_host: {name: new, y: {b: 1}}
    - {name: gate, assert: {that: open}}
    - assert: {that: ["x == {'play': 1, 'a': 1, 'b': 1, 'set': 1}", "hostvars.new.y == {'a': 1, 'b': 1}"]}
`)
	l := &playbook.Loader{Config: playbook.Config{HashBehaviour: "merge"}, FS: files}
	runner := drover.Runner{Journal: journal.File(filepath.Join(t.TempDir(), "journal"))}
	inv := drovertest.Inventory(anyHost(t))
	_, err := runSite(t, l, runner, inv)
	require.ErrorContains(t, err, "gate")

	files["gate.yml"].Data = []byte("open: true")
	_, err = runSite(t, l, runner, inv)
	require.NoError(t, err)
}

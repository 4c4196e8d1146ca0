package playbook_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

func TestLoadErrorsPointAtTheMistake(t *testing.T) {
	for _, tt := range []struct {
		site, at, want string
	}{
		{playOf("{ping: , regster: r}"), "site.yml:4:16", "'regster' is not a valid attribute for a Task; did you mean 'register'?"},
		{"- hosts: all\n  taks: []\n", "site.yml:2:3", "did you mean 'tasks'?"},
		{playOf("comand: ls"), "site.yml:4:7", "did you mean 'command'?"},
		{playOf("ansible.builtin.nothing:"), "site.yml:4:7", "couldn't resolve module/action"},
		{playOf("{ping: , debug: }"), "site.yml:4:16", "conflicting action statements: ping, debug"},
		{playOf("name: only a name"), "site.yml:4:7", "no module/action detected"},
		{playOf("include: other.yml"), "site.yml:4:7", "use include_tasks or import_tasks"},
		{playOf("{ping: , debugger: always}"), "site.yml:4:26", "not supported"},
		{playOf("{import_tasks: loop.yml}"), "loop.yml:1:3", "imports itself"},
		{playOf("{import_role: {name: a}}"), "roles/b/meta/main.yml:1:16", "depends on itself"},
		{playOf("{include_tasks: loop.yml, become: true}"), "site.yml:4:33", "use apply"},
		{playOf(`import_tasks: "{{ fact }}.yml"`), "site.yml:4:7", "evaluated while loading"},
		{"- import_playbook: site.yml\n", "site.yml:1:3", "imports itself"},
		{"- hosts: all\n  strategy: fast\n", "site.yml:2:13", "Invalid play strategy"},
		{"hosts: all\n", "site.yml:1:1", "must be a list"},
		{"- hosts: all\n  name:\u00a0x\n  tasks: []\n", "site.yml:", "no-break space"},
		{"```yaml\n- hosts: all\n```\n", "site.yml:1:1", "Markdown fence"},
		{"- hosts: all\n\ttasks: []\n", "site.yml:2:", "tab"},
	} {
		l := playbook.Loader{FS: tree("site.yml", tt.site, "loop.yml", "- import_tasks: loop.yml",
			"roles/a/meta/main.yml", "dependencies: [b]", "roles/b/meta/main.yml", "dependencies: [a]")}
		_, err := l.Load(t.Context(), "site.yml")
		var located *playbook.Error
		if assert.ErrorAs(t, err, &located, tt.site) {
			assert.Contains(t, fmt.Sprintf("%s:%d:%d", located.File, located.Line, located.Column), tt.at, tt.site)
			assert.ErrorContains(t, err, tt.want)
		}
	}
}

func TestErrorShowsTheLine(t *testing.T) {
	l := playbook.Loader{FS: tree("site.yml", playOf("{import_role: {name: absent}}"), "empty.yml", "# nothing\n")}
	_, err := l.Load(t.Context(), "site.yml")
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, "- {import_role: {name: absent}}")
	_, err = l.Load(t.Context(), "empty.yml")
	assert.ErrorContains(t, err, "the playbook is empty")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := playOf("debug:\n        msg: |\n          é 世界\n          two")
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	powerShell := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(crlf)) {
		powerShell = append(powerShell, byte(unit), byte(unit>>8))
	}
	for _, saved := range []string{text, crlf, "\ufeff" + crlf, string(powerShell), "---\n" + text + "..."} {
		rec, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", saved)})
		require.NoError(t, err)
		assert.Equal(t, "é 世界\ntwo\n", rec.Result("h1", "debug").Msg)
	}
}

func TestEmbeddedRoleRunsOnAFakeHost(t *testing.T) {
	l := &playbook.Loader{FS: tree(
		"site.yml", "- hosts: web\n  roles: [app]\n",
		"HOSTS.YML", "web: {hosts: {h1: {port: 81}}}",
		"group_vars/web.yml", "title: '{{ ansible_os_family }} site'",
		"roles/app/defaults/main.yml", "port: 80",
		"roles/app/templates/app.j2", "{% include 'part.j2' %} on {{ port }}\n",
		"roles/app/templates/part.j2", "{{ title }}",
		"roles/app/tasks/main.yml", "- template: src=app.j2 dest=/app.conf\n  notify: restart",
		"roles/app/handlers/main.yml", "- {name: restart, command: appctl restart}",
	)}
	inv, err := l.Inventory(t.Context(), "HOSTS.YML")
	require.NoError(t, err)
	host := drovertest.NewHost(t, "h1", drovertest.Rule{Command: "appctl restart"})
	host.Facts, inv.Hosts[0].Dialer = map[string]any{"os_family": "Debian"}, host
	for range 2 {
		_, err = runSite(t, l, drover.Runner{}, inv)
		require.NoError(t, err)
	}
	content, _ := host.ReadFile("/app.conf")
	assert.Equal(t, "Debian site on 81\n", content)
	assert.Equal(t, []string{"appctl restart"}, host.Commands())
}

type counted struct{ runs *int }

func (c counted) Run(ctx context.Context, b strategy.Batch) error {
	*c.runs++
	return strategy.Linear{}.Run(ctx, b)
}

func TestIgnoringErrorsDoesNotHideAMissingLookup(t *testing.T) {
	rec, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", playOf(`debug: {msg: "{{ lookup('acme.cmdb.owner', errors='ignore') }}"}`))})
	require.Error(t, err)
	assert.Contains(t, rec.Result("h1", "debug").Msg, "No lookup named 'acme.cmdb.owner'")
}

func TestProgramsOwnPluginsByName(t *testing.T) {
	type args struct{ Pool string }
	drain := action.Define(action.Info{Name: "drain"}, func(_ context.Context, _ *action.Request, in args) (result.Outcome, error) {
		return result.Outcome{Msg: in.Pool}, nil
	})
	var runs int
	rec, err := runOnFake(t, &playbook.Loader{
		FS: tree("site.yml", playOf(
			`{acme.lb.drain: "pool={{ item | shout(end='!') }}", with_pools: [x], when: "item is long", name: own}`,
			`{name: broken, debug: {msg: "{{ 1 | buggy }}"}, ignore_errors: true}`,
		)+"  strategy: counted\n"),
		Actions:    map[string]action.ActionPlugin{"acme.lb.drain": drain(args{})},
		Strategies: map[string]strategy.Strategy{"counted": counted{&runs}},
		Filters: map[string]playbook.Func{
			"shout": func(args []any, o map[string]any) (any, error) { return fmt.Sprint(args[0], o["end"]), nil },
			"buggy": func([]any, map[string]any) (any, error) { panic("boom") },
		},
		Tests: map[string]playbook.Func{"long": func(args []any, _ map[string]any) (any, error) { return len(args[0].(string)) > 1, nil }},
		Lookups: map[string]playbook.Lookup{"pools": func(_ context.Context, v action.Vars, terms []any, _ map[string]any) ([]any, error) {
			return append(terms, "{{ 1 }} "+v.Host()), nil
		}},
	})
	require.NoError(t, err)
	items := drovertest.Events[*result.ItemResult](rec)
	require.Len(t, items, 2)
	assert.Equal(t, result.Skipped, items[0].Status)
	assert.Equal(t, "{{ 1 }} h1!", items[1].Msg)
	assert.Contains(t, rec.Result("h1", "broken").Msg, "panic: boom")
	assert.Equal(t, 1, runs)
}

func TestLoadedPlayTakesGoTasksAndServesConcurrentRuns(t *testing.T) {
	l := playbook.Loader{FS: tree(
		"site.yml", playOf("include_tasks: more.yml")+"  vars: {seen: []}\n  environment: {WHO: '{{ who }}'}\n",
		"more.yml", `- set_fact: {mine: "{{ seen.append(who) or seen }}"}`,
	)}
	plays, err := l.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	plays[0].Tasks = append(plays[0].Tasks, drover.Task{Action: builtin.Command{}, Args: map[string]any{"argv": drover.Expr("mine + seen")}})
	var runs sync.WaitGroup
	for _, who := range []string{"a", "b", "c"} {
		runs.Go(func() {
			host, runner := drovertest.NewHost(t, "h1", drovertest.Rule{Command: who}), drover.Runner{ExtraVars: map[string]any{"who": who}}
			if _, err := runner.Run(t.Context(), drovertest.Inventory(host), plays...); assert.NoError(t, err) {
				assert.Equal(t, map[string]string{"WHO": who}, host.Calls()[0].Env)
			}
		})
	}
	runs.Wait()
}

func TestRunawaysHitALimit(t *testing.T) {
	for task, want := range map[string]string{
		"include_tasks: again.yml":                                      "does one include itself?",
		`{debug: {msg: "{{ a }}"}, vars: {a: "{{ b }}", b: "{{ a }}"}}`: "ecurs",
		`debug: {msg: "{{ lookup('template', 'self.j2') }}"}`:           "ecurs",
		`debug: {msg: "{{ 'x' * 10 ** 12 }}"}`:                          "limit",
	} {
		_, err := runOnFake(t, &playbook.Loader{FS: tree(
			"site.yml", playOf(task), "again.yml", "- include_tasks: again.yml", "self.j2", "{{ lookup('template', 'self.j2') }}")})
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.ErrorContains(t, err, want)
	}
}

func TestUndefinedVariableIsLocated(t *testing.T) {
	_, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", playOf("template: src=t.j2 dest=/x"), "templates/t.j2", "one\n{{ absent }}")})
	assert.ErrorContains(t, err, "templates/t.j2:2")
	assert.ErrorContains(t, err, "'absent' is undefined")
}

func TestBrokenConditionals(t *testing.T) {
	l := &playbook.Loader{FS: tree("site.yml", playOf("{ping: , when: inventory_hostname}"))}
	_, err := runOnFake(t, l)
	assert.ErrorContains(t, err, "boolean")
	l.Config.AllowBrokenConditionals = true
	_, err = runOnFake(t, l, drovertest.Rule{Command: "*"})
	assert.NoError(t, err)
}

func TestParallelLoopFromYAML(t *testing.T) {
	var together sync.WaitGroup
	together.Add(3)
	meet := drovertest.Rule{Command: "meet *", Run: func(context.Context, drovertest.Call, io.Writer, io.Writer) int {
		together.Done()
		together.Wait()
		return 0
	}}
	_, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", playOf(
		`{command: "meet {{ item }}", loop: [a, b, c], loop_control: {parallel: 3}, register: r}`,
		`assert: {that: "r.results | map(attribute='item') == ['a', 'b', 'c']"}`,
	))}, meet)
	assert.NoError(t, err)
}

func TestPrompts(t *testing.T) {
	l := &playbook.Loader{FS: tree("site.yml", playOf(`debug: {msg: "{{ secret }} {{ colour }} {{ given }}"}`)+`  vars_prompt:
    - {name: secret, prompt: Password}
    - {name: colour, private: false, default: blue}
    - {name: given}
`)}
	var asked []string
	runner := drover.Runner{ExtraVars: map[string]any{"given": "extra"}, Prompt: func(_ context.Context, question string, private bool) (string, error) {
		asked = append(asked, fmt.Sprint(question, " ", private))
		return map[bool]string{true: "{{ 1 }}"}[private], nil
	}}
	inv := drovertest.Inventory(drovertest.NewHost(t, "h1"))
	rec, err := runSite(t, l, runner, inv)
	require.NoError(t, err)
	assert.Equal(t, "{{ 1 }} blue extra", rec.Result("h1", "debug").Msg)
	assert.Equal(t, []string{"Password true", "input for colour [blue] false"}, asked)

	_, err = runSite(t, l, drover.Runner{}, inv)
	assert.ErrorContains(t, err, "secret")
}

func TestRoleInACollection(t *testing.T) {
	rec, err := runOnFake(t, &playbook.Loader{
		Config: playbook.Config{CollectionsPath: []string{"installed"}},
		FS: tree(
			"site.yml", "- {hosts: all, gather_facts: false, collections: [acme.web], roles: [front]}",
			"installed/ansible_collections/acme/web/roles/front/meta/main.yml", "dependencies: [base]",
			"installed/ansible_collections/acme/web/roles/base/tasks/main.yml", `- debug: {msg: "{{ ansible_collection_name }}"}`,
		),
	})
	require.NoError(t, err)
	assert.Equal(t, "acme.web", rec.Result("h1", "acme.web.base : debug").Msg)
}

func TestExtraVarsForms(t *testing.T) {
	l := &playbook.Loader{FS: tree("site.yml", playOf(`debug: {msg: "{{ [a, b, c, d] | to_json }}"}`), "v.yml", "{c: 0644, d: old}")}
	extra, err := l.Vars(t.Context(), `a=1 b="x {{ a }}"`, "@v.yml", `{"d": [true]}`)
	require.NoError(t, err)
	rec, err := runSite(t, l, drover.Runner{ExtraVars: extra}, drovertest.Inventory(drovertest.NewHost(t, "h1")))
	require.NoError(t, err)
	assert.Equal(t, `["1", "x 1", 420, [true]]`, rec.Result("h1", "debug").Msg)
	_, err = l.Vars(t.Context(), "a=two words")
	assert.ErrorContains(t, err, "quote a value")
}

func TestHostsAgreeOnAPasswordsNewSalt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(file, []byte("hunter2\n"), 0o600))
	l := &playbook.Loader{FS: tree("site.yml", playOf(
		`set_fact: {hash: "{{ lookup('password', file, encrypt='md5_crypt') }}"}`,
		`assert: {that: "hash == lookup('password', file, encrypt='md5_crypt')"}`,
	))}
	inv, err := l.Inventory(t.Context(), "a,b,c,d,e,f,g,h")
	require.NoError(t, err)
	_, err = runSite(t, l, drover.Runner{ExtraVars: map[string]any{"file": file}}, inv)
	assert.NoError(t, err)
}

func TestTestsOnPathsSeeEmbeddedFiles(t *testing.T) {
	l := &playbook.Loader{FS: tree("files/a.txt", "$ANSIBLE_VAULT;1.1;AES256\n", "site.yml", playOf(`vars: {dir: "{{ playbook_dir }}/files", a: "{{ dir }}/a.txt"}
      assert: {that: [dir is directory, a is exists, a is file, a is link_exists, a is not link, a is vaulted_file, a is same_file(a),
        "(dir ~ '/b') is not exists", "(dir ~ '/*.txt') | fileglob == [a]"]}`))}
	_, err := runOnFake(t, l)
	assert.NoError(t, err)
}

func TestAnImportNamedAfterTheRunIsRefusedAndNotGuessed(t *testing.T) {
	l := playbook.Loader{FS: tree("site.yml", playOf(`import_tasks: "{{ 'dry' if ansible_check_mode | default(false) else 'real' }}.yml"`), "real.yml", "")}
	_, err := l.Load(t.Context(), "site.yml")
	require.ErrorContains(t, err, "'ansible_check_mode' is not known until a run begins")

	l.ExtraVars = map[string]any{"ansible_check_mode": false}
	_, err = l.Load(t.Context(), "site.yml")
	assert.NoError(t, err)
}

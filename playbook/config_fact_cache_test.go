package playbook_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// cachingSite runs playbooks on the local hosts a and b, with one cache.
type cachingSite struct {
	t      *testing.T
	loader playbook.Loader
	runner drover.Runner
	files  fstest.MapFS
	dir    string
}

func newCachingSite(t *testing.T) *cachingSite {
	s := &cachingSite{t: t, dir: filepath.Join(t.TempDir(), "facts"), files: tree("site.yml", "")}
	s.loader.FS = s.files
	s.loader.Config = playbook.Config{Connection: "local", Gathering: "smart", FactCache: playbook.FactCache{Dir: s.dir}}
	return s
}

// run returns how many hosts had their facts gathered, and were not replayed.
func (s *cachingSite) run(text string) (gathered int, err error) {
	s.files["site.yml"].Data = []byte(text)
	inv, err := s.loader.Inventory(s.t.Context(), "a,b")
	require.NoError(s.t, err)
	rec, err := runSite(s.t, &s.loader, s.runner, inv)
	for _, res := range drovertest.Events[*result.TaskResult](rec) {
		if res.Task.Name == "Gathering Facts" && !res.Task.Replayed {
			gathered++
		}
	}
	return gathered, err
}

func (s *cachingSite) expect(gathered int, text string) {
	s.t.Helper()
	got, err := s.run(text)
	require.NoError(s.t, err)
	assert.Equal(s.t, gathered, got, "hosts whose facts were gathered")
}

func (s *cachingSite) stored() []string {
	names, err := filepath.Glob(filepath.Join(s.dir, "*"))
	require.NoError(s.t, err)
	for i, name := range names {
		names[i] = filepath.Base(name)
	}
	return names
}

func gathering(hosts string, tasks ...string) string {
	text := "- hosts: " + hosts + "\n  gather_subset: ['!all', '!min', user]\n  tasks:\n"
	for _, task := range tasks {
		text += "    - " + task + "\n"
	}
	return text
}

func TestFactsOutlastARun(t *testing.T) {
	s := newCachingSite(t)
	s.expect(1, gathering("a",
		`set_fact: {kept: "{{ '{' ~ '{ 1 }}' }}", ansible_host: elsewhere, cacheable: true}`,
		`set_fact: {fleeting: 1}`,
		`{set_fact: {given: 1, cacheable: true}, delegate_to: b, delegate_facts: true}`))
	assert.Equal(t, []string{"s1_a", "s1_b"}, s.stored())

	s.expect(0, gathering("a",
		`assert: {that: [ansible_user_id is defined, kept | length == 7, ansible_facts.kept == kept, fleeting is undefined, ansible_host == 'a']}`,
		`assert: {that: hostvars.b.given == 1}`,
		`{set_fact: {second: 2, cacheable: true}, delegate_to: b, delegate_facts: true}`))
	s.expect(1, gathering("b", `assert: {that: [given + second == 3, hostvars.a.ansible_facts.user_id == ansible_user_id]}`))

	s.expect(0, gathering("a", "meta: clear_facts", "assert: {that: kept is undefined}"))
	assert.Equal(t, []string{"s1_b"}, s.stored())

	s.loader.Config.FactCache.Flush = true
	s.expect(1, gathering("a", "assert: {that: hostvars.b.given is undefined}")+gathering("a"))
	assert.Equal(t, []string{"s1_a"}, s.stored())
}

func TestACorruptCacheEndsOneRun(t *testing.T) {
	for _, hosts := range []string{"a", "b"} {
		s := newCachingSite(t)
		require.NoError(t, os.Mkdir(s.dir, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(s.dir, "s1_b"), []byte("{"), 0o600))
		text := gathering(hosts, `{debug: {msg: "{{ hostvars.b.x | default(0) }}"}, ignore_errors: true}`)
		_, err := s.run(text)
		require.ErrorContains(t, err, "s1_b: invalid JSON")
		_, err = s.run(text)
		require.NoError(t, err)
	}
}

func TestFakesNeverReachTheCache(t *testing.T) {
	text := gathering("all", "set_fact: {fake: 1, cacheable: true}", "assert: {that: real is undefined}", "meta: clear_facts")
	prepared := func() (s *cachingSite, check func()) {
		s = newCachingSite(t)
		s.expect(1, gathering("a", "set_fact: {real: 1, cacheable: true}"))
		before, err := os.ReadFile(filepath.Join(s.dir, "s1_a"))
		require.NoError(t, err)
		return s, func() {
			after, err := os.ReadFile(filepath.Join(s.dir, "s1_a"))
			require.NoError(t, err)
			assert.Equal(t, before, after)
			assert.Equal(t, []string{"s1_a"}, s.stored())
		}
	}

	s, check := prepared()
	s.loader.Config.FactCache.Flush = true
	s.files["site.yml"].Data = []byte(text)
	_, err := runSite(t, &s.loader, s.runner, drovertest.Inventory(drovertest.NewHost(t, "a")))
	require.NoError(t, err)
	check()

	s, check = prepared()
	s.loader.Config.FactCache.Flush = true
	s.loader.Config.Connection = "fake"
	fakes := map[string]connection.Dialer{"a": drovertest.NewHost(t, "a"), "b": drovertest.NewHost(t, "b")}
	s.loader.Connections = map[string]playbook.Connector{
		"fake": func(host string, _ action.Vars) (connection.Dialer, error) { return fakes[host], nil },
	}
	s.expect(2, text)
	check()

	s, check = prepared()
	s.runner.Executor = drovertest.Stubs{}
	s.expect(1, gathering("all", "set_fact: {fake: 1, cacheable: true}", "meta: clear_facts"))
	check()
}

func TestAResumedRunStartsFromTheSameCachedFacts(t *testing.T) {
	for _, change := range []string{"none", "lost", "flush"} {
		t.Run(change, func(t *testing.T) {
			s := newCachingSite(t)
			s.expect(1, gathering("a", "{set_fact: {token: hidden-word, cacheable: true}, no_log: true}"))
			name := filepath.Join(t.TempDir(), "journal")
			s.runner.Journal = journal.File(name)
			s.loader.Config.FactCache.Flush = change == "flush"
			gate := filepath.Join(t.TempDir(), "gate")
			s.files["once.yml"] = &fstest.MapFile{Data: []byte(`
- set_fact: {begun: 1, cacheable: true}
- command: test -e ` + gate + `
- set_fact: {ended: 1}
`)}
			text := gathering("all",
				"{include_tasks: once.yml, when: begun is undefined}",
				"assert: {that: [ended == 1, ansible_facts.user_id is string]}",
				"{assert: {that: token | length == 11}, when: inventory_hostname == 'a' and token is defined}")
			_, err := s.run(text)
			require.ErrorContains(t, err, "non-zero")
			require.NoError(t, os.WriteFile(gate, nil, 0o600))

			if change == "lost" {
				require.NoError(t, os.RemoveAll(s.dir))
				_, err = s.run(text)
				require.ErrorContains(t, err, "the fact cache no longer has the value of ansible_user_id")
				assert.Empty(t, s.stored(), "what is replayed is not made to look fresh")
			} else {
				s.expect(0, text)
				assert.Equal(t, []string{"s1_a", "s1_b"}, s.stored())
			}
			data, err := os.ReadFile(name)
			require.NoError(t, err)
			assert.NotContains(t, string(data), "hidden-word")
		})
	}
}

func TestAJournalWithNoKeyHoldsNoCachedFact(t *testing.T) {
	for _, fact := range []string{"ansible_token", "ansible_local", "ansible_hostname", "gather_subset", "token"} {
		s := newCachingSite(t)
		s.expect(1, gathering("a", "{set_fact: {"+fact+": hidden-word, cacheable: true}, no_log: true}"))
		name := filepath.Join(t.TempDir(), "journal")
		s.runner.Journal = journal.File(name)
		gate := filepath.Join(t.TempDir(), "gate")
		text := gathering("a", "command: test -e "+gate, "assert: {that: ["+fact+" | length == 11, ansible_user_id is string]}")
		_, err := s.run(text)
		require.ErrorContains(t, err, "non-zero")
		require.NoError(t, os.WriteFile(gate, nil, 0o600))
		s.expect(0, text)
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.NotContains(t, string(data), "hidden-word", fact)
	}
}

// The journal was written by a real run that had its facts from the cache, and never changes.
func TestAStoredJournalWithCachedFactsResumes(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("../testdata/formats/journal-cached")))
	text, err := os.ReadFile(filepath.Join(dir, "site.yml"))
	require.NoError(t, err)
	s := newCachingSite(t)
	s.files["gate.yml"] = &fstest.MapFile{Data: []byte("open: true")}
	s.runner.Journal = journal.File(filepath.Join(dir, "v1-clear"))
	s.expect(0, string(text))
}

func TestAnsibleAndDroverShareACache(t *testing.T) {
	program := filepath.Join(testenv.Ansible(t), "bin", "ansible-playbook")
	s := newCachingSite(t)
	const values = `{text: !unsafe "{{ 1 }}", more: [1.0, é, null], day: 2020-01-02, moment: 2020-01-02 03:04:05.5}`
	s.expect(1, gathering("a", "set_fact: {ours: "+values+", cacheable: true}"))

	work := t.TempDir()
	text := gathering("a", "set_fact: {theirs: "+values+", cacheable: true}", "assert: {that: ours == theirs}")
	require.NoError(t, os.WriteFile(filepath.Join(work, "site.yml"), []byte(text), 0o600))
	cmd := exec.CommandContext(t.Context(), program, "-i", "a,", "-c", "local", "site.yml")
	cmd.Dir = work
	cmd.Env = append(os.Environ(), "HOME="+work, "LC_ALL=C.UTF-8",
		"ANSIBLE_GATHERING=smart", "ANSIBLE_CACHE_PLUGIN=jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION="+s.dir)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	assert.NotContains(t, string(out), "Gathering Facts")

	s.expect(0, gathering("a", "assert: {that: [ours == theirs, theirs.text | length == 7]}"))
}

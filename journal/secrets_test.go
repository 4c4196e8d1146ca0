package journal_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

func secretOf(text string) *connection.Secret {
	return connection.NewSecret("test", func(context.Context) (string, error) { return text, nil })
}

// secretTasks leave "hunter2" in each place that a journal has, and end in a command that can be broken.
const secretTasks = `
  {command: "{{ 'hunter' }}2", register: hidden, no_log: true},
  {command: "{{ item }}", loop: "{{ ['hunter' ~ 2] }}", register: looped, no_log: true},
  {set_fact: {fact: "{{ 'hunter' }}2", cacheable: true}, no_log: true},
  {add_host: {name: new, pass: "{{ 'hunter' }}2"}, no_log: true},
  {command: "fail {{ 'hunter' }}2", ignore_errors: true, no_log: true},
  {name: "named {{ token }}", command: "{{ token }}", register: known},
  {set_fact: {mixed: {open: plain, shut: ["{{ token | b64encode }}"]}, keyed: "{{ {token: 1} }}"}},
  {fail: {msg: "{{ token }}"}, ignore_errors: true},
  {set_stats: {data: {token: "{{ token }}"}}},
  {command: two}`

func (s *site) requireNoSecret() {
	s.t.Helper()
	shown, err := json.Marshal(s.events)
	require.NoError(s.t, err)
	for _, text := range []string{"hunter2", base64.StdEncoding.EncodeToString([]byte("hunter2"))} {
		require.NotContains(s.t, s.store.Text(), text)
		require.NotContains(s.t, string(shown), text)
	}
}

func TestWithoutAKeyOnlyATaskThatNeedsASecretFails(t *testing.T) {
	for expr, want := range map[string]string{
		"hidden.stdout":                "",
		"hidden.stdout | default('x')": "",
		"hidden.rc is defined":         "",
		"hidden | to_json":             "",
		"looped.results[0].stdout":     "",
		"fact":                         "",
		"ansible_facts.fact":           "",
		"hostvars.new.pass":            "",
		"known.stdout":                 "",
		"mixed.shut[0]":                "",
		"keyed | length":               "",
		"hidden.changed":               "True",
		"hidden is changed":            "True",
		"hidden is not failed":         "True",
		"known.rc":                     "0",
		"mixed.open":                   "plain",
		"groups.all | last":            "b",
	} {
		t.Run(expr, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				s.ExtraVars = map[string]any{"token": secretOf("hunter2")}
				s.failAt("a two", s.on("a", secretTasks))
				err := s.run(s.on("a", secretTasks, `{command: "got {{ `+expr+` }}"}`))
				s.requireNoSecret()
				if want != "" {
					require.NoError(t, err, s.failures())
					assert.Equal(t, "two, got "+want, s.commands("a"))
					return
				}
				require.ErrorIs(t, err, journal.ErrKey)
				assert.Equal(t, "two", s.commands("a"))
				assert.Contains(t, s.failures()[len(s.failures())-1], "had no key to seal it with")
			})
		})
	}
}

func TestAKeySealsAndBringsBackEverything(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.ExtraVars = map[string]any{"token": secretOf("hunter2")}
		s.JournalKey = secretOf("a long and random key")
		plays := s.on("a", secretTasks, `{command: "{{ hidden.stdout }} {{ fact }} {{ known.stdout }} {{ keyed | first }}"}`)
		s.failAt("a two", plays)
		assert.NotContains(t, s.store.Text(), "command")

		for want, key := range map[string]*connection.Secret{"has no key": nil, "another key": secretOf("wrong")} {
			s.JournalKey = key
			err := s.run(plays)
			require.ErrorIs(t, err, journal.ErrKey)
			assert.ErrorContains(t, err, want)
		}
		s.JournalKey = secretOf("")
		require.ErrorContains(t, s.run(plays), "key is empty")

		// What was a secret then is masked now, although the token is another.
		s.ExtraVars = map[string]any{"token": secretOf("rotated")}
		s.JournalKey = secretOf("a long and random key")
		a, _ := s.resumed(plays)
		assert.Equal(t, "two, hunter2 hunter2 hunter2 hunter2", a)
		s.requireNoSecret()
	})
}

func TestAVaultsPasswordIsAKey(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		sealed, err := vault.Encrypt([]byte("pw: hunter2"), vault.Key{Password: "open sesame"})
		require.NoError(t, err)
		s.write("v.yml", string(sealed))
		s.loader.Vault = []playbook.VaultKey{{Password: "open sesame"}}
		plays := s.on("a", "{include_vars: v.yml}", "{command: '{{ pw }}', register: r}", "{command: 'two {{ r.stdout }}'}")
		s.failAt("a two hunter2", plays)
		assert.NotContains(t, s.store.Text(), "hunter2")
		a, _ := s.resumed(plays)
		assert.Equal(t, "two hunter2", a)
	})
}

func TestAValueThatIsWithheldIsNeverTakenForText(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := tasksOn("a", drover.Task{Name: "hidden", Action: builtin.Command{Cmd: "hunter2"}, NoLog: true, Register: "r"}, command("two"))
		s.failAt("a two", plays)
		s.resumed(plays)
		_, err := result.Get[string](s.recap.Registered.Of("a")["r"], "stdout")
		require.Error(t, err)
	})
	withSite(t, func(t *testing.T, s *site) {
		read := drover.Steps(func(ctx context.Context, h *drover.Host) error {
			got, _ := drover.Do(ctx, h.With(drover.StepOptions{NoLog: true}), builtin.Command{Cmd: "hunter2"})
			return do(ctx, h.With(drover.StepOptions{NoLog: true}), "use "+got.Stdout)
		})
		plays := tasksOn("a", drover.Task{Action: read})
		s.failAt("a use hunter2", plays)
		require.ErrorIs(t, s.run(plays), journal.ErrKey)
		assert.Empty(t, s.ran)
		s.requireNoSecret()
	})
}

func TestWithoutAKeyAResumedRunKnowsTheSecretsOfFinishedTasks(t *testing.T) {
	type login struct {
		Token string `arg:"token,secret"`
	}
	logIn := action.Define(action.Info{Name: "login"}, func(context.Context, *action.Request, login) (result.Outcome, error) {
		return result.Outcome{}, nil
	})
	for name, first := range map[string]drover.Task{
		"an argument": {Action: logIn(login{"hunter2"})},
		"an item":     {Action: logIn(login{}), Args: map[string]any{"token": drover.Template("hunter{{ item }}")}, Loop: &executor.Loop{Items: []int{2}}},
		"a Secret":    {Action: builtin.Command{Cmd: "one"}, Env: map[string]any{"TOKEN": secretOf("hunter2")}},
		"a step": {Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			_, err := drover.Do(ctx, h, logIn(login{"hunter2"}))
			return err
		})},
	} {
		t.Run(name, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				plays := tasksOn("a", first, command("two"), command("print hunter2"))
				s.failAt("a two", plays)
				a, _ := s.resumed(plays)
				assert.Equal(t, "two, print hunter2", a)
				s.requireNoSecret()
			})
		})
	}
}

func TestWithoutAKeyWhatAHiddenTaskGaveIsNotStoredElsewhere(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.resumed(s.on("a", "{command: printed-secret, register: r, no_log: true}", "{set_fact: {v: [fact-secret]}, no_log: true}",
			"{command: '{{ item }} {{ v[0] }}', loop: ['{{ r.stdout }}', open]}", "{command: in-the-open}"))
		assert.NotContains(t, s.store.Text(), "-secret")
		assert.Contains(t, s.store.Text(), "in-the-open")
	})
}

func TestAVaultIsStillOneAfterAResume(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		key := vault.Key{Password: "pw"}
		encrypted, err := vault.EncryptSalted([]byte("hunter2"), key, nil)
		require.NoError(t, err)
		text, err := json.Marshal(string(encrypted))
		require.NoError(t, err)
		s.loader.Vault = []playbook.VaultKey{{Password: "pw"}}
		plays := s.on("a",
			`{set_fact: {kept: "{{ secret }}", derived: "{{ secret | trim }}"}, vars: {secret: !vault `+string(text)+`}}`,
			`{debug: {msg: "{{ item }}"}, loop: ["{{ kept }}"], register: said}`,
			`{command: two}`,
			`{assert: {that: [kept == 'hunter2', "'hunter2' not in kept | to_yaml", "said.results[0].item is vault_encrypted", derived is not vault_encrypted]}}`)
		s.failAt("a two", plays)
		require.NoError(t, s.run(plays))
		assert.Equal(t, []string{"two"}, s.ran["a"])
	})
}

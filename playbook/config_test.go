package playbook_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

func configOf(t *testing.T, text string) playbook.Config {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ansible.cfg"), []byte(text), 0o600))
	settings, err := playbook.ReadConfig(dir, func(string) string { return "" })
	require.NoError(t, err)
	assert.Empty(t, settings.Warnings)
	return settings.Config
}

func TestIgnoredInventoryFilesAddNoHosts(t *testing.T) {
	l := playbook.Loader{
		FS:     tree("inv/a.ini", "live", "inv/b.retired", "gone", "inv/old-c", "gone", "inv/d.txt", "listed"),
		Config: configOf(t, "[defaults]\ninventory_ignore_extensions = ~, .retired\n[inventory]\nignore_patterns = ^old-\n"),
	}
	inv, err := l.Inventory(t.Context(), "inv")
	require.NoError(t, err)
	var names []string
	for _, h := range inv.Hosts {
		names = append(names, h.Name)
	}
	assert.Equal(t, []string{"live", "listed"}, names)
}

func TestFactsThatAreNotInjectedReplaceNoVariable(t *testing.T) {
	learn := action.Define(action.Info{Name: "learn"}, func(context.Context, *action.Request, struct{}) (result.Outcome, error) {
		return result.Outcome{Effects: []result.Effect{result.SetFacts{Facts: map[string]any{"packages": "fact", "ansible_local": "local"}}}}, nil
	})(struct{}{})
	l := &playbook.Loader{
		Config:  configOf(t, "[defaults]\ninject_facts_as_vars = False\n"),
		Actions: map[string]action.ActionPlugin{"learn": learn},
		FS: tree("group_vars/all.yml", "packages: mine", "site.yml", playOf("{learn: , loop: [1, 2], failed_when: packages != 'mine'}",
			`assert: {that: "[packages, hostvars.h1.packages, ansible_facts.packages, ansible_local] == ['mine', 'mine', 'fact', 'local']"}`)),
	}
	_, err := runOnFake(t, l)
	assert.NoError(t, err)
}

func TestOnlyEnabledFormatsOfInventoryAreRead(t *testing.T) {
	l := playbook.Loader{
		FS:     tree("a.ini", "live", "notes", "# none yet", "b.yml", "all: {hosts: {other: }}"),
		Config: configOf(t, "[inventory]\nenable_plugins = auto, ansible.builtin.ini\n"),
	}
	_, err := l.Inventory(t.Context(), "a.ini", "notes")
	assert.NoError(t, err)
	for source, plugin := range map[string]string{"b.yml": "yaml", "a,b": "host_list"} {
		_, err := l.Inventory(t.Context(), source)
		assert.ErrorContains(t, err, "needs the inventory plugin "+plugin)
	}
}

func TestAnInventoryCanBeRequired(t *testing.T) {
	for _, tt := range []struct{ setting, sources, want string }{
		{"export", "empty", ""},
		{"unparsed_is_failed", "", "No inventory was parsed"},
		{"unparsed_is_failed", "empty", "No inventory was parsed"},
		{"unparsed_is_failed", "empty a.ini", ""},
		{"any_unparsed_is_failed", "empty a.ini", "holds no inventory"},
	} {
		l := playbook.Loader{FS: tree("a.ini", "", "empty/README.md", ""), Config: configOf(t, "[inventory]\n"+tt.setting+" = yes")}
		_, err := l.Inventory(t.Context(), strings.Fields(tt.sources)...)
		if tt.want == "" {
			assert.NoError(t, err, tt)
		} else {
			assert.ErrorContains(t, err, tt.want, tt)
		}
	}
}

func TestAVaultIDCanBeMadeToMatch(t *testing.T) {
	for _, tt := range []struct {
		identity, sealedBy, key string
		opens                   bool
	}{
		{"", "a", "a", true}, {"", "a", "b", false}, {"", "a", "", false}, {"", "", "a", false}, {"", "", "", true},
		{"a", "a", "", true}, {"a", "", "a", true}, {"a", "", "b", false},
	} {
		sealed, err := vault.Encrypt([]byte("k: v"), vault.Key{ID: tt.sealedBy, Password: "pw"})
		require.NoError(t, err)
		l := playbook.Loader{
			FS:     tree("v.yml", string(sealed)),
			Vault:  []playbook.VaultKey{{ID: tt.key, Password: "pw"}},
			Config: configOf(t, "[defaults]\nvault_id_match = true\nvault_identity = "+tt.identity),
		}
		_, err = l.Vars(t.Context(), "@v.yml")
		assert.Equal(t, tt.opens, err == nil, "%v: %v", tt, err)
	}
}

func TestPluginOptionsAreCheckedAndNeverPrinted(t *testing.T) {
	config := configOf(t, "[sudo_become_plugin]\npassword = hunter2\n")
	assert.Equal(t, "hunter2", config.PluginOptions["sudo"]["become_pass"])
	assert.NotContains(t, fmt.Sprintf("%v %#v %v", config, config, config.LogValue()), "hunter2")

	l := playbook.Loader{Config: playbook.Config{PluginOptions: map[string]map[string]string{"sudo": {"user": "app"}}}}
	_, err := l.Load(t.Context(), "site.yml")
	assert.ErrorContains(t, err, `no plugin "sudo" with an option "user"`)
}

func TestABecomeWrittenInGoIsNotConfigured(t *testing.T) {
	l := &playbook.Loader{
		Config: configOf(t, "[sudo_become_plugin]\nuser = nobody\npassword = hunter2\nchdir = /srv\n"),
		FS:     tree("site.yml", playOf("{name: loaded, debug: , become: true}", "{name: cleared, debug: , become: true, become_user: ''}")),
	}
	plays, err := l.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	plays[0].Tasks = append(plays[0].Tasks, drover.Task{Name: "in Go", Action: builtin.Debug{}, Become: &connection.Become{}})
	seen := map[string]connection.Become{}
	runner := drover.Runner{Interceptors: []executor.Interceptor{
		func(_ context.Context, c *executor.Call, _ executor.Invoker) (result.Outcome, error) {
			seen[c.Task.Name] = *c.Target.Become
			return result.Outcome{}, nil
		},
	}}
	_, err = runner.Run(t.Context(), inventory.Inventory{Hosts: []inventory.Host{{Name: "h1"}}}, plays...)
	require.NoError(t, err)
	assert.Equal(t, map[string]connection.Become{
		"loaded":  {User: "nobody", Password: "hunter2", Dir: "/srv"},
		"cleared": {Password: "hunter2", Dir: "/srv"},
		"in Go":   {Password: "hunter2"},
	}, seen)
}

func TestTheURLLookupTakesVariablesAndSettings(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.UserAgent()) }))
	defer server.Close()
	l := &playbook.Loader{
		Config: configOf(t, "[url_lookup]\nagent = file\n"),
		FS: tree("group_vars/all.yml", "address: "+server.URL, "site.yml", playOf(
			`assert: {that: "lookup('url', address) == 'file'"}`,
			`{assert: {that: "lookup('url', address) == 'variable'"}, vars: {ansible_lookup_url_agent: "{{ 'variable' }}"}}`,
			`{assert: {that: "lookup('url', address, http_agent='call') == 'call'"}, vars: {ansible_lookup_url_agent: variable}}`,
			`{debug: {msg: "{{ lookup('url', address) }}"}, vars: {ansible_lookup_url_unix_socket: /s}, register: r, ignore_errors: true}`,
			`assert: {that: "'unix_socket' in r.msg"}`,
		)),
	}
	_, err := runOnFake(t, l)
	assert.NoError(t, err)
}

func TestOtherModulesForFactsAreRefused(t *testing.T) {
	for _, site := range []string{"- hosts: all", playOf("gather_facts:")} {
		run := func(modules string) error {
			_, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", site, "group_vars/all.yml", "ansible_facts_modules: "+modules)})
			return err
		}
		require.NoError(t, run("[smart, ansible.builtin.setup]"))
		require.ErrorContains(t, run("[setup, package_facts]"), "ansible_facts_modules names package_facts")
	}
}

func TestParamikoDoesNotTakeTheSSHSectionsHostKeyChecking(t *testing.T) {
	l := playbook.Loader{Config: configOf(t, "[ssh_connection]\nhost_key_checking = no\n")}
	seen := targetsOf(t, l, "h1", "raw: x", "{raw: x, connection: paramiko}")
	require.Len(t, seen, 2)
	assert.Equal(t, []string{"StrictHostKeyChecking=no"}, seen[0].Dialer.(ssh.Dialer).Options)
	assert.Empty(t, seen[1].Dialer.(ssh.Dialer).Options)
}

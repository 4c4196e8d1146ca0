package config

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/run/setting"
)

func folderWith(t *testing.T, name, content string) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	return dir
}

func environ(vars map[string]string) func(string) string {
	return func(name string) string { return vars[name] }
}

func TestFileAndEnvironment(t *testing.T) {
	dir := folderWith(t, "ansible.cfg", "\ufeff[defaults]\r\n"+`
roles_path = roles:~/r:$EXTRA/r
inventory = a.ini,
  /b.yml
Forks: 20 ; why
remote_user = "file"
host_key_checking = False
timeout = 30
hash_behaviour = replace
force_valid_group_names = ignore
fact_caching = redis
inject_facts_as_vars = yes
[privilege_escalation]
become = yes
[ssh_connection]
ssh_args = -o ControlPath=%h
`)
	c, err := Load("/project", environ(map[string]string{
		"ANSIBLE_CONFIG": dir, "HOME": "/home/u", "EXTRA": "/x", "ANSIBLE_TIMEOUT": "5", "ANSIBLE_LIBRARY": "lib",
	}))
	require.NoError(t, err)
	require.Equal(t, []string{"/home/u/.ansible/plugins/vars", "/usr/share/ansible/plugins/vars"}, c.PluginPaths["vars"])
	c.PluginPaths = nil
	require.Equal(t, &Config{
		File:            dir + "/ansible.cfg",
		Warnings:        []string{dir + "/ansible.cfg: fact_caching = redis is not supported and has no effect"},
		RolesPath:       []string{dir + "/roles", "/home/u/r", "/x/r"},
		CollectionsPath: []string{"/home/u/.ansible/collections", "/usr/share/ansible/collections"},
		Library:         []string{"/project/lib"},
		ModuleUtils:     []string{"/home/u/.ansible/plugins/module_utils", "/usr/share/ansible/plugins/module_utils"},
		Inventory:       []string{dir + "/a.ini", "/b.yml"},
		Forks:           20,
		RemoteUser:      "file",
		Timeout:         5 * time.Second,
		SSHArgs:         "-o ControlPath=%h",
		Become:          true,
		HashBehaviour:   "replace",
	}, c)
}

func TestSettingsThatWouldChangeVariablesAreRefused(t *testing.T) {
	for setting, text := range map[string]string{
		"playbook_vars_root": "all",
		"run_vars_plugins":   "start", "precedence": "all_inventory", "force_valid_group_names": "always",
	} {
		_, err := Load(folderWith(t, "ansible.cfg", "[defaults]\n"+setting+" = "+text), environ(nil))
		require.ErrorContains(t, err, setting)
	}
}

func TestPluginsThatDoNotRunAreNamedInWarnings(t *testing.T) {
	dir := folderWith(t, "ansible.cfg", `[defaults]
jinja2_extensions = jinja2.ext.do,jinja2.ext.i18n
stdout_callback = ansible.builtin.default
callbacks_enabled = default, profile_tasks,timer
`)
	c, err := Load(dir, environ(nil))
	require.NoError(t, err)
	require.Equal(t, []string{"jinja2.ext.do"}, c.JinjaExtensions)
	require.Equal(t, []string{
		dir + "/ansible.cfg: jinja2_extensions: the extension jinja2.ext.i18n is not supported, so its tags are errors",
		dir + "/ansible.cfg: callbacks_enabled: callback plugins do not run in drover, so there is no profile_tasks, timer",
	}, c.Warnings)
}

func TestSettingsThatSayWhatDroverDoesAreAccepted(t *testing.T) {
	c, err := Load(folderWith(t, "ansible.cfg", `[defaults]
private_role_vars = no
poll_interval = 2
yaml_valid_extensions = .yml,.yaml,.json
vars_plugins_enabled = ansible.builtin.host_group_vars
no_such_key = 1
[selinux]
special_context_filesystems = nfs,vboxsf,fuse,ramfs,9p,vfat
`), environ(nil))
	require.NoError(t, err)
	require.Empty(t, c.Warnings)
}

func TestEveryLackingSettingIsReportedUnderEachName(t *testing.T) {
	for _, s := range slices.Concat(setting.Base, setting.OfRun) {
		if s.Class < setting.Warned {
			continue
		}
		text := "error"
		if !s.Lacks(text) {
			text = "0"
		}
		check := func(name string, c *Config, err error) {
			if s.Class == setting.Refused {
				require.ErrorContains(t, err, name)
				return
			}
			require.NoError(t, err)
			require.Contains(t, strings.Join(c.Warnings, ""), name)
		}
		for _, name := range s.Env {
			c, err := Load(t.TempDir(), environ(map[string]string{name: text}))
			check(name, c, err)
		}
		for _, place := range s.Ini {
			section, key, _ := strings.Cut(place, ".")
			c, err := Load(folderWith(t, "ansible.cfg", "["+section+"]\n"+key+"="+text), environ(nil))
			check(key, c, err)
		}
	}
}

func TestEveryImplementedSettingIsRead(t *testing.T) {
	dir := t.TempDir()
	load := func(text string) *Config {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "ansible.cfg"), []byte(text), 0o600))
		c, _ := Load(dir, environ(nil))
		return c
	}
	plain := load("")
	for _, s := range setting.Base {
		if s.Class != setting.Implemented {
			continue
		}
		for _, place := range s.Ini {
			section, key, _ := strings.Cut(place, ".")
			changes := func(text string) bool {
				c := load("[" + section + "]\n" + key + "=" + text)
				// These count only for a cache that is on.
				if strings.HasPrefix(key, "fact_caching_") {
					const on = "[defaults]\nfact_caching=jsonfile\n"
					others := strings.ReplaceAll("fact_caching_connection=/facts\n", key, "unknown")
					return !reflect.DeepEqual(load(on+others+key+"="+text), load(on+others))
				}
				return c != nil && !reflect.DeepEqual(c, plain)
			}
			require.True(t, slices.ContainsFunc([]string{"1", "0", "error", "smart", "merge", "jsonfile"}, changes), place)
		}
	}
}

func TestAFieldHoldsOnlyWhatAllPluginsAgreeOn(t *testing.T) {
	dir := folderWith(t, "ansible.cfg", `[defaults]
remote_user = deploy
timeout = 5
[privilege_escalation]
become_user = general
become_flags = -general
[sudo_become_plugin]
user = own
[url_lookup]
timeout = 5
`)
	c, err := Load(dir, environ(map[string]string{"K8S_AUTH_HOST": "weaker", "K8S_AUTH_SERVER": "stronger"}))
	require.NoError(t, err)
	require.Equal(t, []any{"deploy", 5 * time.Second, "-general", ""}, []any{c.RemoteUser, c.Timeout, c.BecomeFlags, c.BecomeUser})
	general := map[string]string{"become_user": "general"}
	require.Equal(t, setting.Values{
		"sudo": {"become_user": "own"}, "su": general, "doas": general, setting.OtherMethod: general,
		"kubectl": {"kubectl_host": "stronger"}, "url": {"timeout": "5"},
	}, c.PluginOptions)
}

func TestWhatAnsibleConfigWritesLoads(t *testing.T) {
	program := filepath.Join(testenv.Ansible(t), "bin", "ansible-config")
	for _, args := range []string{"init", "init --disabled", "init -t all", "init -t all --disabled"} {
		cmd := exec.CommandContext(t.Context(), program, strings.Fields(args)...)
		cmd.Env = []string{"HOME=" + t.TempDir(), "LC_ALL=C.UTF-8"}
		text, err := cmd.Output()
		require.NoError(t, err)
		c, err := Load(folderWith(t, "ansible.cfg", string(text)), environ(nil))
		require.NoError(t, err, args)
		require.Empty(t, c.Warnings, args)
	}
}

func TestWorldWritableFolderIsPassedOver(t *testing.T) {
	dir := folderWith(t, "ansible.cfg", "[defaults]\nforks = 1")
	getenv := environ(map[string]string{"HOME": folderWith(t, ".ansible.cfg", "[defaults]\nforks = 2")})
	for mode, forks := range map[os.FileMode]int{0o755: 1, 0o777: 2} {
		require.NoError(t, os.Chmod(dir, mode))
		c, err := Load(dir, getenv)
		require.NoError(t, err)
		require.Equal(t, forks, c.Forks)
		require.Len(t, c.Warnings, forks-1)
		require.True(t, c.HostKeyChecking)
	}
}

func TestBadSettings(t *testing.T) {
	for content, want := range map[string]string{
		"forks = 1":                             "line 1: expected a [section]",
		"[defaults]\nforks":                     "line 2: expected key = value",
		"[defaults]\na = 1\na = 2":              "line 3: option 'a' already exists",
		"[defaults]\nforks = many":              "forks must be an integer",
		"[defaults]\nhost_key_checking = maybe": "host_key_checking must be one of true, false",
		"[defaults]\ngathering = often":         "gathering must be one of",
	} {
		_, err := Load(folderWith(t, "ansible.cfg", content), environ(nil))
		require.ErrorContains(t, err, want)
	}
}

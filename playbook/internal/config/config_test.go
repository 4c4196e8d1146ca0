package config

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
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
	}, c)
}

func TestSettingsThatWouldChangeVariablesAreRefused(t *testing.T) {
	for setting, text := range map[string]string{
		"hash_behaviour": "merge", "private_role_vars": "yes", "playbook_vars_root": "all",
		"vars_plugins_enabled": "host_group_vars,acme.x.y", "precedence": "all_inventory", "force_valid_group_names": "always",
	} {
		_, err := Load(folderWith(t, "ansible.cfg", "[defaults]\n"+setting+" = "+text), environ(nil))
		require.ErrorContains(t, err, setting)
	}
}

func TestSettingsThatWouldChangeWhoOrWhereAreRefused(t *testing.T) {
	for name, text := range map[string]string{"ANSIBLE_SUDO_USER": "app", "ANSIBLE_SU_EXE": "ksu", "ANSIBLE_SSH_EXECUTABLE": "tsh-wrapper"} {
		_, err := Load(t.TempDir(), environ(map[string]string{name: text}))
		require.ErrorContains(t, err, name)
	}
	_, err := Load(t.TempDir(), environ(map[string]string{"ANSIBLE_SSH_EXECUTABLE": "/usr/bin/ssh"}))
	require.NoError(t, err)
}

func TestMethodSettingsThatChangeNothingAreAccepted(t *testing.T) {
	same := map[string]string{"ANSIBLE_SUDO_USER": "root", "ANSIBLE_SUDO_EXE": "sudo", "ANSIBLE_SUDO_FLAGS": "-H -S -n", "ANSIBLE_SU_EXE": "su"}
	_, err := Load(t.TempDir(), environ(same))
	require.NoError(t, err)

	same["ANSIBLE_BECOME_USER"] = "app"
	_, err = Load(t.TempDir(), environ(same))
	require.ErrorContains(t, err, "ANSIBLE_SUDO_USER")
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

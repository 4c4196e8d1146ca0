package playbook

import (
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/playbook/internal/config"
)

// Config has the settings of ansible.cfg and of ansible-playbook's connection
// flags. Keywords and variables beat all of them. Zero means Ansible's default,
// except that no folder outside the playbook's is searched.
type Config struct {
	// File is the ansible.cfg that was read, for ansible_config_file.
	File string
	// RolesPath, CollectionsPath, Library and ModuleUtils list folders to search
	// after those beside the playbook.
	RolesPath, CollectionsPath, Library, ModuleUtils []string
	// PluginPaths lists more folders of Python plugins, by kind: action, filter, lookup,
	// test, vars or inventory.
	PluginPaths map[string][]string
	// PluginTimeout is how long such a plugin may go without a word before it is killed, unless its task
	// has a timeout. Zero means a minute for a filter or test and 30 for the others. Less means for ever.
	PluginTimeout time.Duration
	// Files in an inventory's folder are passed over if their names have one of these
	// endings, for which nil means Ansible's list, or match one of these regular expressions.
	InventoryIgnoreExtensions, InventoryIgnorePatterns []string
	// InventoryPlugins, if not nil, lists the formats that a source may have, as enable_plugins does.
	// drover reads host_list, script, yaml and ini itself. auto allows a YAML file that names its plugin.
	InventoryPlugins []string
	// VarsPlugins, if not nil, is vars_plugins_enabled. Without host_group_vars in it, no group_vars or host_vars are read.
	VarsPlugins []string
	// PlaybookDir, if not empty, is a playbook's folder whose plugins and collections serve [Loader.Inventory] too.
	PlaybookDir string
	// RequireInventory makes it an error if no source holds an inventory, and RequireEveryInventory
	// if one is a folder that holds none. A file that cannot be read is always an error.
	RequireInventory, RequireEveryInventory bool
	// HostPatternMismatch is what comes of a pattern that names no host or group: "warning"
	// (the default), "error" or "ignore".
	HostPatternMismatch string
	// DuplicateKeys is what comes of a key that a YAML mapping repeats: "warn" (the default), "error" or "ignore".
	DuplicateKeys string
	// VaultIdentity is the id of a password or a vault that has none. Empty means "default".
	VaultIdentity string
	// VaultIDMatch tries each password only on the vaults that have its id.
	VaultIDMatch bool

	// PluginOptions has the options of connections, become methods, the sh shell and the url
	// lookup, by the plugin's short name and the option's name in ansible-doc, such as
	// ["sudo"]["become_user"] or ["kubectl"]["kubectl_context"]. A field below that is not
	// zero beats the options that it stands for, as a flag of ansible-playbook does. So
	// ReadConfig leaves such a field zero if a plugin has a value of its own for it.
	PluginOptions map[string]map[string]string `secret:"true"`

	// Connection is the default of ansible_connection. Empty means "ssh".
	Connection     string
	RemoteUser     string
	RemotePort     int
	Password       string `secret:"true"`
	PrivateKeyFile string
	// InsecureIgnoreHostKeys accepts any host key, as host_key_checking = False does.
	InsecureIgnoreHostKeys bool
	// ConnectTimeout bounds logging in.
	ConnectTimeout time.Duration
	// SSHArgs are flags of the ssh command, in shell syntax. The three are the
	// defaults of ansible_ssh_args, ansible_ssh_common_args and ansible_ssh_extra_args.
	SSHArgs, SSHCommonArgs, SSHExtraArgs string

	Become                   bool
	BecomeUser, BecomeMethod string
	BecomePassword           string `secret:"true"`
	// BecomeExe and BecomeFlags replace the method's program and its flags, which are in shell syntax.
	BecomeExe, BecomeFlags string
	// BecomeSameUser runs the method even to become the user that is logged in.
	BecomeSameUser bool

	// HashBehaviour is what a variable that is a dictionary does to a weaker one of its name:
	// "replace" (the default) or "merge".
	HashBehaviour string
	// PrivateRoleVars keeps a role's defaults and vars from the rest of the play, unless it is imported or included as public.
	PrivateRoleVars bool
	// PublicIncludes makes include_role public unless it says otherwise, as writing private_role_vars = false does.
	PublicIncludes bool
	// JinjaExtensions lists Jinja's extensions, of which there are jinja2.ext.do and jinja2.ext.loopcontrols.
	JinjaExtensions []string
	// AllowMissingHandlers makes it a warning, and no error, to notify a handler that the play lacks.
	AllowMissingHandlers bool
	// AnsibleVersion, such as "2.18.1", is what the variable ansible_version says. It changes
	// nothing else. Empty means the version that drover behaves as.
	AnsibleVersion string
	// LogPath is the file in which the program is asked to log its runs. The Loader only tells it to the config lookup.
	LogPath string

	// Gathering is "implicit" (the default), "explicit" or "smart".
	Gathering string
	// FactCache keeps facts between runs. With smart gathering, a host that it has is not asked again.
	FactCache FactCache
	// NoFactVariables leaves facts in ansible_facts alone, as inject_facts_as_vars = False does.
	NoFactVariables bool
	// Strategy names the strategy of plays that name none.
	Strategy       string
	AnyErrorsFatal bool
	ForceHandlers  bool
	TaskTimeout    time.Duration
	// NoLog is the default of the no_log keyword.
	NoLog bool
	// NoTargetSyslog and SyslogFacility are the defaults of ansible_no_target_syslog and
	// ansible_syslog_facility, which say whether and where Ansible's modules log on a host.
	NoTargetSyslog bool
	SyslogFacility string
	// Executable is the default of ansible_shell_executable, the shell of shell and raw tasks.
	Executable string
	// AllowBrokenConditionals accepts conditions that are not boolean, as older Ansible did.
	AllowBrokenConditionals bool
	// AnsibleManaged and PythonInterpreter are the defaults of ansible_managed and ansible_python_interpreter.
	// AnsibleManaged may hold {file}, {uid}, {host} and strftime's directives, as in ansible.cfg.
	AnsibleManaged, PythonInterpreter string

	// Modules chooses between native actions and Ansible's modules.
	Modules ModulePolicy
	// AnsibleCore names the ansible-core that modules come from, by its prefix, one
	// of its programs or its package folder. Empty means the one on PATH.
	AnsibleCore string

	// generalBecomeUser is for the config lookup, since ReadConfig may leave BecomeUser empty.
	generalBecomeUser string
}

// check returns an error for a value that has no meaning.
func (c *Config) check() error {
	if _, known := modulePolicies[c.Modules]; !known {
		return fmt.Errorf("the module policy must be auto, native or python, not %q", c.Modules)
	}
	if !slices.Contains([]string{"", "warning", "error", "ignore"}, c.HostPatternMismatch) {
		return fmt.Errorf("HostPatternMismatch must be warning, error or ignore, not %q", c.HostPatternMismatch)
	}
	if !slices.Contains([]string{"", "warn", "error", "ignore"}, c.DuplicateKeys) {
		return fmt.Errorf("DuplicateKeys must be warn, error or ignore, not %q", c.DuplicateKeys)
	}
	if !slices.Contains([]string{"", "replace", "merge"}, c.HashBehaviour) {
		return fmt.Errorf("HashBehaviour must be replace or merge, not %q", c.HashBehaviour)
	}
	for _, name := range c.JinjaExtensions {
		if setting.JinjaExtension(name) == "" {
			return fmt.Errorf("JinjaExtensions: %q is not supported; there are %s and %s", name, setting.JinjaDo, setting.JinjaLoopControls)
		}
	}
	if _, ok := authored.VersionVar(c.AnsibleVersion); !ok && c.AnsibleVersion != "" {
		return fmt.Errorf("the version of Ansible must be three numbers, such as 2.18.1, not %q", c.AnsibleVersion)
	}
	if err := c.FactCache.check(); err != nil {
		return err
	}
	if err := setting.Values(c.PluginOptions).Check(); err != nil {
		return fmt.Errorf("PluginOptions: %w", err)
	}
	return nil
}

func (c *Config) mergesVars() bool { return c.HashBehaviour == "merge" }

func (c *Config) hasExtension(wanted string) bool {
	return slices.ContainsFunc(c.JinjaExtensions, func(name string) bool { return setting.JinjaExtension(name) == wanted })
}

// ModulePolicy says when a task runs one of Ansible's modules. The Loader's own Actions run under each.
type ModulePolicy string

// The policies.
const (
	// PreferNative, the default, runs a module if there is no native action, or if
	// that refuses an option or async.
	PreferNative ModulePolicy = "auto"
	// NativeOnly fails a task that would need a module.
	NativeOnly ModulePolicy = "native"
	// PreferPython runs a module wherever one can do the work. What Ansible does on
	// the controller, such as debug, template or copying a file from there, stays native.
	PreferPython ModulePolicy = "python"
)

// Settings is what [ReadConfig] finds: the Loader's part, and the part that the
// program acts on itself.
type Settings struct {
	Config Config
	// Inventory lists the sources to give to [Loader.Inventory].
	Inventory []string
	// Forks is for the Runner. Zero means that it was not set.
	Forks int
	// Tags, SkipTags, Diff and Verbosity are for the Runner too.
	Tags, SkipTags []string
	Diff           bool
	Verbosity      int
	// VaultIDs lists the sources to give to [Loader.VaultKey].
	VaultIDs []string
	// These tell the program to ask its user for Config.Password, Config.BecomePassword and a vault's password.
	AskPassword, AskBecomePassword, AskVaultPassword bool
	// These name files that hold Config.Password and Config.BecomePassword or, if they are executable, print them.
	PasswordFile, BecomePasswordFile string
	// Warnings name settings that are not supported, and have no effect.
	Warnings []string
}

// ReadConfig reads the first that exists of $ANSIBLE_CONFIG, ansible.cfg in dir
// (the working directory if empty), ~/.ansible.cfg and /etc/ansible/ansible.cfg,
// and lays the ANSIBLE_* variables over it. getenv is usually os.Getenv. A setting
// that drover lacks is an error if tasks would run differently, or get other variables, without it.
// An option of a plugin that drover lacks fails only the tasks that use the plugin.
func ReadConfig(dir string, getenv func(string) string) (Settings, error) {
	c, err := config.Load(dir, getenv)
	if err != nil {
		return Settings{}, public(err)
	}
	s := Settings{
		Inventory:          c.Inventory,
		Forks:              c.Forks,
		VaultIDs:           c.VaultIdentityList,
		Warnings:           c.Warnings,
		Tags:               c.Tags,
		SkipTags:           c.SkipTags,
		Diff:               c.Diff,
		Verbosity:          c.Verbosity,
		AskPassword:        c.AskPassword,
		AskBecomePassword:  c.AskBecomePassword,
		AskVaultPassword:   c.AskVaultPassword,
		PasswordFile:       c.PasswordFile,
		BecomePasswordFile: c.BecomePasswordFile,
	}
	s.Config = Config{
		File:                      c.File,
		RolesPath:                 c.RolesPath,
		CollectionsPath:           c.CollectionsPath,
		Library:                   c.Library,
		ModuleUtils:               c.ModuleUtils,
		Connection:                c.Transport,
		RemoteUser:                c.RemoteUser,
		RemotePort:                c.RemotePort,
		PrivateKeyFile:            c.PrivateKeyFile,
		InsecureIgnoreHostKeys:    !c.HostKeyChecking,
		ConnectTimeout:            c.Timeout,
		SSHArgs:                   c.SSHArgs,
		SSHCommonArgs:             c.SSHCommonArgs,
		SSHExtraArgs:              c.SSHExtraArgs,
		Become:                    c.Become,
		BecomeUser:                c.BecomeUser,
		BecomeMethod:              c.BecomeMethod,
		BecomeExe:                 c.BecomeExe,
		BecomeFlags:               c.BecomeFlags,
		PluginPaths:               c.PluginPaths,
		InventoryIgnoreExtensions: c.IgnoreExtensions,
		InventoryIgnorePatterns:   c.IgnorePatterns,
		Gathering:                 c.Gathering,
		NoFactVariables:           c.NoFactVariables,
		Strategy:                  c.Strategy,
		AnyErrorsFatal:            c.AnyErrorsFatal,
		ForceHandlers:             c.ForceHandlers,
		TaskTimeout:               c.TaskTimeout,
		NoLog:                     c.NoLog,
		Executable:                c.Executable,
		AllowBrokenConditionals:   c.AllowBrokenConditionals,
		AnsibleManaged:            c.AnsibleManaged,
		PythonInterpreter:         c.InterpreterPython,
		Modules:                   ModulePolicy(c.Modules),
		AnsibleCore:               c.AnsibleCore,
		InventoryPlugins:          c.InventoryPlugins,
		VarsPlugins:               c.VarsPlugins,
		RequireInventory:          c.RequireInventory,
		RequireEveryInventory:     c.RequireEveryInventory,
		HostPatternMismatch:       c.HostPatternMismatch,
		DuplicateKeys:             c.DuplicateKeys,
		VaultIdentity:             c.VaultIdentity,
		VaultIDMatch:              c.VaultIDMatch,
		BecomeSameUser:            c.BecomeSameUser,
		NoTargetSyslog:            c.NoTargetSyslog,
		SyslogFacility:            c.SyslogFacility,
		PluginOptions:             c.PluginOptions,
		HashBehaviour:             c.HashBehaviour,
		PrivateRoleVars:           c.PrivateRoleVars,
		PublicIncludes:            c.PublicIncludes,
		JinjaExtensions:           c.JinjaExtensions,
		AllowMissingHandlers:      c.AllowMissingHandlers,
		AnsibleVersion:            c.AnsibleVersion,
		LogPath:                   c.LogPath,
		FactCache:                 FactCache{Dir: c.CacheDir, Prefix: c.CachePrefix, Timeout: c.CacheTimeout},
		generalBecomeUser:         c.GeneralBecomeUser,
	}
	if c.VaultPasswordFile != "" {
		s.VaultIDs = append(s.VaultIDs, s.Config.vaultIdentity()+"@"+c.VaultPasswordFile)
	}
	return s, nil
}

// Package config reads ansible.cfg and the ANSIBLE_* environment variables.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/ini"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/setting"
)

// Config is the settings that drover understands. Paths are absolute. A setting
// that is absent is zero, except where a default is given.
type Config struct {
	File     string   // the file that was read, if any
	Warnings []string // settings that are not supported, and have no effect

	RolesPath                               []string            // default: ~/.ansible/roles, /usr/share/ansible/roles, /etc/ansible/roles
	CollectionsPath                         []string            // default: ~/.ansible/collections, /usr/share/ansible/collections
	Library                                 []string            // default: ~/.ansible/plugins/modules, /usr/share/ansible/plugins/modules
	ModuleUtils                             []string            // default: as Library, with module_utils
	PluginPaths                             map[string][]string // by kind; default: as Library, with the kind
	Inventory                               []string
	IgnoreExtensions, IgnorePatterns        []string // of the files in an inventory's folder
	InventoryPlugins, VarsPlugins           []string
	RequireInventory, RequireEveryInventory bool
	HostPatternMismatch                     string // warning, error or ignore

	// PluginOptions has what no field below says for all plugins alike.
	PluginOptions setting.Values

	Forks           int
	RemoteUser      string
	RemotePort      int
	PrivateKeyFile  string
	HostKeyChecking bool // default: true
	Timeout         time.Duration
	Transport       string
	SSHArgs         string
	SSHCommonArgs   string
	SSHExtraArgs    string

	Become         bool
	BecomeUser     string
	BecomeMethod   string
	BecomeExe      string
	BecomeFlags    string
	BecomeSameUser bool
	// GeneralBecomeUser is become_user even if a method has a user of its own.
	GeneralBecomeUser string

	AskPassword, AskBecomePassword, AskVaultPassword bool
	PasswordFile, BecomePasswordFile                 string

	VaultPasswordFile string
	VaultIdentityList []string // each is [id@]source, as written
	VaultIdentity     string
	VaultIDMatch      bool

	ForceHandlers           bool
	Gathering               string // implicit, explicit or smart
	NoFactVariables         bool
	AllowBrokenConditionals bool
	AnsibleManaged          string
	InterpreterPython       string
	Strategy                string
	AnyErrorsFatal          bool
	TaskTimeout             time.Duration
	NoLog, Diff             bool
	Executable              string
	Tags, SkipTags          []string
	Verbosity               int
	DuplicateKeys           string // warn, error or ignore
	NoTargetSyslog          bool
	SyslogFacility          string
	AllowMissingHandlers    bool
	LogPath                 string

	// These are zero unless fact_caching is jsonfile. The timeout is negative if facts never expire.
	CacheDir, CachePrefix string
	CacheTimeout          time.Duration

	HashBehaviour                   string // replace or merge
	PrivateRoleVars, PublicIncludes bool
	JinjaExtensions                 []string // those that drover has

	// drover's own, from the section [drover] and DROVER_* variables.
	Modules        string // auto, native or python
	AnsibleCore    string
	AnsibleVersion string
}

// Load reads the first that exists of $ANSIBLE_CONFIG, ansible.cfg in dir (the
// working directory if empty), ~/.ansible.cfg and /etc/ansible/ansible.cfg, and
// lays the environment over it. An empty variable counts as unset.
func Load(dir string, getenv func(string) string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &reader{Config: &Config{HostKeyChecking: true}, dir: dir, getenv: getenv}
	r.File = r.discover()
	if r.File != "" {
		if r.file, err = parseFile(r.File); err != nil {
			return nil, fmt.Errorf("%s: %w", r.File, err)
		}
	}
	r.readPaths()
	r.readInventory()
	r.readPasswords()
	r.readPlugins()
	r.readConnection()
	r.readExecution()
	r.readVariables()
	r.readFactCache()
	r.checkCallbacks()
	r.checkLacking()
	if len(r.PluginOptions) == 0 {
		r.PluginOptions = nil
	}
	if err := errors.Join(r.errs...); err != nil {
		return nil, err
	}
	return r.Config, nil
}

type reader struct {
	*Config
	dir    string
	getenv func(string) string
	file   ini.File
	errs   []error
}

// discover returns the file to read, or "".
func (r *reader) discover() string {
	if name := r.getenv("ANSIBLE_CONFIG"); name != "" {
		name = r.abs(r.dir, name)
		if found := firstFile(name, filepath.Join(name, "ansible.cfg")); found != "" {
			return found
		}
	}
	if local := firstFile(filepath.Join(r.dir, "ansible.cfg")); local != "" {
		// Another user could have put the file there, and it can name programs to run.
		if !worldWritable(r.dir) {
			return local
		}
		r.Warnings = append(r.Warnings, local+" is ignored, because anyone can write to its folder")
	}
	return firstFile(r.abs(r.dir, "~/.ansible.cfg"), "/etc/ansible/ansible.cfg")
}

func firstFile(names ...string) string {
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			return name
		}
	}
	return ""
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func worldWritable(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || runtime.GOOS != "windows" && info.Mode()&0o002 != 0
}

func parseFile(name string) (ini.File, error) {
	data, err := files.Tree{}.ReadFile(name)
	if err != nil {
		return nil, err
	}
	text, err := yaml.DecodeText(data)
	if err != nil {
		return nil, err
	}
	return ini.Dialect{InlineComments: true}.Parse(text)
}

// abs expands variables and ~ in name, and takes it from base if it is relative.
func (r *reader) abs(base, name string) string {
	// Ansible leaves a variable that is not set as it was written.
	name = os.Expand(name, func(key string) string { return cmp.Or(r.getenv(key), "$"+key) })
	home := cmp.Or(r.getenv("HOME"), r.getenv("USERPROFILE"))
	if home != "" && (name == "~" || strings.HasPrefix(name, "~/")) {
		name = home + name[1:]
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(base, name)
	}
	return filepath.ToSlash(filepath.Clean(name))
}

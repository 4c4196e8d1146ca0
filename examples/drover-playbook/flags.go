package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/drover/drover/playbook"
)

// options are the flags that do not go straight into the loader or the runner.
type options struct {
	playbooks, inventories, extraVars []string
	vaultIDs, modulePath              []string
	config                            playbook.Config
	timeout                           float64

	askPass, askBecomePass, askVaultPass  bool
	passwordFile, becomePasswordFile      string
	syntaxCheck, listNeeds                bool
	listHosts, listTasks, listTags        bool
	output, jsonFile, junitFile, slogFile string
	live, allowRealTasks                  bool
	slowest                               int

	journalFile, journalKeyFile string
	resume                      bool
}

// aliases are the other names that ansible-playbook has for some flags.
var aliases = map[string]string{
	"inventory-file":   "inventory",
	"vault-pass-file":  "vault-password-file",
	"ask-vault-pass":   "ask-vault-password",
	"key-file":         "private-key",
	"conn-pass-file":   "connection-password-file",
	"become-pass-file": "become-password-file",
}

// fullName returns the flag that is meant by an alias, or by a name that was cut
// short, such as start-at. One that could mean several flags is left unknown.
func fullName(f *pflag.FlagSet, typed string) pflag.NormalizedName {
	var meant []string
	f.VisitAll(func(defined *pflag.Flag) {
		if strings.HasPrefix(defined.Name, typed) {
			meant = append(meant, defined.Name)
		}
	})
	for alias, name := range aliases {
		if strings.HasPrefix(alias, typed) && !slices.Contains(meant, name) {
			meant = append(meant, name)
		}
	}
	if len(meant) == 1 {
		return pflag.NormalizedName(meant[0])
	}
	return pflag.NormalizedName(typed)
}

// appendTo serves a flag that may be repeated. parse gives the entries of one use.
func appendTo(list *[]string, parse func(string) []string) func(string) error {
	return func(v string) error {
		*list = append(*list, parse(v)...)
		return nil
	}
}

func whole(v string) []string { return []string{v} }

func colons(v string) []string { return strings.Split(v, ":") }

// unnamedVaultID leaves the id to the configuration, and lets the name of the file hold an @.
func unnamedVaultID(file string) []string { return []string{"@" + file} }

func commas(v string) []string {
	parts := strings.Split(v, ",")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return parts
}

// flags defines the flags. In a description, the word in back quotes also names the value.
func (c *command) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("drover-playbook", pflag.ContinueOnError)
	f.SortFlags = false
	c.selectionFlags(f)
	c.connectionFlags(f)
	c.journalFlags(f)
	c.reportFlags(f)
	for alias, name := range aliases {
		f.Lookup(name).Usage += " (also --" + alias + ")"
	}
	f.SetNormalizeFunc(fullName)
	f.Usage = func() {
		fmt.Fprintf(c.stdout, "Usage: drover-playbook [flags] playbook...\n\n%s", f.FlagUsages())
	}
	return f
}

func (c *command) selectionFlags(f *pflag.FlagSet) {
	r := &c.runner
	f.StringArrayVarP(&c.inventories, "inventory", "i", nil, "an inventory `source`: a file, folder or script, or hosts with a comma")
	f.StringArrayVarP(&c.extraVars, "extra-vars", "e", nil, "`variables` as key=value, YAML or JSON, or @file")
	f.StringVarP(&r.Limit, "limit", "l", "", "narrow every play to this `pattern`, or to the hosts in @file")
	f.FuncP("tags", "t", "run only the tasks with one of these `tags`", appendTo(&r.Tags, commas))
	f.Func("skip-tags", "leave out the tasks with one of these `tags`", appendTo(&r.SkipTags, commas))
	f.StringVar(&r.StartAt, "start-at-task", "", "pass over the tasks before the one of this `name`")
	f.BoolVarP(&r.Check, "check", "C", false, "predict changes instead of making them")
	f.BoolVarP(&r.Diff, "diff", "D", false, "show what changes in files")
	f.IntVarP(&r.Forks, "forks", "f", 0, "run `N` tasks at once (default 50)")
	f.BoolVar(&c.config.ForceHandlers, "force-handlers", false, "run handlers on hosts that have failed, unless a play says otherwise")
	f.FuncP("module-path", "M", "more `folders` of modules, with colons between", appendTo(&c.modulePath, colons))
	f.StringVar((*string)(&c.config.Modules), "modules", "", "the `policy`: auto (native actions, else Ansible's modules), native or python")
	f.StringVar(&c.config.AnsibleCore, "ansible", "", "the `path` of the ansible-core to take modules from (default the one on PATH)")
	f.StringVar(&c.config.AnsibleVersion, "ansible-version", "", "the `version` that the variable ansible_version gives, such as 2.18.1")
	f.Func("vault-id", "a vault password's `[id@]source`: a file, a script, or prompt", appendTo(&c.vaultIDs, whole))
	f.Func("vault-password-file", "a vault password `file`", appendTo(&c.vaultIDs, unnamedVaultID))
	f.BoolVarP(&c.askVaultPass, "ask-vault-password", "J", false, "ask for the vault password")
	f.BoolVar(&c.config.FactCache.Flush, "flush-cache", false, "start by removing the cached facts of every host in the inventory")
	f.BoolVar(&c.syntaxCheck, "syntax-check", false, "load the playbooks and stop")
	f.BoolVar(&c.listHosts, "list-hosts", false, "list each play's hosts and stop")
	f.BoolVar(&c.listTasks, "list-tasks", false, "list each play's tasks and stop")
	f.BoolVar(&c.listTags, "list-tags", false, "list each play's tags and stop")
	f.BoolVar(&c.listNeeds, "list-needs", false, "list what is native, needs Python or is missing, and stop")
}

func (c *command) connectionFlags(f *pflag.FlagSet) {
	o := &c.config
	f.StringVarP(&o.Connection, "connection", "c", "", "the `kind` of connection to hosts (default ssh)")
	f.StringVarP(&o.RemoteUser, "user", "u", "", "log in as this `user`")
	f.StringVar(&o.PrivateKeyFile, "private-key", "", "log in with the key in this `file`")
	f.BoolVarP(&c.askPass, "ask-pass", "k", false, "ask for the login password")
	f.StringVar(&c.passwordFile, "connection-password-file", "", "read the login password from a `file`")
	f.Float64VarP(&c.timeout, "timeout", "T", 0, "allow this many `seconds` for logging in")
	f.StringVar(&o.SSHCommonArgs, "ssh-common-args", "", "`flags` as for ssh")
	f.StringVar(&o.SSHExtraArgs, "ssh-extra-args", "", "more `flags` as for ssh")
	f.BoolVarP(&o.Become, "become", "b", false, "run tasks as another user")
	f.StringVar(&o.BecomeUser, "become-user", "", "that `user` (default root)")
	f.StringVar(&o.BecomeMethod, "become-method", "", "the `method`: sudo, su or doas")
	f.BoolVarP(&c.askBecomePass, "ask-become-pass", "K", false, "ask for the become password")
	f.StringVar(&c.becomePasswordFile, "become-password-file", "", "read the become password from a `file`")
}

func (c *command) reportFlags(f *pflag.FlagSet) {
	f.CountVarP(&c.runner.Verbosity, "verbose", "v", "say more; repeat for more still")
	f.StringVar(&c.output, "output", "console", "the `format` to print: console, progress, json, junit or slog; or plan, which makes a dry run")
	f.BoolVar(&c.allowRealTasks, "allow-real-tasks", false, "let a plan run the tasks that have check_mode: false, which may change hosts")
	f.BoolVar(&c.live, "live", false, "print commands' output as they run")
	f.IntVar(&c.slowest, "slowest", 0, "list the `N` slowest tasks at the end")
	f.StringVar(&c.jsonFile, "json", "", "also store the events in a `file` of JSON Lines")
	f.StringVar(&c.junitFile, "junit", "", "also store the results in a `file` of JUnit XML")
	f.StringVar(&c.slogFile, "slog", "", "also store a structured log in a `file`")
}

func (c *command) parse(args []string) error {
	// pflag drops these for the sake of go test, which would run every task in place of one tag's.
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-test.") }); i >= 0 {
		return fmt.Errorf("%s cannot be read; put a space or = between a flag and its value", args[i])
	}
	f := c.flags()
	if err := f.Parse(args); err != nil {
		return err
	}
	c.playbooks = f.Args()
	if len(c.playbooks) == 0 {
		return errors.New("no playbook was given")
	}
	if !slices.Contains(formats, c.output) {
		return fmt.Errorf("--output must be one of %s", strings.Join(formats, ", "))
	}
	if err := c.checkJournalFlags(f); err != nil {
		return err
	}
	return c.setUpPlan()
}

// override lays the flags over the configuration.
func (c *command) override(cfg playbook.Config) playbook.Config {
	o := c.config
	cfg.Connection, cfg.RemoteUser = cmp.Or(o.Connection, cfg.Connection), cmp.Or(o.RemoteUser, cfg.RemoteUser)
	cfg.PrivateKeyFile = cmp.Or(o.PrivateKeyFile, cfg.PrivateKeyFile)
	cfg.ConnectTimeout = cmp.Or(time.Duration(c.timeout*float64(time.Second)), cfg.ConnectTimeout)
	cfg.SSHCommonArgs, cfg.SSHExtraArgs = cmp.Or(o.SSHCommonArgs, cfg.SSHCommonArgs), cmp.Or(o.SSHExtraArgs, cfg.SSHExtraArgs)
	cfg.Become = cfg.Become || o.Become
	cfg.BecomeUser, cfg.BecomeMethod = cmp.Or(o.BecomeUser, cfg.BecomeUser), cmp.Or(o.BecomeMethod, cfg.BecomeMethod)
	cfg.Library = slices.Concat(c.modulePath, cfg.Library)
	cfg.Modules, cfg.AnsibleCore = cmp.Or(o.Modules, cfg.Modules), cmp.Or(o.AnsibleCore, cfg.AnsibleCore)
	cfg.AnsibleVersion = cmp.Or(o.AnsibleVersion, cfg.AnsibleVersion)
	cfg.ForceHandlers = cfg.ForceHandlers || o.ForceHandlers
	cfg.FactCache.Flush = o.FactCache.Flush
	return cfg
}

package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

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
	live                                  bool
	slowest                               int
}

// flagSet defines flags under several names at once, and keeps their help.
type flagSet struct {
	*flag.FlagSet
	help strings.Builder
}

func (f *flagSet) each(names, arg, usage string, define func(name string)) {
	var shown []string
	for name := range strings.FieldsSeq(names) {
		define(name)
		shown = append(shown, strings.Repeat("-", min(len(name), 2))+name)
	}
	fmt.Fprintf(&f.help, "  %s %s\n    \t%s\n", strings.Join(shown, ", "), arg, usage)
}

func (f *flagSet) text(p *string, names, arg, usage string) {
	f.each(names, arg, usage, func(name string) { f.StringVar(p, name, *p, usage) })
}

func (f *flagSet) toggle(p *bool, names, usage string) {
	f.each(names, "", usage, func(name string) { f.BoolVar(p, name, false, usage) })
}

func (f *flagSet) number(p *int, names, usage string) {
	f.each(names, "N", usage, func(name string) { f.IntVar(p, name, 0, usage) })
}

// list defines a flag that may be repeated. parse gives the entries of one use.
func (f *flagSet) list(p *[]string, names, arg, usage string, parse func(string) []string) {
	f.each(names, arg, usage, func(name string) {
		f.Func(name, usage, func(v string) error { *p = append(*p, parse(v)...); return nil })
	})
}

func whole(v string) []string { return []string{v} }

func commas(v string) []string {
	parts := strings.Split(v, ",")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return parts
}

func (c *command) flags() *flagSet {
	f := &flagSet{FlagSet: flag.NewFlagSet("drover-playbook", flag.ContinueOnError)}
	f.SetOutput(io.Discard)
	c.selectionFlags(f)
	c.connectionFlags(f)
	c.reportFlags(f)
	return f
}

func (c *command) selectionFlags(f *flagSet) {
	r := &c.runner
	f.list(&c.inventories, "i inventory inventory-file", "SOURCE", "an inventory file, folder or script, or hosts with a comma", whole)
	f.list(&c.extraVars, "e extra-vars", "VARS", "key=value, YAML or JSON, or @file", whole)
	f.text(&r.Limit, "l limit", "PATTERN", "narrow every play to these hosts, or those in @file")
	f.list(&r.Tags, "t tags", "TAGS", "run only the tasks with one of these tags", commas)
	f.list(&r.SkipTags, "skip-tags", "TAGS", "leave out the tasks with one of these tags", commas)
	f.text(&r.StartAt, "start-at-task", "NAME", "pass over the tasks before this one")
	f.toggle(&r.Check, "C check", "predict changes instead of making them")
	f.toggle(&r.Diff, "D diff", "show what changes in files")
	f.number(&r.Forks, "f forks", "how many tasks run at once (default 50)")
	f.toggle(&r.ForceHandlers, "force-handlers", "run handlers on hosts that have failed")
	f.list(&c.modulePath, "M module-path", "DIRS", "more folders of modules, with colons between", func(v string) []string { return strings.Split(v, ":") })
	f.text((*string)(&c.config.Modules), "modules", "POLICY", "auto (native actions, else Ansible's modules), native or python")
	f.text(&c.config.AnsibleCore, "ansible", "PATH", "the ansible-core to take modules from (default the one on PATH)")
	f.list(&c.vaultIDs, "vault-id", "[ID@]SOURCE", "a vault password: a file, a script, or prompt", whole)
	f.list(&c.vaultIDs, "vault-password-file vault-pass-file", "FILE", "a vault password file", func(v string) []string { return whole("default@" + v) })
	f.toggle(&c.askVaultPass, "J ask-vault-password ask-vault-pass", "ask for the vault password")
	f.toggle(new(bool), "flush-cache", "start with no cached facts, as every run does")
	f.toggle(&c.syntaxCheck, "syntax-check", "load the playbooks and stop")
	f.toggle(&c.listHosts, "list-hosts", "list each play's hosts and stop")
	f.toggle(&c.listTasks, "list-tasks", "list each play's tasks and stop")
	f.toggle(&c.listTags, "list-tags", "list each play's tags and stop")
	f.toggle(&c.listNeeds, "list-needs", "list what is native, needs Python or is missing, and stop")
}

func (c *command) connectionFlags(f *flagSet) {
	o := &c.config
	f.text(&o.Connection, "c connection", "KIND", "how to reach hosts (default ssh)")
	f.text(&o.RemoteUser, "u user", "USER", "log in as this user")
	f.text(&o.PrivateKeyFile, "private-key key-file", "FILE", "log in with this key")
	f.toggle(&c.askPass, "k ask-pass", "ask for the login password")
	f.text(&c.passwordFile, "connection-password-file conn-pass-file", "FILE", "read the login password from a file")
	f.each("T timeout", "SECONDS", "bound on logging in", func(name string) { f.Float64Var(&c.timeout, name, 0, "") })
	f.text(&o.SSHCommonArgs, "ssh-common-args", "ARGS", "flags as for ssh")
	f.text(&o.SSHExtraArgs, "ssh-extra-args", "ARGS", "more flags as for ssh")
	f.toggle(&o.Become, "b become", "run tasks as another user")
	f.text(&o.BecomeUser, "become-user", "USER", "that user (default root)")
	f.text(&o.BecomeMethod, "become-method", "METHOD", "sudo, su or doas")
	f.toggle(&c.askBecomePass, "K ask-become-pass", "ask for the become password")
	f.text(&c.becomePasswordFile, "become-password-file become-pass-file", "FILE", "read the become password from a file")
}

func (c *command) reportFlags(f *flagSet) {
	c.output = "console"
	f.each("v verbose", "", "say more; repeat for more still", func(name string) {
		f.BoolFunc(name, "", func(string) error { c.runner.Verbosity++; return nil })
	})
	f.text(&c.output, "output", "FORMAT", "what to print: console, progress, json, junit or slog")
	f.toggle(&c.live, "live", "print commands' output as they run")
	f.number(&c.slowest, "slowest", "list this many of the slowest tasks at the end")
	f.text(&c.jsonFile, "json", "FILE", "also store the events as JSON Lines")
	f.text(&c.junitFile, "junit", "FILE", "also store the results as JUnit XML")
	f.text(&c.slogFile, "slog", "FILE", "also store a structured log")
}

func (c *command) parse(args []string) error {
	f := c.flags()
	flags, playbooks := f.separate(args)
	err := f.Parse(flags)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintf(c.stdout, "Usage: drover-playbook [flags] playbook...\n\n%s", f.help.String())
	}
	if c.playbooks = playbooks; err == nil && len(playbooks) == 0 {
		return errors.New("no playbook was given")
	}
	if err == nil && !slices.Contains(formats, c.output) {
		return fmt.Errorf("--output must be one of %s", strings.Join(formats, ", "))
	}
	return err
}

// separate sorts arguments into flags and playbooks, which may be mixed, and
// spells out clusters such as -vvbf10, which package flag does not know.
func (f *flagSet) separate(args []string) (flags, playbooks []string) {
	for i := 0; i < len(args); i++ {
		arg, wantsValue := args[i], false
		switch {
		case arg == "--":
			return flags, append(playbooks, args[i+1:]...)
		case strings.HasPrefix(arg, "--"):
			arg = f.complete(arg)
			flags, wantsValue = append(flags, arg), f.takesValue(arg[2:])
		case len(arg) < 2 || arg[0] != '-':
			playbooks = append(playbooks, arg)
		default:
			flags, wantsValue = f.spellOut(flags, arg[1:])
		}
		if wantsValue && i+1 < len(args) {
			i++
			flags = append(flags, args[i])
		}
	}
	return flags, playbooks
}

// complete spells out a long flag that was cut short, such as --start-at, unless it could be several.
func (f *flagSet) complete(arg string) string {
	name, _, _ := strings.Cut(arg[2:], "=")
	var matches []string
	f.VisitAll(func(defined *flag.Flag) {
		if strings.HasPrefix(defined.Name, name) {
			matches = append(matches, defined.Name)
		}
	})
	if len(matches) != 1 {
		return arg
	}
	return "--" + matches[0] + arg[2+len(name):]
}

func (f *flagSet) spellOut(flags []string, cluster string) (_ []string, wantsValue bool) {
	for i := range len(cluster) {
		name, rest := cluster[i:i+1], cluster[i+1:]
		if flags = append(flags, "-"+name); f.takesValue(name) {
			if rest == "" {
				return flags, true
			}
			return append(flags, strings.TrimPrefix(rest, "=")), false
		}
	}
	return flags, false
}

func (f *flagSet) takesValue(name string) bool {
	defined := f.Lookup(name)
	if defined == nil {
		return false
	}
	_, isToggle := defined.Value.(interface{ IsBoolFlag() bool })
	return !isToggle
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
	return cfg
}

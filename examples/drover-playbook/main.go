// Command drover-playbook runs Ansible playbooks, with ansible-playbook's flags,
// console layout and exit codes. It uses only drover's public API.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/drover/drover"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
)

// Exit codes, as ansible-playbook's.
const (
	exitError       = 1
	exitFailed      = 2
	exitUsage       = 2
	exitUnreachable = 4
	exitSyntax      = 4
	exitInterrupted = 99
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Asking for it would undo nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once
	c := &command{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv}
	os.Exit(c.main(ctx, os.Args[1:]))
}

// command is one invocation.
type command struct {
	stdin          *os.File
	stdout, stderr io.Writer
	getenv         func(string) string

	options
	loader playbook.Loader
	runner drover.Runner
	log    *runLog // nil without log_path
	warned sync.Map
	began  bool // the runner has accepted the plays
}

func (c *command) main(ctx context.Context, args []string) int {
	if err := c.parse(args); errors.Is(err, pflag.ErrHelp) {
		return 0
	} else if err != nil {
		fmt.Fprintf(c.stderr, "drover-playbook: %v\nTry --help.\n", err)
		return exitUsage
	}
	defer c.closeLog()
	err := c.run(ctx)
	code, explained := exitCode(err)
	if !explained {
		c.say("[ERROR]: " + err.Error())
	}
	if advice := c.journalAdvice(err); code != 0 && advice != "" {
		c.say(advice)
	}
	return code
}

// exitCode also reports whether the console has already shown all that err says.
func exitCode(err error) (code int, explained bool) {
	_, inFile := errors.AsType[*playbook.Error](err)
	_, inSetUp := errors.AsType[setUpError](err)
	// A task's own error can be one in a file too, but that only fails its host.
	if !inSetUp && (errors.Is(err, drover.ErrFailed) || errors.Is(err, drover.ErrUnreachable)) {
		inFile = false
	}
	switch {
	case err == nil:
		return 0, true
	case errors.Is(err, context.Canceled):
		return exitInterrupted, false
	case inFile && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, playbook.ErrVault):
		return exitSyntax, false
	case inSetUp:
		return exitError, false
	case errors.Is(err, drover.ErrUnreachable):
		return exitUnreachable, true
	case errors.Is(err, drover.ErrFailed):
		return exitFailed, true
	case errors.Is(err, drover.ErrUnfinished):
		return exitFailed, false
	case errors.Is(err, drover.ErrNoHosts):
		return 0, true
	case errors.Is(err, drover.ErrNoTask):
		return 0, false
	}
	return exitError, false
}

// setUpError is the error of a run that was refused or aborted, whatever else it matches.
type setUpError struct{ error }

func (e setUpError) Unwrap() error { return e.error }

func (c *command) run(ctx context.Context) error {
	if err := c.setUpJournal(); err != nil {
		return err
	}
	inv, err := c.setUp(ctx)
	if err != nil {
		return err
	}
	if c.listNeeds {
		return c.printNeeds(ctx)
	}
	if c.listing() {
		return c.list(ctx, inv)
	}
	plays, err := c.loader.Load(ctx, c.playbooks...)
	if err != nil {
		return err
	}
	finish, err := c.addReports()
	if err != nil {
		return err
	}
	recap, err := c.runner.Run(ctx, inv, plays...)
	c.began = recap != nil
	if recap == nil || recap.Aborted != "" {
		err = setUpError{err}
	}
	if closeErr := finish(refusalAdvice(err) != ""); closeErr != nil {
		return setUpError{errors.Join(err, closeErr)}
	}
	return err
}

// setUp configures the loader and the runner, and returns the inventory.
func (c *command) setUp(ctx context.Context) (inv inventory.Inventory, err error) {
	settings, err := playbook.ReadConfig("", c.getenv)
	if err != nil {
		return inv, err
	}
	if err := c.openLog(settings.Config.LogPath); err != nil {
		return inv, err
	}
	for _, msg := range settings.Warnings {
		c.warn(msg)
	}
	c.loader.Config, c.loader.Warn = c.override(settings.Config), c.warn
	c.runner.Tags, c.runner.SkipTags = append(c.runner.Tags, settings.Tags...), append(c.runner.SkipTags, settings.SkipTags...)
	c.runner.Diff = c.runner.Diff || settings.Diff
	c.runner.Verbosity += settings.Verbosity
	if err := c.readPasswords(ctx, settings); err != nil {
		return inv, err
	}
	if c.loader.ExtraVars, err = c.loader.Vars(ctx, c.extraVars...); err != nil {
		return inv, err
	}
	c.runner.ExtraVars, c.runner.Forks, c.runner.Prompt = c.loader.ExtraVars, cmp.Or(c.runner.Forks, settings.Forks), c.prompter()
	if c.runner.Limit, err = readLimit(c.runner.Limit); err != nil {
		return inv, err
	}
	if len(c.inventories) == 0 {
		c.inventories = settings.Inventory
	}
	if len(c.inventories) == 0 {
		c.warn("No inventory was parsed, only implicit localhost is available")
	}
	if len(c.playbooks) > 0 {
		c.loader.Config.PlaybookDir = filepath.Dir(c.playbooks[0])
	}
	return c.loader.Inventory(ctx, c.inventories...)
}

// readLimit replaces each @file in a limit with the hosts that the file lists.
func readLimit(limit string) (string, error) {
	terms := strings.Split(limit, ",")
	for i, term := range terms {
		if name, ok := strings.CutPrefix(term, "@"); ok {
			data, err := os.ReadFile(name)
			if err != nil {
				return "", fmt.Errorf("limit: %w", err)
			}
			if terms[i] = strings.Join(strings.Fields(string(data)), ","); terms[i] == "" {
				return "", fmt.Errorf("limit: %s lists no host", name)
			}
		}
	}
	return strings.Join(terms, ","), nil
}

func (c *command) warn(msg string) {
	if _, seen := c.warned.LoadOrStore(msg, nil); !seen {
		c.say("[WARNING]: " + msg)
	}
}

// printable keeps text from files and hosts from acting on the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || 0x7f <= r && r < 0xa0 {
			return '\ufffd'
		}
		return r
	}, text)
}

package playbook_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/drover/drover"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

// caseCommand is as much of ansible-playbook as the recorded cases use: it hands their
// arguments to the library, and tells the outcome by the exit status that they expect.
type caseCommand struct {
	runner                            drover.Runner
	playbooks, inventories, extraVars []string
	vaultFiles                        []string
	forceHandlers, flushCache         bool
}

// runCase returns the exit status.
func runCase(args []string) int {
	var c caseCommand
	c.parse(args)
	recap, err := c.run(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, "[ERROR]:", err)
	}
	return caseStatus(recap, err)
}

// parse exits on a flag that it does not know, which fails the case.
func (c *caseCommand) parse(args []string) {
	flags := flag.NewFlagSet("case", flag.ExitOnError)
	repeated := func(list *[]string, names ...string) {
		for _, name := range names {
			flags.Func(name, "", func(text string) error {
				*list = append(*list, text)
				return nil
			})
		}
	}
	var tags, skipTags []string
	repeated(&c.inventories, "i")
	repeated(&c.extraVars, "e", "extra-vars")
	repeated(&c.vaultFiles, "vault-password-file")
	repeated(&tags, "t", "tags")
	repeated(&skipTags, "skip-tags", "skip-tag")
	flags.StringVar(&c.runner.Limit, "limit", "", "")
	flags.StringVar(&c.runner.StartAt, "start-at-task", "", "")
	flags.IntVar(&c.runner.Forks, "forks", 0, "")
	flags.BoolVar(&c.runner.Check, "check", false, "")
	flags.BoolVar(&c.runner.Diff, "diff", false, "")
	flags.BoolVar(&c.forceHandlers, "force-handlers", false, "")
	flags.BoolVar(&c.flushCache, "flush-cache", false, "")
	for _, name := range []string{"v", "vv", "vvv"} {
		flags.BoolFunc(name, "", func(string) error {
			c.runner.Verbosity += len(name)
			return nil
		})
	}
	_ = flags.Parse(args) // It exits instead.
	c.playbooks = flags.Args()
	for _, list := range tags {
		c.runner.Tags = append(c.runner.Tags, strings.Split(list, ",")...)
	}
	for _, list := range skipTags {
		c.runner.SkipTags = append(c.runner.SkipTags, strings.Split(list, ",")...)
	}
}

// run returns no recap if the run did not start.
func (c *caseCommand) run(ctx context.Context) (*result.Recap, error) {
	settings, err := playbook.ReadConfig("", os.Getenv)
	if err != nil {
		return nil, err
	}
	settings.Config.ForceHandlers = settings.Config.ForceHandlers || c.forceHandlers
	settings.Config.FactCache.Flush = c.flushCache
	loader := playbook.Loader{
		Config: settings.Config,
		// Warnings too are searched for secrets.
		Warn: func(msg string) { fmt.Fprintln(os.Stderr, "[WARNING]:", msg) },
	}
	loader.Config.PlaybookDir = filepath.Dir(c.playbooks[0])
	for _, source := range append(c.vaultFiles, settings.VaultIDs...) {
		key, err := loader.VaultKey(ctx, source)
		if err != nil {
			return nil, err
		}
		loader.Vault = append(loader.Vault, key)
	}
	loader.ExtraVars, err = loader.Vars(ctx, c.extraVars...)
	if err != nil {
		return nil, err
	}
	inv, err := loader.Inventory(ctx, c.inventories...)
	if err != nil {
		return nil, err
	}
	plays, err := loader.Load(ctx, c.playbooks...)
	if err != nil {
		return nil, err
	}

	runner := c.runner
	runner.ExtraVars = loader.ExtraVars
	runner.Tags = append(runner.Tags, settings.Tags...)
	runner.SkipTags = append(runner.SkipTags, settings.SkipTags...)
	runner.Diff = runner.Diff || settings.Diff
	runner.Verbosity += settings.Verbosity
	runner.Forks = cmp.Or(runner.Forks, settings.Forks)
	runner.Callbacks = []result.Handler{&report.Console{Out: os.Stdout, Warnings: os.Stderr, Verbosity: runner.Verbosity}}
	return runner.Run(ctx, inv, plays...)
}

// caseStatus returns the status with which ansible-playbook exits.
func caseStatus(recap *result.Recap, err error) int {
	const (
		refused     = 1
		failed      = 2
		unreachable = 4
		malformed   = 4
	)
	ranToTheEnd := recap != nil && recap.Aborted == ""
	_, inFile := errors.AsType[*playbook.Error](err)
	switch {
	case err == nil:
		return 0
	case ranToTheEnd && errors.Is(err, drover.ErrUnreachable):
		return unreachable
	case ranToTheEnd && (errors.Is(err, drover.ErrFailed) || errors.Is(err, drover.ErrUnfinished)):
		return failed
	case ranToTheEnd && (errors.Is(err, drover.ErrNoHosts) || errors.Is(err, drover.ErrNoTask)):
		return 0
	case inFile && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, playbook.ErrVault):
		return malformed
	}
	return refused
}

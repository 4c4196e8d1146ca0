package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.temporal.io/sdk/worker"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/examples/temporal/fleet"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

func serve(ctx context.Context, flags *flag.FlagSet, args []string) error {
	queue := flags.String("queue", "drover", "the task queue to serve")
	dir := flags.String("dir", ".", "the folder of the playbooks that a rollout may name, and of ansible.cfg")
	source := flags.String("i", "", "the inventory (default ansible.cfg's)")
	forks := flags.Int("forks", 0, "how many tasks of a slice run at once (default ansible.cfg's, or 50)")
	slices := flags.Int("slices", 2, "how many slices run at once")
	journalDir := flags.String("journal-dir", "", "a folder that the queue's workers share, so that one can go on from a dead one's last task")
	keyFile := flags.String("journal-key-file", "", "a file with the key that encrypts the journals (default the vault password)")
	_ = flags.Parse(args) // It exits on an error.
	if flags.NArg() > 0 || *slices < 1 {
		return errors.New("worker takes only flags, and -slices is at least 1")
	}
	var slicer fleet.Worker
	if err := keepJournals(&slicer, *journalDir, *keyFile); err != nil {
		return err
	}
	site, err := openSite(ctx, *dir, *source)
	if err != nil {
		return err
	}
	c, err := dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	var pool connection.Pool
	defer pool.Close()

	options := fleet.Options()
	options.MaxConcurrentActivityExecutionSize = *slices
	w := worker.New(c, *queue, options)
	slicer.Load = site.load
	slicer.Runner.Connections = &pool
	slicer.Runner.Forks = cmp.Or(*forks, site.Forks)
	slicer.Runner.Callbacks = []result.Handler{&report.Slog{}}
	slicer.Register(w)
	if err := w.Start(); err != nil {
		return err
	}
	<-ctx.Done()
	w.Stop()
	return nil
}

// keepJournals applies the journal's flags to w.
func keepJournals(w *fleet.Worker, dir, keyFile string) error {
	if dir == "" && keyFile != "" {
		return errors.New("-journal-key-file needs -journal-dir")
	}
	if dir == "" {
		return nil
	}
	// It is not made here, since a folder that is missing may be a share that is not mounted.
	if _, err := os.ReadDir(dir); err != nil {
		return fmt.Errorf("-journal-dir: %w", err)
	}
	w.Journals = fleet.JournalDir(dir)
	if keyFile == "" {
		return nil
	}
	content, err := os.ReadFile(keyFile)
	if err != nil {
		return fmt.Errorf("-journal-key-file: %w", err)
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if key == "" {
		return fmt.Errorf("-journal-key-file: %s is empty", keyFile)
	}
	w.Runner.JournalKey = connection.NewSecret("the journal's key", func(context.Context) (string, error) { return key, nil })
	return nil
}

// site is a folder of playbooks, with its settings and credentials.
type site struct {
	playbook.Settings
	dir    string
	loader playbook.Loader
}

func openSite(ctx context.Context, dir, source string) (*site, error) {
	settings, err := playbook.ReadConfig(dir, os.Getenv)
	if err != nil {
		return nil, err
	}
	warn := func(msg string) { fmt.Fprintf(os.Stderr, "warning: %q\n", msg) }
	s := &site{Settings: settings, dir: dir, loader: playbook.Loader{Config: settings.Config, Warn: warn}}
	if source != "" {
		s.Inventory = []string{source}
	}
	for _, msg := range s.Warnings {
		warn(msg)
	}
	for _, id := range s.VaultIDs {
		key, err := s.loader.VaultKey(ctx, id)
		if err != nil {
			return nil, err
		}
		s.loader.Vault = append(s.loader.Vault, key)
	}
	return s, nil
}

func (s *site) load(ctx context.Context, name string) (job fleet.Job, err error) {
	if !filepath.IsLocal(name) {
		return job, fmt.Errorf("%q is not a playbook within %s", name, s.dir)
	}
	if job.Inventory, err = s.loader.Inventory(ctx, s.Inventory...); err != nil {
		return job, err
	}
	job.Plays, err = s.loader.Load(ctx, filepath.Join(s.dir, name))
	return job, err
}

package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"go.temporal.io/sdk/worker"

	"github.com/drover/drover"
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
	_ = flags.Parse(args) // It exits on an error.
	if flags.NArg() > 0 || *slices < 1 {
		return errors.New("worker takes only flags, and -slices is at least 1")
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
	runner := drover.Runner{Connections: &pool, Forks: cmp.Or(*forks, site.Forks), Callbacks: []result.Handler{&report.Slog{}}}
	(&fleet.Worker{Load: site.load, Runner: runner}).Register(w)
	if err := w.Start(); err != nil {
		return err
	}
	<-ctx.Done()
	w.Stop()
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

package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/inventory"
)

// Listing is drover.Listing.
type Listing struct {
	Name, Pattern string
	Tags          []string
	Hosts         []string
	Tasks         []ListedTask
}

// ListedTask is drover.ListedTask.
type ListedTask struct {
	Name string
	Tags []string
}

// List describes what Run would do, touching no host.
func List(ctx context.Context, cfg Config, inv inventory.Inventory, plays []executor.Play) ([]Listing, error) {
	// There is no queue, and without handlers nothing is published.
	cfg.Callbacks = nil
	r, err := newRun(cfg, inv, plays)
	if err != nil {
		return nil, err
	}
	ctx = secret.WithStore(ctx, &secret.Store{Refusal: errors.New("a listing fetches no secrets")})
	ctx, life := lifetime.StartRun(ctx)
	defer life.End()
	r.inventory.forPlugins.Ctx = ctx
	var listings []Listing
	err = contain.Call(func() (err error) {
		listings, err = r.list(ctx, plays)
		return err
	})
	return listings, r.secrets.Error(err)
}

func (r *run) list(ctx context.Context, plays []executor.Play) ([]Listing, error) {
	var listings []Listing
	for _, def := range plays {
		p, err := r.newPlay(ctx, def, false)
		if err != nil {
			return nil, err
		}
		l := Listing{Name: p.Name, Pattern: p.Hosts, Tags: distinct(p.Tags)}
		names, err := p.selectHosts()
		if err != nil {
			return nil, err
		}
		l.Hosts = p.ordered(names)
		p.walkAll(func(st *step) { l.Tasks = append(l.Tasks, ListedTask{st.info.Name, distinct(st.task.Tags)}) })
		listings = append(listings, l)
	}
	return listings, nil
}

func distinct(tags []string) []string { return slices.Compact(slices.Sorted(slices.Values(tags))) }

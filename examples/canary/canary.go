package main

import (
	"context"
	"fmt"
	"time"

	"github.com/drover/drover/strategy"
)

// Canary takes the first host through the whole play, waits, and only then starts the others.
type Canary struct {
	Soak time.Duration
}

// Run implements strategy.Strategy.
func (c Canary) Run(ctx context.Context, b strategy.Batch) error {
	hosts := b.Hosts()
	canary := b.Only(hosts[:min(1, len(hosts))]...)
	if err := (strategy.Linear{}).Run(ctx, canary); err != nil {
		return err
	}
	if failed := canary.Failed(); len(failed) > 0 {
		return fmt.Errorf("the canary %s failed", failed[0]) // the others are reported as unfinished
	}
	select {
	case <-time.After(c.Soak):
		return strategy.Linear{}.Run(ctx, b)
	case <-ctx.Done():
		return ctx.Err()
	}
}

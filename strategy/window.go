package strategy

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Free lets each host run through the play as fast as it can.
type Free struct{}

// Run implements [Strategy].
func (Free) Run(ctx context.Context, b Batch) error {
	return slide(ctx, b.Independent(), len(b.Hosts()), unlimited)
}

// HostPinned is [Free] on as many hosts as there are forks: a waiting host
// starts only when a running one has finished the play.
type HostPinned struct{}

// Run implements [Strategy].
func (HostPinned) Run(ctx context.Context, b Batch) error {
	return slide(ctx, b.Independent(), b.Forks(), unlimited)
}

// Rolling takes hosts through the whole play, handlers included, in a sliding
// window: the next host starts as soon as one finishes.
type Rolling struct {
	// Window is how many hosts are in the play at once. Zero means 1.
	Window int
	// MaxFailures is how many hosts of a batch may fail or be unreachable. After one
	// more, no new host starts, those under way finish, and the run ends. Negative
	// means no limit.
	MaxFailures int
}

// Run implements [Strategy].
func (r Rolling) Run(ctx context.Context, b Batch) error {
	if r.Window < 0 {
		return fmt.Errorf("strategy.Rolling: Window is negative (%d)", r.Window)
	}
	return slide(ctx, b, r.Window, r.MaxFailures)
}

const unlimited = -1

// slide runs each host on its own, at most window at a time, until more than budget have failed.
func slide(ctx context.Context, b Batch, window, budget int) error {
	if window > 1 {
		if err := catchUp(ctx, b, window); err != nil {
			return err
		}
	}
	var (
		group    errgroup.Group
		failures atomic.Int64
		broken   atomic.Bool
	)
	overBudget := func() bool { return budget >= 0 && failures.Load() > int64(budget) }
	slots := make(chan struct{}, max(window, 1))
	for _, host := range b.Hosts() {
		slots <- struct{}{}
		// This is checked after the wait, since the host that made room may have failed.
		if broken.Load() || overBudget() {
			break
		}
		group.Go(func() error {
			defer func() { <-slots }()
			own := b.Only(host)
			err := Linear{}.Run(ctx, own)
			failures.Add(int64(len(own.Failed())))
			if err != nil {
				broken.Store(true)
			}
			return err
		})
	}
	err := group.Wait()
	// The last hosts may have gone over the budget, with none left to hold back.
	if overBudget() {
		b.EndRun()
	}
	return err
}

// catchUp replays all that the hosts of a resumed run had finished. A task that waits for another
// host's work finds it done at once, and the next may read the variables that this work has left.
func catchUp(ctx context.Context, b Batch, window int) error {
	var group errgroup.Group
	group.SetLimit(window)
	for _, host := range b.Hosts() {
		own := b.Only(host)
		if !replays(own) {
			continue
		}
		group.Go(func() error {
			for replays(own) {
				if err := own.Step(ctx); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func replays(b Batch) bool {
	next, _ := b.Next()
	return next.Replayed
}

package fleet

import (
	"context"
	"sync"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

// Gauge measures how many of its actions run at once. Each takes a second.
type Gauge struct {
	mu        sync.Mutex
	now, peak int
}

// Action returns an action that the gauge counts.
func (g *Gauge) Action() action.ActionPlugin {
	add := func(n int) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.now += n
		g.peak = max(g.peak, g.now)
	}
	return Do(func(context.Context, *action.Request) (result.Outcome, error) {
		add(1)
		time.Sleep(time.Second)
		add(-1)
		return result.Outcome{}, nil
	})
}

// Peak returns the most actions that ran at once.
func (g *Gauge) Peak() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.peak
}

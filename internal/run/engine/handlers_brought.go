package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
)

// ownBroughtHandlers is broughtHandlers for the play's own tasks.
func (p *play) ownBroughtHandlers(ctx context.Context) ([]*handler, error) {
	// Each batch asks, and there may be one for every host.
	if !p.bringsHandlers {
		return nil, nil
	}
	return p.broughtHandlers(ctx, p.root, "roles", p.program)
}

// broughtHandlers returns the handlers that the blocks among tasks bring with them, at any depth.
func (p *play) broughtHandlers(ctx context.Context, parent *step, listKey string, tasks []executor.Task) ([]*handler, error) {
	var all []*handler
	for i := range tasks {
		t := &tasks[i]
		if !bringsHandlers(tasks[i : i+1]) {
			continue
		}
		st := p.newStep(parent, t)
		key := listKey + "/" + strconv.Itoa(i)
		own, err := p.newHandlers(ctx, st, key+"/handlers", handlersOf(t))
		if err != nil {
			return nil, err
		}
		inner, err := p.broughtHandlers(ctx, st, key, slices.Concat(t.Block.Tasks, t.Block.Rescue, t.Block.Always, t.Block.Cleanup))
		if err != nil {
			return nil, err
		}
		all = slices.Concat(all, own, inner)
	}
	return all, nil
}

// handlersOf returns the handlers that t itself brings, as a role that was loaded by itself does.
func handlersOf(t *executor.Task) []executor.Task {
	if t.Block == nil {
		return nil
	}
	handlers, _ := authored.Of(t.Source).Handlers.([]executor.Task)
	return handlers
}

func bringsHandlers(tasks []executor.Task) (found bool) {
	eachTask(tasks, func(t *executor.Task) { found = found || len(handlersOf(t)) > 0 })
	return found
}

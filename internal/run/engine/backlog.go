package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/drover/drover/result"
)

// backlog counts the events on their way to the handlers, so that a question can wait for
// those that came before it. It leaves out live output, which may be dropped. It is the last handler.
type backlog struct {
	mu              sync.Mutex
	sent, delivered int
	progress        chan struct{} // closed by the next delivery; nil if nobody waits
}

// askAfterEvents has the run's Prompt wait until the handlers have had all earlier events.
// Otherwise a console would print what leads up to a question over that question.
func (r *run) askAfterEvents() {
	prompt := r.Prompt
	if prompt == nil || len(r.Callbacks) == 0 {
		return
	}
	r.backlog = new(backlog)
	r.Callbacks = append(slices.Clip(r.Callbacks), r.backlog)
	r.Prompt = func(ctx context.Context, question string, private bool) (string, error) {
		if err := r.backlog.wait(ctx); err != nil {
			return "", err
		}
		return prompt(ctx, question, private)
	}
}

// add counts an event that is about to be queued. b may be nil.
func (b *backlog) add() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sent++
}

// Handle implements [result.Handler].
func (b *backlog) Handle(_ context.Context, e result.Event) error {
	if _, live := e.(*result.Output); live {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.delivered++
	if b.progress != nil {
		close(b.progress)
		b.progress = nil
	}
	return nil
}

// wait returns once the events that have been added so far are delivered, or ctx has ended.
func (b *backlog) wait(ctx context.Context) error {
	b.mu.Lock()
	for goal := b.sent; b.delivered < goal; {
		if b.progress == nil {
			b.progress = make(chan struct{})
		}
		progress := b.progress
		b.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		b.mu.Lock()
	}
	b.mu.Unlock()
	return nil
}

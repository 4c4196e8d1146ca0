package connection

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/drover/drover/internal/posix/shell"
)

const (
	// maxSpare caps the descriptors that idle logins must leave free: a quarter of the limit.
	maxSpare = 1024
	// shortagePause is the time between tries while there is no descriptor, and no login to close.
	shortagePause = 50 * time.Millisecond
	// shortagePatience is how long those go on while no command is running that could end.
	shortagePatience = 10 * time.Second
)

// spareDescriptors closes idle logins while few descriptors are free. Waiting for
// a dial to fail would be too late for the rest of the program, which opens files too.
func (p *Pool) spareDescriptors(ctx context.Context) {
	for shortOfDescriptors() && p.closeIdle(ctx) {
	}
}

// closeIdle closes one idle login, and reports whether it did.
func (p *Pool) closeIdle(ctx context.Context) bool {
	p.mu.Lock()
	victim := p.victimLocked()
	if victim != nil {
		p.endLocked(victim)
	}
	p.mu.Unlock()
	if victim == nil {
		return false
	}
	select {
	case <-victim.gone:
		return true
	case <-ctx.Done():
		return false
	}
}

// retryForDescriptors calls try again while it starts nothing for want of a
// descriptor, and there is hope that one will come free.
func (p *Pool) retryForDescriptors(ctx context.Context, try func() error) error {
	for patience := shortagePatience; ; {
		err := try()
		if !wantsDescriptor(err) || patience <= 0 {
			return err
		}
		if p.closeIdle(ctx) {
			continue
		}
		select {
		case <-time.After(shortagePause):
		case <-ctx.Done():
			return ctx.Err()
		}
		if !p.working() {
			patience -= shortagePause
		}
	}
}

// working reports whether something is running that will end. A module is no call
// of its lease's: it runs in a Python whose command began earlier.
func (p *Pool) working() bool {
	p.mu.Lock()
	calls := p.calls
	for e := p.queue.Front(); e != nil; e = e.Next() {
		calls -= e.Value.(*login).calls // They wait for others to end.
	}
	kept := slices.Collect(maps.Keys(p.kept))
	p.mu.Unlock()
	return calls > 0 || slices.ContainsFunc(kept, func(h *shell.Helper) bool { return !(*h).Idle() })
}

// watch has working ask h, until the function that it returns is called.
func (p *Pool) watch(h shell.Helper) (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kept[&h] = struct{}{}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.kept, &h)
	}
}

func wantsDescriptor(err error) bool {
	if !shell.OutOfDescriptors(err) {
		return false
	}
	_, dialling := errors.AsType[dialError](err)
	return dialling || errors.Is(err, ErrNotStarted)
}

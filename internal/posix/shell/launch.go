package shell

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// acquire returns a kept shell, or else a launcher that awaits its boot script.
func (c *Client) acquire(ctx context.Context, kept bool) (*session, error) {
	for !c.proven.Load() {
		t, mine := c.joinTrial()
		if mine {
			return c.try(ctx, t, kept)
		}
		select {
		case <-t.done:
			if t.err != nil {
				return nil, t.err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return c.obtain(ctx, kept)
}

func (c *Client) joinTrial() (t *trial, mine bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if mine = c.trial == nil || closed(c.trial.done); mine {
		c.trial = &trial{done: make(chan struct{})}
	}
	return c.trial, mine
}

func (c *Client) try(ctx context.Context, t *trial, kept bool) (*session, error) {
	defer close(t.done)
	s, err := c.obtain(ctx, kept)
	if err == nil {
		c.proven.Store(true)
	} else if ctx.Err() == nil {
		t.err = err
	}
	return s, err
}

// obtain takes a place on the link, and tries again while the target is full.
func (c *Client) obtain(ctx context.Context, kept bool) (*session, error) {
	for hopeless, silent := 0, 0; ; {
		cost := int(c.cost.Load())
		s, err := c.link.claim(ctx, c, kept, cost)
		if s != nil || err != nil {
			return s, err
		}
		if s, err = c.launch(ctx, kept, cost); err == nil {
			return s, nil
		}
		c.link.unreserve(cost)
		if errors.Is(err, errSilent) && silent < 3 {
			silent++
			continue
		}
		if !errors.Is(err, ErrFull) {
			return nil, err
		}
		if c.link.makeRoom(c, kept) {
			hopeless = 0
		} else if hopeless++; hopeless == 20 {
			return nil, Unreachable(err)
		}
		select {
		case <-time.After(20*time.Millisecond + rand.N(100*time.Millisecond)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Client) launch(ctx context.Context, kept bool, cost int) (*session, error) {
	bounded, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	if c.link.fragile {
		awaitGone(bounded, c.link.closeEnded(), killWait)
	}
	var below *shellHelper
	if kept {
		below = &shellHelper{link: c.link}
		bounded = WithHelper(bounded, below)
	}
	edits := c.link.edits.Load()
	g := greeting{nonce: newNonce()}
	stream, err := c.openLauncher(bounded, g.nonce.launcher())
	if err != nil {
		return nil, c.launchError(ctx, err)
	}
	trait, err := g.await(bounded, stream, &c.link.bg)
	if err != nil {
		return nil, c.launchError(ctx, noShell(err))
	}
	s := newSession(c, stream, g.nonce)
	s.cost, s.inline, s.streamed = cost, inlineLimit(trait), !kept
	s.watch = c.watchOf(stream)
	if kept {
		s.below = below
		s.unsent = g.nonce.keptBoot(!c.config.NoProc)
	}
	c.link.add(s)
	if kept && s.watch != nil {
		s.untried = true
		s.edits = edits
		s.reviewed = time.Now()
		s.send(s.watch.boot(stream.origin)) // At once, since it takes stock of the files.
	}
	return s, nil
}

// launchError prefers the cause of a failed start to its symptom.
func (c *Client) launchError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if cause := c.Err(); cause != nil {
		return cause
	}
	return err
}

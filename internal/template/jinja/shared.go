package jinja

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// shared is what the renders of one run have in common.
type shared struct {
	// Every host of a play renders the same template at once, so a large one
	// would take its memory as many times. Large renders take turns instead.
	turn  chan struct{} // full while a render has the turn
	turns atomic.Int64  // how many have had it

	vaulted    sync.Map // textIdentity to vaultedText
	anyVaulted atomic.Bool

	kept keptResults
}

type sharedKey struct{}

func (s *session) common() *shared {
	if s.shared != nil {
		return s.shared
	}
	if s.Cache == nil {
		s.shared = &shared{}
		return s.shared
	}
	s.shared = sharedIn(s.Cache)
	return s.shared
}

func sharedIn(cache *sync.Map) *shared {
	found, ok := cache.Load(sharedKey{})
	if !ok {
		found, _ = cache.LoadOrStore(sharedKey{}, &shared{turn: make(chan struct{}, 1)})
	}
	return found.(*shared)
}

const (
	largeRender = 8 << 20 // bytes in use
	// patience is how long one holder of the turn is waited for. It may be in a
	// lookup that waits for this render, which then goes on without the turn.
	patience = time.Minute
)

type turnState int

const (
	turnNotAsked turnState = iota
	turnTaken
	turnSkipped
)

// takeTurn waits until no other large render of the run is going on. It delays a render and never fails one.
func (s *session) takeTurn() {
	if s.turn != turnNotAsked || s.Cache == nil {
		return
	}
	// A render that had the turn while it waited for its order would hold up the work that it waits for.
	check(s.AwaitOrder())
	ctx := s.Ctx
	if ctx == nil {
		ctx = context.Background()
	}
	all := s.common()
	for s.turn == turnNotAsked {
		holder := all.turns.Load()
		select {
		case all.turn <- struct{}{}:
			all.turns.Add(1)
			s.turn = turnTaken
		case <-ctx.Done():
			check(context.Cause(ctx))
		case <-time.After(patience):
			if all.turns.Load() == holder {
				s.turn = turnSkipped
			}
		}
	}
}

func (b *budget) endTurn() {
	if b.turn == turnTaken {
		<-b.shared.turn
	}
}

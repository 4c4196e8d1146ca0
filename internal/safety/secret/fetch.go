package secret

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/safety/lifetime"
)

// A Source is a function of the program's that gives a secret. It never holds the
// value: a [Store] does, under the Source's address.
type Source struct {
	Name string
	Func func(context.Context) (string, error)
}

// Source implements value.Deferred.
func (s *Source) Source() string { return Mask }

// String returns the mask.
func (s *Source) String() string { return Mask }

// MarshalText returns the mask.
func (s *Source) MarshalText() ([]byte, error) { return []byte(Mask), nil }

// Fetch returns the value that ctx's [Store] has or gets. Without one, it calls Func.
func (s *Source) Fetch(ctx context.Context) (string, error) {
	ctx = Anywhere(ctx)
	text, err := StoreOf(ctx).get(ctx, s)
	if err != nil {
		return "", fmt.Errorf("the secret %q could not be fetched: %w", s.Name, err)
	}
	return text, nil
}

// pendingKey is the context key of the Sources whose functions have led to a call.
type pendingKey struct{}

func pending(ctx context.Context) []*Source {
	sources, _ := ctx.Value(pendingKey{}).([]*Source)
	return sources
}

func (s *Source) call(ctx context.Context) (string, error) {
	ctx = context.WithValue(ctx, pendingKey{}, append(slices.Clip(pending(ctx)), s))
	return contain.Value(func() (string, error) { return s.Func(ctx) })
}

// A Store fetches each secret at most once, and keeps the value or the error. A fetch
// lasts until Close even if those who wanted it have left, so that one caller's
// timeout is no other's failure. It is safe for concurrent use; the zero value works.
type Store struct {
	// Set, if not nil, learns each value before any caller does.
	Set *Set
	// Refusal, if not nil, is the error of every fetch, and no function is called.
	Refusal error

	mu      sync.Mutex
	fetches map[*Source]*fetch
	closed  bool
	running sync.WaitGroup
}

type fetch struct {
	cancel context.CancelFunc
	done   chan struct{} // closed once text and err are final
	text   string
	err    error
}

type storeKey struct{}

// WithStore returns a context in which secrets come from s.
func WithStore(ctx context.Context, s *Store) context.Context {
	return context.WithValue(ctx, storeKey{}, s)
}

// StoreOf returns ctx's Store, or nil.
func StoreOf(ctx context.Context) *Store {
	s, _ := ctx.Value(storeKey{}).(*Store)
	return s
}

// Anywhere returns ctx if it has a Store, and else gives it one that fetches anew
// each time. It is for code that shows no secret, and also works outside a run.
func Anywhere(ctx context.Context) context.Context {
	if StoreOf(ctx) != nil {
		return ctx
	}
	return WithStore(ctx, &Store{closed: true})
}

func (s *Store) get(ctx context.Context, source *Source) (string, error) {
	switch {
	case source.Func == nil:
		return "", errors.New("its function is nil")
	case slices.Contains(pending(ctx), source):
		return "", errors.New("its function asks for the secret itself")
	case ctx.Err() != nil:
		return "", ctx.Err()
	case s.Refusal != nil:
		return "", s.Refusal
	}
	f := s.join(ctx, source)
	if f == nil {
		// A dial that one run began can outlive it, for another run that shares the login.
		return source.call(ctx)
	}
	var expired <-chan time.Time
	limit := lifetime.TimeoutOf(ctx)
	// A secret's function works for the whole run, whichever task asked first.
	if limit > 0 && len(pending(ctx)) == 0 {
		expired = time.After(limit)
	}
	select {
	case <-f.done:
		return f.text, f.err
	case <-expired:
		return "", fmt.Errorf("it took longer than the task's timeout of %v", limit)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// join returns source's fetch, and starts it if need be. It returns nil if it is too late for that.
func (s *Store) join(ctx context.Context, source *Source) *fetch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.fetches[source]; f != nil || s.closed {
		return f
	}
	f := &fetch{done: make(chan struct{})}
	ctx, f.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if s.fetches == nil {
		s.fetches = map[*Source]*fetch{}
	}
	s.fetches[source] = f
	s.running.Go(func() {
		defer close(f.done)
		defer f.cancel()
		f.text, f.err = source.call(ctx)
		s.Set.Add(f.text) // also one that came with an error, which may quote it
	})
	return f
}

// Close cancels the fetches that are under way, and waits for them. Values that are known stay so.
func (s *Store) Close() {
	s.mu.Lock()
	s.closed = true
	for _, f := range s.fetches {
		f.cancel()
	}
	s.mu.Unlock()
	s.running.Wait()
}

// Package history keeps the order in which things happen on a fake host.
package history

import (
	"context"
	"slices"
	"sync"

	"github.com/drover/drover/internal/run/ability"
)

// An Entry is one thing that happened.
type Entry struct {
	// Verb and Name say what it was, as with "restart" and "nginx". Name may be empty.
	Verb, Name string
	// Caller is the task that did it, or zero.
	ability.Caller
	// Seeded reports that the test did it, and no play.
	Seeded bool
}

// Run is the Verb of a command, which may or may not have changed anything.
const Run = "run"

func (e Entry) String() string {
	if e.Name == "" {
		return e.Verb
	}
	return e.Verb + " " + e.Name
}

// A Log is a host's entries. The zero value is ready to use, and it is safe for concurrent use.
type Log struct {
	mu      sync.Mutex
	entries []Entry
}

// Add appends an entry for the work that ctx belongs to.
func (l *Log) Add(ctx context.Context, verb, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, Entry{Verb: verb, Name: name, Caller: ability.CallerOf(ctx), Seeded: IsSeeding(ctx)})
}

// Entries returns all so far, in order.
func (l *Log) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}

type seedingKey struct{}

// Seeding returns a context for work that the test does itself.
func Seeding(ctx context.Context) context.Context { return context.WithValue(ctx, seedingKey{}, true) }

// IsSeeding reports whether ctx comes from [Seeding].
func IsSeeding(ctx context.Context) bool { return ctx.Value(seedingKey{}) != nil }

package fileplan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/wait"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/batch"
	"github.com/drover/drover/result"
)

const (
	// maxAttempts and maxBackOff let a task outwait the claim of a writer that was killed.
	maxAttempts = 40
	maxBackOff  = 5 * time.Second
)

// UntilUnchanged calls attempt, which observes the file name and writes it only if
// it is still the same, again for as long as another writer gets in between.
func UntilUnchanged(ctx context.Context, name string, attempt func() (result.Outcome, error)) (result.Outcome, error) {
	backOff := 10 * time.Millisecond
	for n := 1; ; n++ {
		start := time.Now()
		out, err := attempt()
		switch {
		case !errors.Is(err, remote.ErrChanged):
			return out, err
		case n == maxAttempts:
			return result.Outcome{}, fmt.Errorf("%s is left as it is after %d attempts: %w", name, n, err)
		}
		// Rivals need room of about an attempt each, and chance keeps them from meeting again.
		backOff = min(2*max(backOff, time.Since(start)), maxBackOff)
		if err := wait.Sleep(ctx, rand.N(backOff)); err != nil {
			return result.Outcome{}, err
		}
	}
}

// Edit is [UntilUnchanged] after [AwaitTurn], for an attempt that needs no more of the file than its content, size, mode and owners.
// A loop's item that is ahead of its turn first tries without queueing, since it would be waiting for the items that wait for it.
func Edit(ctx context.Context, req *action.Request, name string, attempt func() (result.Outcome, error)) (result.Outcome, error) {
	if seat := batch.Of(req.Conn); seat != nil {
		seat.Edits = true
		if out, err := attempt(); !errors.Is(err, remote.ErrChanged) {
			return out, err
		}
	}
	done, err := AwaitTurn(ctx, req, name)
	if err != nil {
		return result.Outcome{}, err
	}
	defer done()
	return UntilUnchanged(ctx, name, attempt)
}

// An editQueue has the tasks that share a login edit each file in turn. Each of
// them would succeed without it, but only after many wasted round trips.
type editQueue struct {
	mu sync.Mutex
	// last holds, for each file that is being edited, a channel that the last in line will close.
	last map[string]chan struct{}
}

type editQueueKey struct{}

// Close implements [io.Closer], so that a login can keep the queue.
func (*editQueue) Close() error { return nil }

// AwaitTurn waits until the tasks that came earlier have edited the file name. The caller calls done after its own edit.
func AwaitTurn(ctx context.Context, req *action.Request, name string) (done func(), err error) {
	keeper, ok, err := connection.As[connection.Keeper](ctx, req.Conn)
	if err != nil || !ok || req.Check {
		return func() {}, err
	}
	kept, err := keeper.Keep(ctx, editQueueKey{}, func(context.Context, connection.Connection) (io.Closer, error) {
		return &editQueue{last: map[string]chan struct{}{}}, nil
	})
	if err != nil {
		return nil, err
	}
	return kept.(*editQueue).join(ctx, name)
}

func (q *editQueue) join(ctx context.Context, name string) (done func(), err error) {
	own := make(chan struct{})
	q.mu.Lock()
	ahead := q.last[name]
	q.last[name] = own
	q.mu.Unlock()
	done = func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.last[name] == own {
			delete(q.last, name)
		}
		close(own)
	}
	if ahead == nil {
		return done, nil
	}
	select {
	case <-ahead:
		return done, nil
	case <-ctx.Done():
		// The next in line may now overlap with the one ahead, which costs no more than an attempt.
		done()
		return nil, ctx.Err()
	}
}

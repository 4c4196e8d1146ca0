package invoke

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/drover/drover/connection"
)

// maxKept is how many Pythons one user keeps on a host. Tasks need more than one
// only if they differ in interpreter, or in variables that Python reads as it starts.
const maxKept = 3

// keep holds the Pythons of one host and become user.
type keep struct {
	conn connection.Connection

	mu     sync.Mutex
	all    []kept // least recently used first
	closed bool
}

type kept struct {
	key string
	*process
}

type keepKey struct{}

// exchange runs a request in the kept Python, which it starts if need be.
func exchange(ctx context.Context, conn connection.Connection, py interpreter, r *request) (got reply, err error) {
	keeper, ok, err := connection.As[connection.Keeper](ctx, conn)
	if err != nil {
		return got, err
	}
	if !ok {
		p := start(conn, py)
		defer p.close()
		return p.run(ctx, r)
	}
	// Each of these errors promises that the module did not start.
	for tries := 0; tries < 3; {
		got, err = exchangeKept(ctx, keeper, py, r)
		switch {
		case errors.Is(err, errReplaced):
		case errors.Is(err, errStale), errors.Is(err, errLinkWasDead):
			tries++
		default:
			return got, err
		}
	}
	return got, err
}

var errLinkWasDead = errors.New("Python was not started")

func exchangeKept(ctx context.Context, keeper connection.Keeper, py interpreter, r *request) (reply, error) {
	helper, err := keeper.Keep(ctx, keepKey{}, func(_ context.Context, conn connection.Connection) (io.Closer, error) {
		return &keep{conn: conn}, nil
	})
	if err != nil {
		return reply{}, err
	}
	if err := ctx.Err(); err != nil {
		return reply{}, err
	}
	var got reply
	p, err := helper.(*keep).get(py)
	if err == nil {
		got, err = p.run(ctx, r)
	}
	if errors.Is(err, connection.ErrNotStarted) {
		err = fmt.Errorf("%w: %w", errLinkWasDead, err)
	}
	return got, err
}

func (k *keep) get(py interpreter) (*process, error) {
	key := py.key()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		return nil, fmt.Errorf("%w: %w: the connection was closed", connection.ErrUnreachable, connection.ErrNotStarted)
	}
	k.all = slices.DeleteFunc(k.all, kept.ended)
	if i := slices.IndexFunc(k.all, func(p kept) bool { return p.key == key && p.usable() }); i >= 0 {
		found := k.all[i]
		k.all = append(slices.Delete(k.all, i, i+1), found)
		return found.process, nil
	}
	k.all = append(k.all, kept{key, start(k.conn, py)})
	for _, old := range k.all[:max(len(k.all)-maxKept, 0)] {
		old.retire()
	}
	return k.all[len(k.all)-1].process, nil
}

func (k *keep) Close() error {
	k.mu.Lock()
	all := k.all
	k.all, k.closed = nil, true
	k.mu.Unlock()
	var closing sync.WaitGroup
	for _, p := range all {
		closing.Go(p.close)
	}
	closing.Wait()
	return nil
}

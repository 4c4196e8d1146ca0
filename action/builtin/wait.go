package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/result"
)

// WaitForConnection waits until the target can be reached and runs commands. If
// it never can, the task fails, and the host is not unreachable. It is skipped in
// check mode. Its result is a [WaitResult] with only Elapsed.
type WaitForConnection struct {
	// Timeout, 10 minutes by default, starts after Delay.
	Timeout, Delay time.Duration
	// Sleep is the pause between attempts. The default is a second.
	Sleep time.Duration
	// ConnectTimeout bounds the first attempt, and doubles after each that outlasts it. The default is 5 seconds.
	ConnectTimeout time.Duration
}

// Info implements [action.ActionPlugin].
func (WaitForConnection) Info() action.Info { return action.Info{Name: "wait_for_connection"} }

// Run implements [action.ActionPlugin].
func (w WaitForConnection) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if req.Check {
		return notInCheckMode(w), nil
	}
	start := time.Now()
	err := waitOut(ctx, w.Delay)
	if err == nil {
		r := redial{timeout: cmp.Or(w.Timeout, 10*time.Minute), sleep: w.Sleep, attempt: w.ConnectTimeout}
		err = r.until(ctx, req, "ping module test", func(ctx context.Context) error { return roundTrip(ctx, req) })
	}
	return result.Outcome{Data: map[string]any{"elapsed": secondsSince(start)}}, err
}

func waitOut(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func isLinkLost(err error) bool { return errors.Is(err, connection.ErrUnreachable) }

// A redial tries something on a target that may be away, with a new login after each failure.
type redial struct{ timeout, sleep, attempt time.Duration }

// until returns nil once try does. If time runs out, its error quotes the last failure without wrapping it.
func (r redial) until(ctx context.Context, req *action.Request, what string, try func(context.Context) error) error {
	limit, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	r.attempt = cmp.Or(r.attempt, 5*time.Second)
	last := "the target did not answer"
	for limit.Err() == nil {
		attempt, cancel := context.WithTimeout(limit, r.attempt)
		err := try(attempt)
		late := attempt.Err() != nil
		switch cancel(); {
		case err == nil:
			return nil
		case late:
			r.attempt = min(2*r.attempt, max(r.attempt, time.Minute))
		default:
			last = err.Error()
		}
		_ = req.Conn.Reset(limit)                        // The next attempt tells whether the target is there.
		_ = waitOut(limit, cmp.Or(r.sleep, time.Second)) // The loop looks at limit.
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("timed out waiting for %s: %s", what, last))
}

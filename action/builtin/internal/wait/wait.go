// Package wait lets time pass for an action, and tries again on a target that is away.
package wait

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/drover/drover/action"
)

// Sleep returns after d, or with an error when ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// SecondsSince is the elapsed time of a result.
func SecondsSince(start time.Time) int { return int(time.Since(start).Seconds()) }

// A Redial tries something on a target that may be away, with a new login after each failure.
type Redial struct {
	Timeout time.Duration
	// Sleep is the pause between attempts. The default is a second.
	Sleep time.Duration
	// Attempt bounds the first attempt, and doubles after each that outlasts it. The default is 5 seconds.
	Attempt time.Duration
}

// Until returns nil once try does. If time runs out, its error quotes the last failure without wrapping it.
func (r Redial) Until(ctx context.Context, req *action.Request, what string, try func(context.Context) error) error {
	limit, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	r.Attempt = cmp.Or(r.Attempt, 5*time.Second)
	last := "the target did not answer"
	for limit.Err() == nil {
		attempt, cancel := context.WithTimeout(limit, r.Attempt)
		err := try(attempt)
		late := attempt.Err() != nil
		cancel()
		switch {
		case err == nil:
			return nil
		case late:
			r.Attempt = min(2*r.Attempt, max(r.Attempt, time.Minute))
		default:
			last = err.Error()
		}
		_ = req.Conn.Reset(limit)                      // The next attempt tells whether the target is there.
		_ = Sleep(limit, cmp.Or(r.Sleep, time.Second)) // The loop looks at limit.
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("timed out waiting for %s: %s", what, last))
}

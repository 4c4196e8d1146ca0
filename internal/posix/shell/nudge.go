package shell

import (
	"context"
	"strconv"
	"time"
)

// Output that ends like the start of a marker is held until the next byte tells which it is.
// No pause can tell, since a link may split a marker and then stall. A streamed command may
// be waiting for the answer to that very output, so its watcher is asked for a heartbeat.

// nudgeAfter is how long output is held before that, since the next byte is often on its way.
const nudgeAfter = 10 * time.Millisecond

// hold notes whether the end of out is being held.
func (s *session) hold(out *output, held bool) {
	out.held.Store(held)
	if !held {
		return
	}
	select {
	case s.holding <- struct{}{}:
	default:
	}
}

// nudge gets the held output of s moving, until s is closed.
func (s *session) nudge() {
	var due <-chan time.Time
	var pause time.Duration
	for {
		select {
		case <-s.hungUp:
			return
		case <-s.holding:
			pause = nudgeAfter
		case <-due:
			if !s.outputs[0].held.Load() && !s.outputs[1].held.Load() {
				continue
			}
			s.askForHeartbeat()
			pause *= 2
		}
		due = time.After(pause)
	}
}

// askForHeartbeat signals the watcher from another shell. SIGURG does
// nothing to a process that may have its id by the time the signal comes.
func (s *session) askForHeartbeat() {
	watcher := s.watcher.Load()
	if watcher <= 1 {
		return
	}
	ctx, cancel := context.WithTimeout(s.owner.life, killWait)
	defer cancel()
	signal := &Cmd{Argv: []string{sh, "-c", "kill -s URG " + strconv.FormatInt(watcher, 10), TidyScript}}
	_, _ = s.owner.Exec(ctx, signal) // If it fails, the regular heartbeat still comes.
}

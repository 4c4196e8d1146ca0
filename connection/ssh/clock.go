package ssh

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A clock ends a login whose server keeps it waiting. Once the server has shown its key,
// the clock stands still whenever the wait is this side's: for an agent, a person or a program.
type clock struct {
	expire context.CancelCauseFunc
	// patience bounds each of the server's answers in authentication. Zero is no bound.
	patience time.Duration

	mu    sync.Mutex
	timer *time.Timer
	ended bool
}

// run starts the clock anew. A limit of zero is none.
func (c *clock) run(limit time.Duration, cause error) {
	c.stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	if limit > 0 && !c.ended {
		c.timer = time.AfterFunc(limit, func() { c.expire(cause) })
	}
}

// pause stops the clock until resume gives the server its time for the next answer.
func (c *clock) pause() (resume func()) {
	c.stop()
	return func() {
		c.run(c.patience, fmt.Errorf("the server did not answer for %v in authentication", c.patience))
	}
}

func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
	}
}

// end stops the clock for good, though a later key exchange may pause and resume it.
func (c *clock) end() {
	c.mu.Lock()
	c.ended = true
	c.mu.Unlock()
	c.stop()
}

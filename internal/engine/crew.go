package engine

import "sync"

// crew runs functions concurrently, on goroutines that it uses again: evaluating
// templates grows a new goroutine's stack, which costs a fifth of a quick task.
type crew struct {
	idle    chan func()
	workers sync.WaitGroup
}

// do starts work without waiting. It is not called concurrently.
func (c *crew) do(work func()) {
	if c.idle == nil {
		c.idle = make(chan func())
	}
	select {
	case c.idle <- work:
	default:
		c.workers.Go(func() {
			work()
			for work := range c.idle {
				work()
			}
		})
	}
}

// dismiss waits for all work, and ends the goroutines.
func (c *crew) dismiss() {
	if c.idle != nil {
		close(c.idle)
	}
	c.workers.Wait()
}

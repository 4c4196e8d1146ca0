package engine

import (
	"sync"

	"github.com/drover/drover/internal/safety/contain"
)

// crew runs functions concurrently, on goroutines that it uses again: evaluating
// templates grows a new goroutine's stack, which costs a fifth of a quick task.
type crew struct {
	idle      chan func()
	dismissed chan struct{}
	workers   sync.WaitGroup
}

func newCrew() *crew {
	return &crew{idle: make(chan func()), dismissed: make(chan struct{})}
}

// do starts work without waiting.
func (c *crew) do(work func()) {
	select {
	case c.idle <- work:
	default:
		c.workers.Go(func() { c.serve(work) })
	}
}

func (c *crew) serve(work func()) {
	for {
		work()
		select {
		case work = <-c.idle:
		case <-c.dismissed:
			return
		}
	}
}

// call waits for work, and turns a panic or Goexit in it into an error.
func (c *crew) call(work func() error) error { return contain.On(c.do, work) }

// dismiss waits for all work, and ends the goroutines.
func (c *crew) dismiss() {
	close(c.dismissed)
	c.workers.Wait()
}

package engine

import (
	"sync"

	"github.com/drover/drover/internal/safety/contain"
)

// workerPool runs functions concurrently, on goroutines that it uses again: evaluating
// templates grows a new goroutine's stack, which costs a fifth of a quick task.
type workerPool struct {
	idle    chan func() // unbuffered, so a send succeeds only if a goroutine is waiting
	closed  chan struct{}
	running sync.WaitGroup
}

func newWorkerPool() *workerPool {
	return &workerPool{idle: make(chan func()), closed: make(chan struct{})}
}

// do starts work without waiting.
func (p *workerPool) do(work func()) {
	select {
	case p.idle <- work:
	default:
		p.running.Go(func() { p.serve(work) })
	}
}

func (p *workerPool) serve(work func()) {
	for {
		work()
		select {
		case work = <-p.idle:
		case <-p.closed:
			return
		}
	}
}

// call waits for work, and turns a panic or Goexit in it into an error.
func (p *workerPool) call(work func() error) error { return contain.On(p.do, work) }

// close waits for all work, and ends the goroutines.
func (p *workerPool) close() {
	close(p.closed)
	p.running.Wait()
}

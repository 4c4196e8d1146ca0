package helper

import (
	"context"
	"time"
)

// maxIdle is how many workers of a pool are kept between calls.
const maxIdle = 64

// pool is workers that may serve the same calls. It grows only while all of them are busy.
type pool struct {
	helper *helper
	idle   chan *process
}

func (h *helper) newPool() *pool { return &pool{h, make(chan *process, maxIdle)} }

// take returns an idle worker, or a new one if its turn to fork comes first. Forks are made one at a
// time and take longer than a quick call, so many hosts that call a quick filter share a few workers.
func (p *pool) take(ctx context.Context, plugin Plugin, limit time.Duration) (*process, error) {
	select {
	case worker := <-p.idle:
		return worker, nil
	default:
	}
	select {
	case worker := <-p.idle:
		return worker, nil
	case p.helper.forking <- struct{}{}:
		defer func() { <-p.helper.forking }()
		return p.helper.fork(ctx, plugin, limit)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// put takes back a worker after a call.
func (p *pool) put(worker *process) {
	if !worker.busy {
		select {
		case p.idle <- worker:
			return
		default:
		}
	}
	p.helper.retire(worker)
}

// Close retires the idle workers.
func (p *pool) Close() {
	for {
		select {
		case worker := <-p.idle:
			p.helper.retire(worker)
		default:
			return
		}
	}
}

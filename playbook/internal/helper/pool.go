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
	// growing is full while a new worker is forked, and imports its plugin.
	growing chan struct{}
}

func (h *helper) newPool() *pool {
	return &pool{helper: h, idle: make(chan *process, maxIdle), growing: make(chan struct{}, 1)}
}

// take returns an idle worker, or a new one that load has been run on, if its turn to make one comes first.
// That takes longer than a quick call, so many hosts that call a quick filter share a few workers.
func (p *pool) take(ctx context.Context, plugin Plugin, limit time.Duration, load func(*process) error) (*process, error) {
	select {
	case worker := <-p.idle:
		return worker, nil
	default:
	}
	select {
	case worker := <-p.idle:
		return worker, nil
	case p.growing <- struct{}{}:
		defer func() { <-p.growing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	worker, err := p.helper.fork(ctx, plugin, limit)
	if err != nil {
		return nil, err
	}
	if err := load(worker); err != nil {
		p.put(worker)
		return nil, err
	}
	return worker, nil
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

package executor

import (
	"sync"

	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/result"
)

// liveOutput publishes one stream without ever waiting on the queue.
type liveOutput struct {
	item    *item
	stream  result.Stream
	mu      sync.Mutex
	masked  secret.Stream // before anything is dropped, which could part a secret
	dropped int
}

func (w *liveOutput) Write(p []byte) (int, error) {
	if len(p) == 0 || w.item.task.NoLog {
		return len(p), nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.offer(w.masked.Next(p))
	return len(p), nil
}

func (w *liveOutput) offer(data []byte) {
	if len(data) == 0 {
		return
	}
	if w.item.publish(&result.Output{Origin: w.item.origin(), Stream: w.stream, Data: data, Dropped: w.dropped}) {
		w.dropped = 0
	} else {
		w.dropped += len(data)
	}
}

// flush ends the stream, and reports a drop that no later piece could. An event with no data waits for room.
func (w *liveOutput) flush() {
	w.mu.Lock()
	w.offer(w.masked.End())
	dropped := w.dropped
	w.dropped = 0
	w.mu.Unlock()
	if dropped > 0 {
		w.item.publish(&result.Output{Origin: w.item.origin(), Stream: w.stream, Dropped: dropped})
	}
}

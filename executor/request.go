package executor

import (
	"bytes"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

// request is an action's request together with what its fields point to.
type request struct {
	action.Request
	conn           taskConn
	stdout, stderr liveOutput
}

func (r *item) request() (*request, error) {
	env, err := r.environment()
	if err != nil {
		return nil, err
	}
	req := &request{
		conn:   taskConn{item: r, env: env},
		stdout: liveOutput{item: r, stream: result.Stdout},
		stderr: liveOutput{item: r, stream: result.Stderr},
	}
	req.Request = action.Request{
		Host: r.job.Host, Target: r.target(), Conn: &req.conn, Vars: r.vars(), Env: env,
		Check: r.task.Check == On, Diff: r.task.Diff == On, NoLog: r.task.NoLog,
		Verbosity: r.job.Verbosity,
		Stdout:    &req.stdout, Stderr: &req.stderr, Prompt: r.job.Prompt, Actions: r.job.Actions,
	}
	return req, nil
}

func (req *request) flush() {
	req.stdout.flush()
	req.stderr.flush()
}

// liveOutput publishes one stream without ever waiting on the queue.
type liveOutput struct {
	item    *item
	stream  result.Stream
	mu      sync.Mutex
	dropped int
}

func (w *liveOutput) Write(p []byte) (int, error) {
	if len(p) == 0 || w.item.task.NoLog {
		return len(p), nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.item.job.Publish(&result.Output{Origin: w.item.origin(), Stream: w.stream, Data: bytes.Clone(p), Dropped: w.dropped}) {
		w.dropped = 0
	} else {
		w.dropped += len(p)
	}
	return len(p), nil
}

// flush reports a drop that no later piece could. An event with no data waits for room.
func (w *liveOutput) flush() {
	w.mu.Lock()
	dropped := w.dropped
	w.dropped = 0
	w.mu.Unlock()
	if dropped > 0 {
		w.item.job.Publish(&result.Output{Origin: w.item.origin(), Stream: w.stream, Dropped: dropped})
	}
}

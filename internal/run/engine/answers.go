package engine

import (
	"context"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/safety/contain"
)

// answers keeps what a person told the hosts at one slot, so that hosts which get
// there one by one do not each ask again.
type answers struct {
	mu    sync.Mutex
	given map[question]*answer
}

// A question that one host repeats, in a loop or a retry, is a new one each time.
type question struct {
	text   string
	repeat int
}

type answer struct {
	ready chan struct{}
	text  string
	err   error
}

// share returns the prompter for one turn.
func (a *answers) share(prompt action.Prompter) action.Prompter {
	if prompt == nil {
		return nil
	}
	asked := map[string]int{} // guarded by a.mu
	return func(ctx context.Context, text string, private bool) (string, error) {
		reply, fresh := a.find(text, asked)
		if fresh {
			defer close(reply.ready)
			reply.text, reply.err = prompt(ctx, text, private)
			return reply.text, reply.err
		}
		select {
		case <-reply.ready:
			return reply.text, reply.err
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

// find returns the answer to a turn's next question, and whether that turn has to get it.
func (a *answers) find(text string, asked map[string]int) (reply *answer, fresh bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	q := question{text, asked[text]}
	asked[text]++
	if known := a.given[q]; known != nil {
		return known, false
	}
	if a.given == nil {
		a.given = map[question]*answer{}
	}
	// The error stands if the prompter never returns.
	a.given[q] = &answer{ready: make(chan struct{}), err: contain.ErrExited}
	return a.given[q], true
}

package drovertest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/drover/drover/result"
)

// A Recorder is a [result.Handler] that keeps every event. The zero value is
// ready to use, and its methods are safe for concurrent use.
type Recorder struct {
	mu     sync.Mutex
	events []result.Event
}

// Handle implements [result.Handler].
func (r *Recorder) Handle(_ context.Context, e result.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, e)
	return nil
}

// Events returns the recorded events of type E, in order. With E as [result.Event], it returns all.
func Events[E result.Event](r *Recorder) []E {
	r.mu.Lock()
	defer r.mu.Unlock()
	var matching []E
	for _, e := range r.events {
		if e, ok := e.(E); ok {
			matching = append(matching, e)
		}
	}
	return matching
}

// Trace returns a host's final results, in order, as lines such as "changed: Restart app".
func (r *Recorder) Trace(host string) []string {
	var lines []string
	for _, res := range Events[*result.TaskResult](r) {
		if res.Host == host {
			lines = append(lines, fmt.Sprintf("%s: %s", res.Status, res.Task.Name))
		}
	}
	return lines
}

// Result returns a host's last result of the named task, or nil.
func (r *Recorder) Result(host, task string) *result.TaskResult {
	for _, res := range slices.Backward(Events[*result.TaskResult](r)) {
		if res.Host == host && res.Task.Name == task {
			return res
		}
	}
	return nil
}

package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/drover/drover/result"
)

// tracker is the handler that follows a slice's hosts.
type tracker struct {
	index          map[string]int
	play, lastPlay int
	// outset is what earlier attempts have achieved, which this one's replay takes a while to reach.
	outset progress

	mu     sync.Mutex
	states []state
	tasks  result.Counts
	// strays has, for each host that added one outside the slice before the last play, that one's name.
	strays map[string]string
}

func newTracker(hosts []string, outset progress) *tracker {
	t := &tracker{index: map[string]int{}, strays: map[string]string{}, outset: outset, states: []state(outset.States)}
	for i, host := range hosts {
		t.index[host] = i
	}
	return t
}

func (t *tracker) Handle(_ context.Context, e result.Event) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := e.(type) {
	case *result.PlayStart:
		t.play = e.Index
	case *result.TaskResult:
		t.count(e)
		if e.Items == 0 {
			t.noteAdded(e.Origin, e.Report)
		}
	case *result.ItemResult:
		t.noteAdded(e.Origin, e.Report)
	case *result.HostDone:
		// Before the last play, a host that is done may yet join a group that a later play selects.
		_, incomplete := t.strays[e.Host]
		if e.Status != result.OK || t.play == t.lastPlay && !incomplete {
			t.set(e.Host, stateOf[e.Status])
		}
	}
	return nil
}

var stateOf = map[result.Status]state{
	result.OK: finished, result.Failed: failed, result.Unreachable: unreachable, result.Cancelled: unfinished,
}

// noteAdded looks out for a host that later plays may count on, and that no slice would run them on.
func (t *tracker) noteAdded(o result.Origin, r result.Report) {
	if o.Task.Action != "add_host" || t.play == t.lastPlay || r.Status != result.Changed && r.Status != result.OK {
		return
	}
	name, _ := result.Get[string](r, "add_host", "host_name") // empty under no_log
	if _, ours := t.index[name]; !ours {
		t.strays[o.Host] = name
	}
}

func (t *tracker) set(host string, st state) {
	i, ours := t.index[host]
	// A host whose replay was cut short has finished all the same.
	if ours && (st != unfinished || t.outset.States[i] != finished) {
		t.states[i] = st
	}
}

// count keeps the counts that show progress, until the recap has them all.
func (t *tracker) count(e *result.TaskResult) {
	switch e.Status {
	case result.Changed:
		t.tasks.Changed++
		t.tasks.OK++
	case result.OK:
		t.tasks.OK++
	case result.Skipped:
		t.tasks.Skipped++
	}
}

func (t *tracker) strayHosts() map[string]string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.strays)
}

func (t *tracker) snapshot() progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := progress{States: string(t.states), Tasks: t.tasks, Journaled: t.outset.Journaled}
	if earlier := t.outset.Tasks; earlier.OK+earlier.Skipped > p.Tasks.OK+p.Tasks.Skipped {
		p.Tasks = earlier
	}
	return p
}

// beat sends heartbeats, whose answers bring news of a cancellation, until stop is called.
func (t *tracker) beat(ctx context.Context) (stop func()) {
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for tick := time.Tick(heartbeatEvery / 2); ; {
			activity.RecordHeartbeat(ctx, t.snapshot())
			select {
			case <-tick:
			case <-done:
				return
			}
		}
	})
	return func() { close(done); beating.Wait() }
}

func (t *tracker) conclude(recap *result.Recap, interrupted bool) progress {
	t.mu.Lock()
	t.states, t.tasks = slices.Repeat([]state{finished}, len(t.states)), result.Counts{}
	for host := range t.strays {
		t.set(host, unfinished)
	}
	for st, hosts := range map[state][]string{failed: recap.Failed, unreachable: recap.Unreachable, unfinished: recap.Unfinished} {
		for _, host := range hosts {
			t.set(host, st)
		}
	}
	for _, counts := range recap.Hosts {
		addCounts(&t.tasks, counts)
	}
	if !interrupted {
		t.outset.Tasks = result.Counts{} // The recap has counted what it replayed.
	}
	t.mu.Unlock()
	p := t.snapshot()
	p.Interrupted = interrupted
	return p
}

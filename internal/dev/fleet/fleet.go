// Package fleet runs plays on fake hosts in fake time, for the tests of the engine, the
// executor and the Runner. It has the tasks and checks that those tests share, too.
package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// Fleet is fake hosts named h1, h2 and so on, and the events of the last run on them.
type Fleet struct {
	drover.Runner
	*drovertest.Recorder
	t     *testing.T
	Hosts []*drovertest.Host
	// Began is when the last run began.
	Began time.Time
}

// Test runs test in fake time. Each host answers "true", "false" and "sleep" (one minute).
func Test(t *testing.T, size int, test func(t *testing.T, f *Fleet)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &Fleet{t: t}
		for i := range size {
			f.Hosts = append(f.Hosts, drovertest.NewHost(t, fmt.Sprint("h", i+1),
				drovertest.Rule{Command: "true"}, drovertest.Rule{Command: "false", Code: 1}, drovertest.Rule{Command: "sleep", Delay: time.Minute}))
		}
		test(t, f)
	})
}

// Host returns the host named h followed by n.
func (f *Fleet) Host(n int) *drovertest.Host { return f.Hosts[n-1] }

// Inventory lists the hosts.
func (f *Fleet) Inventory() inventory.Inventory { return drovertest.Inventory(f.Hosts...) }

// Play runs plays, and records their events afresh. A play that names no hosts has all.
func (f *Fleet) Play(ctx context.Context, plays ...drover.Play) (*result.Recap, error) {
	f.Recorder = new(drovertest.Recorder)
	f.Began = time.Now()
	runner := f.Runner
	runner.Callbacks = append(slices.Clone(f.Callbacks), f.Recorder)
	for i := range plays {
		if plays[i].Hosts == "" {
			plays[i].Hosts = "all"
		}
	}
	return runner.Run(ctx, f.Inventory(), plays...)
}

// Try runs tasks on all hosts.
func (f *Fleet) Try(list ...drover.Task) (*result.Recap, error) {
	return f.Play(f.t.Context(), drover.Play{Tasks: list})
}

// Must is Try for a run that has to succeed.
func (f *Fleet) Must(list ...drover.Task) {
	f.t.Helper()
	f.MustPlay(drover.Play{Tasks: list})
}

// MustPlay is Play for a run that has to succeed.
func (f *Fleet) MustPlay(plays ...drover.Play) {
	f.t.Helper()
	_, err := f.Play(f.t.Context(), plays...)
	require.NoError(f.t, err, "%s", Failures(f.Recorder))
}

// Elapsed returns the time since the last run began.
func (f *Fleet) Elapsed() time.Duration { return time.Since(f.Began) }

// Kinds lists the types of the events that belong to tasks.
func (f *Fleet) Kinds() []string {
	var names []string
	for _, e := range drovertest.Events[result.Event](f.Recorder) {
		switch e.(type) {
		case *result.PlayStart, *result.HostDone, *result.Recap:
		default:
			names = append(names, strings.TrimPrefix(fmt.Sprintf("%T", e), "*result."))
		}
	}
	return names
}

// Starts tells when each host began the named task.
func (f *Fleet) Starts(task string) map[string]time.Duration {
	at := map[string]time.Duration{}
	for _, e := range drovertest.Events[*result.TaskStart](f.Recorder) {
		if e.Task.Name == task {
			at[e.Host] = e.Time.Sub(f.Began)
		}
	}
	return at
}

// AddUnevenWork has "work" take a minute on h1, and a second elsewhere.
func (f *Fleet) AddUnevenWork() {
	f.Host(1).Add(drovertest.Rule{Command: "work", Delay: time.Minute})
	for _, h := range f.Hosts {
		h.Add(drovertest.Rule{Command: "work", Delay: time.Second})
	}
}

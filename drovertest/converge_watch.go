package drovertest

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/drovertest/internal/history"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// A watchedRun is a run that has ended, with what it did to the fake hosts.
type watchedRun struct {
	events Recorder
	err    error
	hosts  []watchedHost
	// worked reports that some action has run, other than to gather facts, set variables or steer the play.
	worked atomic.Bool
	// grouping has the keys of the tasks whose change is to the run's own inventory.
	grouping sync.Map
}

type watchedHost struct {
	*Host
	before, after map[string]string
	entries       []history.Entry
}

func watch(ctx context.Context, runner drover.Runner, inv inventory.Inventory, plays []drover.Play) *watchedRun {
	run := new(watchedRun)
	earlier := map[*Host]int{} // how many entries each had before the run
	for _, h := range append(slices.Clip(inv.Hosts), inventory.Host{Dialer: inv.Localhost}) {
		fake, isFake := h.Dialer.(*Host)
		if _, watched := earlier[fake]; isFake && !watched {
			earlier[fake] = len(fake.log.Entries())
			run.hosts = append(run.hosts, watchedHost{Host: fake, before: fake.state()})
		}
	}
	runner.Callbacks = append(slices.Clip(runner.Callbacks), &run.events)
	runner.Interceptors = append(slices.Clip(runner.Interceptors), run.note)
	_, run.err = runner.Run(ctx, inv, plays...)
	for i, h := range run.hosts {
		run.hosts[i].after = h.state()
		run.hosts[i].entries = h.log.Entries()[earlier[h.Host]:]
	}
	return run
}

// note is an [executor.Interceptor].
func (r *watchedRun) note(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
	info := c.Action.Info()
	if !info.Gathers && !info.Pure && !info.Reloads && c.Info.Kind == "" {
		r.worked.Store(true)
	}
	if info.Sets == action.SetsGroups {
		r.grouping.Store(c.Info.Key, true)
	}
	return next(ctx, c)
}

// changes returns the entries that have changed the host, even if a later one undid that. One that
// the test made meanwhile counts as that of the last command, and only if the host now differs.
func (h watchedHost) changes() (entries []history.Entry) {
	differs := !maps.Equal(h.before, h.after)
	var commanding ability.Caller
	for _, entry := range h.entries {
		isTemporary := strings.HasPrefix(entry.Name, "/") && h.before[entry.Name] == "" && h.after[entry.Name] == ""
		switch {
		case entry.Verb == history.Run && !entry.Seeded:
			commanding = entry.Caller
		case isTemporary, slices.Contains([]string{history.Run, "touch", "update", "daemon-reload", "daemon-reexec"}, entry.Verb):
		case !entry.Seeded:
			entries = append(entries, entry)
		case differs:
			entry.Caller = commanding
			entries = append(entries, entry)
		}
	}
	return entries
}

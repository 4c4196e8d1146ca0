package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/result"
)

func (c *Console) recap(e *result.Recap) {
	c.flushIncluded()
	c.endReplays()
	c.ready = false
	if e.Aborted != "" {
		return // the run returns that error; counts would suggest that it came to an end
	}
	c.heading("PLAY RECAP")
	for _, host := range slices.Sorted(maps.Keys(e.Hosts)) {
		c.print(plain, c.counts(host, e.Hosts[host]))
	}
	c.print(plain, "")
	if c.Verbosity > 0 && len(e.Stats) > 0 {
		c.heading("CUSTOM STATS:")
		for _, owner := range slices.Sorted(maps.Keys(e.Stats)) {
			c.print(plain, "\t"+line(owner)+": "+encode(e.Stats[owner], false))
		}
	}
	if slowest := c.times.slowest(c.Slowest); len(slowest) > 0 {
		c.heading("SLOWEST TASKS")
		for _, t := range slowest {
			c.print(plain, fmt.Sprintf("%9.2fs  %s (%s)", t.took.Seconds(), line(t.name), line(t.host)))
		}
	}
}

func (c *Console) counts(host string, n result.Counts) string {
	overall := green
	if n.Failed+n.Unreachable > 0 {
		overall = red
	} else if n.Changed > 0 {
		overall = yellow
	}
	cell := func(name string, count int, h hue) string {
		return h.paint(fmt.Sprintf("%s=%-4d", name, count), c.colored && count > 0)
	}
	return overall.paint(fmt.Sprintf("%-26s", line(host)), c.colored) + " : " + strings.Join([]string{
		cell("ok", n.OK, green), cell("changed", n.Changed, yellow), cell("unreachable", n.Unreachable, bright),
		cell("failed", n.Failed, red), cell("skipped", n.Skipped, cyan), cell("rescued", n.Rescued, green),
		cell("ignored", n.Ignored, purple),
	}, " ")
}

// timings has, for each task, the host that took longest over it.
type timings map[int]timing

type timing struct {
	id         int
	name, host string
	took       time.Duration
}

func (t *timings) add(e *result.TaskResult) {
	if *t == nil {
		*t = timings{}
	}
	if known, ok := (*t)[e.Task.ID]; !ok || e.Duration > known.took {
		(*t)[e.Task.ID] = timing{e.Task.ID, e.Task.Name, e.Host, e.Duration}
	}
}

func (t timings) slowest(n int) []timing {
	all := slices.SortedFunc(maps.Values(t), func(a, b timing) int { return cmp.Or(cmp.Compare(b.took, a.took), a.id-b.id) })
	return all[:min(len(all), max(n, 0))]
}

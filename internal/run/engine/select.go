package engine

import (
	"slices"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/glob"
)

// selected reports whether a task with the given tags runs.
func selected(tags, only, skip []string) bool {
	tagged := len(tags) > 0
	if !tagged {
		tags = []string{"untagged"}
	}
	has := func(tag string) bool { return slices.Contains(tags, tag) }
	everything := len(only) == 0 || slices.Contains(only, "all") || tagged && slices.Contains(only, "tagged")
	wanted := has("always") || slices.ContainsFunc(only, has) || everything && !has("never")
	if !wanted {
		return false
	}
	// Skipping all leaves the tasks tagged always, unless that is skipped by name too.
	if slices.Contains(skip, "all") {
		return has("always") && !slices.Contains(skip, "always")
	}
	return !slices.ContainsFunc(skip, has) && (!tagged || !slices.Contains(skip, "tagged"))
}

// runsAny reports whether tasks, which inherit tags, hold any that is selected. Handlers always are.
func (r *run) runsAny(tasks []executor.Task, tags []string, handlers bool) bool {
	return slices.ContainsFunc(tasks, func(t executor.Task) bool {
		own := slices.Concat(tags, t.Tags)
		if b := t.Block; b != nil {
			return r.runsAny(slices.Concat(b.Tasks, b.Rescue, b.Always, b.Cleanup), own, handlers)
		}
		return handlers || selected(own, r.Tags, r.SkipTags)
	})
}

// startsAt reports whether st is a task that the run was asked to start at.
func (r *run) startsAt(st *step) bool {
	for _, name := range []string{st.level.Name, st.info.Name} {
		if name != "" && (name == r.StartAt || glob.Match(r.StartAt, name)) {
			return true
		}
	}
	return false
}

// walk visits the selected tasks that a host runs when nothing fails, less those of includes.
func (p *play) walk(parent *step, tasks []executor.Task, visit func(*step)) {
	for i := range tasks {
		st := p.newStep(parent, &tasks[i])
		if block := st.task.Block; block != nil {
			p.walk(st, block.Tasks, visit)
			p.walk(st, block.Always, visit)
			p.walk(st, block.Cleanup, visit)
		} else if st.selected {
			visit(st)
		}
	}
}

func (p *play) walkAll(visit func(*step)) {
	for _, section := range [][]executor.Task{p.PreTasks, p.Tasks, p.PostTasks} {
		p.walk(p.root, section, visit)
	}
}

func (p *play) holdsStart() (found bool) {
	p.walkAll(func(st *step) { found = found || p.run.startsAt(st) })
	return found
}

package replay

import (
	"slices"
)

// hostHistory is one host's tasks, in all plays.
type hostHistory struct {
	tasks map[definedTask]*entry
	order []*entry // less those that are void
	// latest is how far the host has got: the task that stopped it, or else the last that it began.
	latest *entry
	done   bool // it has finished the play of that task

	// These say where to cut the list when the run that is being read ends.
	stop   *entry    // the first that has stopped the host, or come after that
	late   bool      // it has come after that
	undone []playKey // the blocks that have to begin again
}

func (h *hostHistory) noteWork(r *record, number int) {
	id := definedTask{r.Play, r.Key, r.Digest}
	e := h.tasks[id]
	if e == nil {
		e = &entry{play: r.Play, host: r.Host, key: r.Key, digest: r.Digest}
		h.tasks[id] = e
	}
	e.batch = r.Batch
	e.left = r.Left
	e.undoneBy = ""
	// A finished include can have further records, which do not take the host back to it.
	if h.stop == nil && !r.Stopped && (!e.listed || e.result == nil) {
		h.latest = e
		h.done = false
	}
	h.add(e, r)
	e.note(r, r.Part, number)
}

// add puts e at the end of the list unless it is there, and notes what r says of the host.
func (h *hostHistory) add(e *entry, r *record) {
	if !e.listed {
		e.listed = true
		h.order = append(h.order, e)
	}
	if (r.Stops || r.Stopped) && h.stop == nil {
		h.stop = e
		h.late = r.Stopped
	}
	if r.Undoes != "" {
		h.undone = append(h.undone, playKey{r.Play, r.Undoes})
	}
}

// cut leaves the host's list as the next run has to find it.
func (h *hostHistory) cut() {
	end := slices.IndexFunc(h.order, func(e *entry) bool { return e == h.stop || h.isUndone(e) })
	if end < 0 {
		end = len(h.order)
	}
	for i, e := range h.order {
		switch {
		case i == end && e == h.stop && !h.late, i < end && e.result == nil:
			e.reopen()
		case i >= end:
			if h.stop == h.order[end] && h.undone == nil && e.settled() && e.result.Changed {
				h.stop.undoneBy = e.digest
			}
			e.void()
		}
		e.listed = e.result != nil || e.move != nil && i < end
	}
	// The list lacks the tasks that an earlier run has left unfinished, and this one has not got to.
	for _, e := range h.tasks {
		if h.isUndone(e) {
			e.void()
		}
	}
	h.order = slices.DeleteFunc(h.order, func(e *entry) bool { return !e.listed })
	h.stop = nil
	h.undone = nil
}

func (h *hostHistory) isUndone(e *entry) bool {
	return slices.ContainsFunc(h.undone, func(block playKey) bool {
		return e.isUnder(block.play, block.name+"/")
	})
}

// rewind voids the last task for which is holds and all after it, unless the host is done. It returns those tasks.
func (h *hostHistory) rewind(is func(*entry) bool) []*entry {
	if h.latest == nil || h.done {
		return nil
	}
	tasks := slices.Clip(h.order)
	if !h.latest.listed {
		tasks = append(tasks, h.latest)
	}
	for i, e := range slices.Backward(tasks) {
		if !is(e) {
			continue
		}
		h.order = slices.Clip(h.order[:i])
		h.latest = e
		for _, later := range tasks[i:] {
			later.void()
			later.listed = false
			later.undoneBy = ""
		}
		return tasks[i:]
	}
	return nil
}

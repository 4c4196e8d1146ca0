package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/result"
)

// handler is a task that runs when it is notified.
type handler struct {
	*step
	name   string // as resolved; empty if it has none, or it could not be
	listen []string
	group  int // a later group's names hide an earlier one's; within a group the first wins
}

// handlerSet is a batch's handlers in the order that they run.
type handlerSet struct {
	list      []*handler
	named     map[string]*handler
	listeners map[string][]*handler
}

// newHandlers flattens tasks into handlers and resolves their names.
func (p *play) newHandlers(ctx context.Context, parent *step, tasks []executor.Task) ([]*handler, error) {
	under := *parent
	under.info.Handler = true
	var list []*handler
	group := 0
	for i := range tasks {
		if tasks[i].Block != nil || i > 0 && tasks[i-1].Block != nil {
			group++
		}
		p.walk(&under, tasks[i:i+1], func(st *step) { list = append(list, &handler{step: st, group: group}) })
	}
	for _, h := range list {
		task := h.task
		if h.own.Source != nil {
			s, err := p.playScope(ctx, h.step)
			if err != nil {
				return nil, err
			}
			if h.source.Resolve(&task, s, authored.Notice) != nil {
				task.Name = "" // it may depend on a host; topics still reach it
			}
		}
		h.name, h.listen = task.Name, task.Listen
	}
	return list, nil
}

func (set *handlerSet) add(list []*handler) {
	if set.named == nil {
		set.named, set.listeners = map[string]*handler{}, map[string][]*handler{}
	}
	set.list = append(set.list, list...)
	// Indexing by rising priority lets each entry replace the last.
	byPriority := slices.Clone(list)
	slices.Reverse(byPriority)
	slices.SortStableFunc(byPriority, func(a, b *handler) int { return a.group - b.group })
	for _, h := range byPriority {
		if h.name != "" {
			set.named[h.name], set.named[h.title(h.name)] = h, h
			if role := h.source.Role; role != nil {
				set.named[role.ShortName+" : "+h.name] = h
			}
		}
		for _, topic := range h.listen {
			namesake := func(other *handler) bool { return h.name != "" && other.name == h.name }
			set.listeners[topic] = append(slices.DeleteFunc(set.listeners[topic], namesake), h)
		}
	}
}

func (set *handlerSet) check(notice string) error {
	if set.named[notice] == nil && len(set.listeners[notice]) == 0 {
		return fmt.Errorf("The requested handler '%s' was not found in either the main handlers list nor in the listening handlers list", notice)
	}
	return nil
}

// notify records a notification. It is matched with handlers at the flush,
// since an include may add more before then.
func (m *member) notify(notice string) (fresh bool) {
	if fresh = !slices.Contains(m.notices, notice); fresh {
		m.notices = append(m.notices, notice)
	}
	return fresh
}

// flush has the host run its notified handlers next, at slots within at.
func (b *batch) flush(m *member, at *slot) {
	if len(m.notices)+len(m.pending) > 0 {
		m.push(frame{section: inHandlers, base: at})
	}
}

// takeHandler returns the next notified handler. One that was notified after
// its turn waits for the next flush.
func (b *batch) takeHandler(m *member, f *frame) (*step, *slot) {
	if m.pending == nil {
		m.pending = map[*handler]bool{}
	}
	for _, notice := range m.notices {
		if h := b.handlers.named[notice]; h != nil {
			m.pending[h] = true
		}
		for _, h := range b.handlers.listeners[notice] {
			m.pending[h] = true
		}
	}
	m.notices = nil
	for f.next < len(b.handlers.list) {
		h := b.handlers.list[f.next]
		if f.next++; m.pending[h] {
			delete(m.pending, h)
			return h.step, f.base.child(f.next - 1)
		}
	}
	return nil, nil
}

// implicitFlush marks the end of a section. It is never run.
type implicitFlush struct{}

func (implicitFlush) Info() action.Info { return action.Info{Name: "meta"} }

func (implicitFlush) Run(context.Context, *action.Request) (result.Outcome, error) {
	return result.Outcome{Effects: []result.Effect{result.FlushHandlers}}, nil
}

func isImplicitFlush(st *step) bool {
	_, is := st.task.Action.(implicitFlush)
	return is
}

package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/result"
)

// handler is a task that runs when it is notified.
type handler struct {
	*step
	index int    // in the batch's list, once it is added to that
	key   string // its place in the list that it came in
	name  string // as resolved; empty if it has none, or it could not be
	group int    // a later group's names hide an earlier one's; within a group the first wins
}

// handlerSet is a batch's handlers in the order that they run.
type handlerSet struct {
	list      []*handler
	named     map[string]*handler
	listeners map[string][]*handler
}

// newHandlers flattens tasks into handlers and evaluates their names. listKey starts their keys.
func (p *play) newHandlers(ctx context.Context, parent *step, listKey string, tasks []executor.Task) ([]*handler, error) {
	under := *parent
	under.info.Handler = true
	var list []*handler
	group := 0
	for i := range tasks {
		// Each block is a group, and so is each run of tasks between blocks.
		if tasks[i].Block != nil || i > 0 && tasks[i-1].Block != nil {
			group++
		}
		p.walk(&under, tasks[i:i+1], func(st *step) {
			list = append(list, &handler{step: st, key: listKey + "/" + strconv.Itoa(len(list)), group: group})
		})
	}
	for _, h := range list {
		name, err := p.handlerName(ctx, h.step)
		if err != nil {
			return nil, err
		}
		h.name = name
	}
	return list, nil
}

// handlerName evaluates a handler's name with no host. One that needs a host is
// empty, which is no error, since topics still reach the handler.
func (p *play) handlerName(ctx context.Context, st *step) (string, error) {
	if !st.source.NameIsTemplate(st.task.Name) {
		return st.task.Name, nil
	}
	s, err := p.playScope(ctx, st)
	if err != nil {
		return "", err
	}
	var name string
	authored.Get(&authored.Evaluator{Scope: s, Keywords: authored.Keywords{"name": {st.source.Name}}}, &name, "name")
	return name, nil
}

// topicsOf returns the notices that reach a handler which listens to topics. role may be nil.
func topicsOf(topics []string, role *authored.Role) (notices []string) {
	for _, topic := range topics {
		notices = append(notices, handlerNames(topic, role)...)
	}
	return distinct(notices)
}

// handlerNames returns the names by which a handler is notified. role may be nil.
func handlerNames(name string, role *authored.Role) []string {
	switch {
	case name == "":
		return nil
	case role == nil:
		return []string{name}
	}
	return []string{name, role.Name + " : " + name, role.ShortName + " : " + name}
}

func (set *handlerSet) add(list []*handler) {
	if set.named == nil {
		set.named = map[string]*handler{}
		set.listeners = map[string][]*handler{}
	}
	for _, h := range list {
		h.index = len(set.list)
		set.list = append(set.list, h)
	}
	// Indexing by rising priority lets each entry replace the last.
	byPriority := slices.Clone(list)
	slices.Reverse(byPriority)
	slices.SortStableFunc(byPriority, func(a, b *handler) int { return a.group - b.group })
	for _, h := range byPriority {
		for _, name := range handlerNames(h.name, h.source.Role) {
			set.named[name] = h
		}
		for _, topic := range topicsOf(h.task.Listen, h.source.Role) {
			// Of the listeners that share a name, only the one that the name stands for runs.
			sameName := func(other *handler) bool { return h.name != "" && other.name == h.name }
			set.listeners[topic] = append(slices.DeleteFunc(set.listeners[topic], sameName), h)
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
	if slices.Contains(m.notices, notice) {
		return false
	}
	m.notices = append(m.notices, notice)
	return true
}

// flush has the host run its notified handlers next, at slots within at.
func (b *batch) flush(m *member, at *slot, key string) {
	if len(m.notices)+len(m.pending) > 0 {
		m.push(frame{section: inHandlers, base: at, key: key})
	}
}

// takeHandler returns the next notified handler. One that was notified after
// its turn waits for the next flush.
func (b *batch) takeHandler(m *member, f *frame) entry {
	// This is done before every handler, since one may notify another.
	for _, notice := range m.notices {
		if h := b.handlers.named[notice]; h != nil {
			m.await(h)
		}
		for _, h := range b.handlers.listeners[notice] {
			m.await(h)
		}
	}
	m.notices = nil
	i, _ := slices.BinarySearch(m.pending, f.next)
	if i == len(m.pending) {
		return entry{}
	}
	h := b.handlers.list[m.pending[i]]
	m.pending = slices.Delete(m.pending, i, i+1)
	f.next = h.index + 1
	return entry{h.step, f.base.child(h.index), f.handlerKey(h), m.turns}
}

// await has the host run h at a flush.
func (m *member) await(h *handler) {
	if i, found := slices.BinarySearch(m.pending, h.index); !found {
		m.pending = slices.Insert(m.pending, i, h.index)
	}
}

// handlerKey returns the key of a handler that the frame's flush runs. Only a role
// that was included more than once can give a flush two with the same place.
func (f *frame) handlerKey(h *handler) string {
	if f.ran == nil {
		f.ran = map[string]int{}
	}
	key := f.key + "/" + h.key
	if repeats := f.ran[h.key]; repeats > 0 {
		key += "+" + strconv.Itoa(repeats)
	}
	f.ran[h.key]++
	return key
}

// implicitFlush marks the end of a section. It is never run.
type implicitFlush struct{}

func (implicitFlush) Info() action.Info {
	return action.Info{Name: "meta", Steers: result.FlushHandlers}
}

func (implicitFlush) Run(context.Context, *action.Request) (result.Outcome, error) {
	return result.Outcome{Effects: []result.Effect{result.FlushHandlers}}, nil
}

func isImplicitFlush(st *step) bool {
	_, is := st.task.Action.(implicitFlush)
	return is
}

package engine

import (
	"slices"
	"strconv"

	"github.com/drover/drover/executor"
)

// member is a host's progress through one play. All of it is guarded by run.mu.
type member struct {
	*host
	stack []frame
	next  *step  // nil when the host has nothing left to do
	at    *slot  // where next is
	key   string // of next

	busy      bool          // in a Step
	redirects []func() bool // what to do to it when that Step ends
	started   bool
	searched  bool // its variables were, for passwords; only its running task uses this, without the lock
	seeking   bool // passing over tasks until the one to start at
	reported  bool // its HostDone was sent

	removed   bool // from ansible_play_hosts
	removedAt int

	notices []string          // notified names and topics, until a flush resolves them
	pending map[*handler]bool // handlers to run
	roles   map[string]roleProgress
}

// section is the kind of list that a frame walks.
type section int8

const (
	inTasks section = iota // a block's three lists, in the order of their slots
	inRescue
	inAlways
	inList // the play's program, or what was included
	inHandlers
)

// frame is a host's place in one list of tasks.
type frame struct {
	section  section
	parent   *step // what the tasks inherit; for a block's lists, the block
	tasks    []executor.Task
	next     int
	base     *slot   // the tasks' slots are its children
	failing  bool    // a failure goes on outward after this always section
	noRescue bool    // the host is lost, whatever this block's rescue section could do
	then     []frame // what the later items of an include's loop included

	// key is that of the block, include or flush that the list belongs to. Unlike a slot,
	// it depends only on what this host has done. The play's own list has keys instead.
	key  string
	keys []string
	ran  map[string]int // how often a flush has run a handler with each key
}

// keyOf returns the key of the list's i-th task.
func (f *frame) keyOf(i int) string {
	if f.keys != nil {
		return f.keys[i]
	}
	separator := "/"
	switch f.section {
	case inRescue:
		separator = "/rescue/"
	case inAlways:
		separator = "/always/"
	}
	return f.key + separator + strconv.Itoa(i)
}

// entry is a task or a block as one host meets it.
type entry struct {
	step *step // nil at the end of a list
	at   *slot
	key  string
}

func (m *member) push(f frame) { m.stack = append(m.stack, f) }

// pushInTurn has the host walk each of frames. Only one is on the stack at a time, which keeps that shallow.
func (m *member) pushInTurn(frames []frame) {
	if len(frames) > 0 {
		first := frames[0]
		first.then = frames[1:]
		m.push(first)
	}
}

func (m *member) pop() frame {
	f := m.stack[len(m.stack)-1]
	m.stack = m.stack[:len(m.stack)-1]
	return f
}

// enter starts one of a block's lists.
func (m *member) enter(block entry, s section, failing bool) {
	b := block.step.task.Block
	tasks := [...][]executor.Task{b.Tasks, b.Rescue, b.Always}[s]
	m.push(frame{section: s, parent: block.step, tasks: tasks, base: block.at.child(int(s)), key: block.key, failing: failing})
}

// block returns the block that the frame walks a list of.
func (f *frame) block() entry { return entry{f.parent, f.base.parent, f.key} }

// leave ends the innermost list, which ran to its end.
func (m *member) leave() {
	switch f := m.pop(); {
	case f.section == inTasks || f.section == inRescue:
		if role := f.parent.enters(); role != nil {
			m.finishRole(role.Key)
		}
		if len(f.parent.task.Block.Always) > 0 {
			m.enter(f.block(), inAlways, false)
		}
	case f.failing:
		m.unwind()
	default:
		m.pushInTurn(f.then)
	}
}

// unwind leaves lists after a failure, as far as the nearest rescue or always section.
func (m *member) unwind() {
	for len(m.stack) > 0 {
		f := m.pop()
		switch {
		case m.rescues(f):
			m.enter(f.block(), inRescue, false)
			return
		case f.section <= inRescue && len(f.parent.task.Block.Always) > 0:
			m.enter(f.block(), inAlways, true)
			return
		}
	}
}

func (m *member) rescues(f frame) bool {
	return m.state != unreachable && !f.noRescue && f.section == inTasks && f.parent.rescues
}

// disableRescue keeps the blocks that the host is in from rescuing it. One that it enters
// later, in an always section, still rescues its own tasks.
func (m *member) disableRescue() {
	for i := range m.stack {
		m.stack[i].noRescue = true
	}
}

// rescuer returns the slot of the list whose block would rescue a failure now, or nil.
func (m *member) rescuer() *slot {
	for _, f := range slices.Backward(m.stack) {
		if m.rescues(f) {
			return f.base
		}
	}
	return nil
}

func (m *member) within(list *slot) bool {
	return slices.ContainsFunc(m.stack, func(f frame) bool { return f.base == list })
}

// advance finds the host's next task.
func (b *batch) advance(m *member) {
	m.next = nil
	for len(m.stack) > 0 && m.state != unreachable {
		next := b.take(m)
		switch st := next.step; {
		case st == nil:
			m.leave()
		case st.task.Block != nil:
			if role := st.enters(); role == nil || role.Repeatable || !m.roles[role.Key].done {
				m.enter(next, inTasks, false)
			}
		case isImplicitFlush(st):
			b.flush(m, next.at, next.key)
		case !st.selected || b.passesOver(m, st):
		case next.at.fatal:
			b.fail(m, failedByOther)
		default:
			m.next = st
			m.at = next.at
			m.key = next.key
			return
		}
	}
	b.reportDone(m)
}

// take returns the next entry of the innermost list.
func (b *batch) take(m *member) entry {
	f := &m.stack[len(m.stack)-1]
	if f.section == inHandlers {
		return b.takeHandler(m, f)
	}
	if f.next == len(f.tasks) {
		return entry{}
	}
	i := f.next
	f.next++
	task := &f.tasks[i]
	at := f.base.child(i)
	// The host before this one has usually made the same step.
	if at.step == nil || at.step.level != task || at.step.parent != f.parent {
		at.step = b.play.newStep(f.parent, task)
	}
	return entry{at.step, at, f.keyOf(i)}
}

// passesOver reports whether st would gather facts needlessly, or comes before the task to start at.
func (b *batch) passesOver(m *member, st *step) bool {
	if b.play.gathers(st) {
		return b.play.source.GatherOnce && m.facts.gathered.Load()
	}
	m.seeking = m.seeking && !b.run.startsAt(st)
	return m.seeking
}

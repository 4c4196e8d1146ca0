package engine

import (
	"slices"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
)

// member is a host's progress through one play. All of it is guarded by run.mu.
//
// Within its batch a member is in one of three states:
//
//   - Waiting: next is set. Another host's turn may change its course at once.
//   - Busy: a step has claimed it. Changes from other turns wait in redirects.
//   - Finished: next is nil, and its HostDone is reported.
//
// Whether it has failed is apart from these, in host.state: a failed host goes on
// through its always sections.
type member struct {
	*host
	stack []frame
	next  *step  // nil when the host has nothing left to do
	at    *slot  // where next is
	key   string // of next

	lineup *lineup // that has to know where it is, or nil
	place  int     // in that

	busy        bool             // in a Step
	redirects   []func() bool    // what to do to it when that Step ends
	lateMoves   []func() bool    // and once it has replayed all that it had finished
	turns       int              // it rises with each task that the host begins
	ran         int              // and this with each that is not skipped
	lastFailure *result.Error    // since the last attempt began
	searched    bool             // its variables were, for passwords; only its running task uses this, without the lock
	seeking     bool             // passing over tasks until the one to start at
	haltedAt    *result.TaskInfo // in a rehearsal, the first of its tasks that is not finished
	reported    bool             // its HostDone was sent

	removed   bool // from ansible_play_hosts
	removedAt int  // the play's version that first lacks it

	notices []string // notified names and topics, until a flush resolves them
	pending []int    // the handlers to run, as rising positions in the batch's list
	roles   map[string]roleProgress

	// doubtful has, in a dry run, the includes and handlers that it runs only because of a task which could not be predicted.
	doubtful map[*step]doubt
}

// started reports whether the host has begun a task of the play.
func (m *member) started() bool { return m.turns > 0 }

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
	tasks := [...][]executor.Task{b.Tasks, b.Rescue, b.Always, b.Cleanup}[s]
	retried := s == inTasks && block.step.retries()
	if retried {
		tasks = nil // Each attempt walks them in a frame above this one.
	}
	m.push(frame{
		section: s, parent: block.step, tasks: tasks, base: block.at.child(int(s)), key: block.key, since: block.since,
		failing: failing, undoes: s == inCleanup && m.state != active,
	})
	if retried {
		m.begin(block, 1)
	}
}

// leave ends the innermost list, which ran to its end.
func (m *member) leave() {
	f := m.pop()
	switch {
	case f.section == inTasks || f.section == inRescue:
		if role := f.parent.enters(); role != nil {
			m.finishRole(role.Key)
		}
		if len(f.parent.task.Block.Always) > 0 {
			m.enter(f.block(), inAlways, false)
		} else if m.owes(f) {
			m.enter(f.block(), inCleanup, false)
		}
	case f.section == inAttempt:
		m.end(f.attempt, false)
	case m.owes(f):
		m.enter(f.block(), inCleanup, f.failing)
	case f.failing:
		// The section is over, and the failure that led into it goes on outward.
		m.unwind()
	default:
		m.pushInTurn(f.then)
	}
}

// unwind leaves lists after a failure, as far as the nearest rescue, always or cleanup section.
func (m *member) unwind() {
	for len(m.stack) > 0 {
		// A cleanup list goes on with its next task.
		if top := &m.stack[len(m.stack)-1]; top.section == inCleanup {
			top.failing = true
			return
		}
		f := m.pop()
		switch {
		case m.rescues(f) && f.section == inAttempt:
			m.end(f.attempt, true)
			return
		case m.rescues(f):
			m.enter(f.block(), inRescue, false)
			return
		case f.section <= inRescue && len(f.parent.task.Block.Always) > 0:
			m.enter(f.block(), inAlways, true)
			return
		case m.owes(f):
			m.enter(f.block(), inCleanup, true)
			return
		}
	}
}

// unwindForOther is unwind for another host's failure, which does not cut cleanup short.
func (m *member) unwindForOther() {
	if f := m.outermostCleanup(); f != nil {
		f.failing = true
		return
	}
	m.unwind()
}

// rescues reports whether the block that f walks would rescue a failure of the host, or retry after it.
func (m *member) rescues(f frame) bool {
	return m.state != unreachable && !f.noRescue && (f.section == inAttempt || f.section == inTasks && f.parent.rescues)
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

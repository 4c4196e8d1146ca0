package engine

// fail sends a host to its nearest rescue section or, failing that, out of the
// run by way of its always sections.
func (b *batch) fail(m *member, why hostState) {
	if m.rescuer() == nil {
		b.exclude(m, why)
	}
	if why == failedByOther {
		m.unwindForOther()
	} else {
		m.unwind()
	}
}

// lose makes a host unreachable. It keeps its place, unless it has cleanup to go on to.
func (b *batch) lose(m *member) {
	b.exclude(m, unreachable)
	if m.cleaning() {
		m.unwind()
	}
	if m.owesCleanup() {
		m.abandon(0)
	}
}

// exclude takes a host out of later plays and out of ansible_play_hosts.
func (b *batch) exclude(m *member, why hostState) {
	// The first reason stands, unless the new one says more about the host itself.
	if m.state == active || why == unreachable || why == failed && m.state != unreachable {
		m.state = why
	}
	// clear_host_errors lets an unreachable host go on from where it was, with its rescues.
	if why != unreachable {
		m.disableRescue()
	}
	b.remove(m)
}

// halt stops a host where it is, but for its cleanup.
func (b *batch) halt(m *member) {
	b.exclude(m, halted)
	m.abandon(0)
}

// spreadFailure makes the failure of a turn every host's. peers took the same step.
func (b *batch) spreadFailure(fatal *turn, peers []*turn) {
	inStep := make(map[*member]bool, len(peers))
	for _, t := range peers {
		inStep[t.member] = true
		if !t.failed && t.member.state != unreachable {
			b.moveBy(fatal, t.member, false, func() bool {
				b.fail(t.member, failedByOther)
				return true
			})()
		}
	}
	// Hosts outside the rescuing block go on for now, and fail when they get to this slot.
	fatal.at.fatal = fatal.rescuer != nil
	for _, m := range b.members {
		if !inStep[m] {
			b.redirectBy(fatal, m, false, func() bool { return b.failElsewhere(m, fatal.rescuer) })
		}
	}
}

// failElsewhere fails a host that is somewhere else in the play. If a block
// rescues the failure, hosts outside that block are left alone.
func (b *batch) failElsewhere(m *member, rescuer *slot) (moved bool) {
	switch {
	case m.state != active, rescuer != nil && !m.within(rescuer):
		return false
	case rescuer != nil:
		b.fail(m, failedByOther)
	case m.started():
		// It may have begun work that its always sections clean up.
		b.exclude(m, failedByOther)
		m.unwindForOther()
	default:
		// It has run nothing, so its always sections do not run either.
		b.exclude(m, failedByOther)
		m.stack = nil
	}
	return true
}

// enforceMaxFailures stops the run once too many hosts have failed.
func (b *batch) enforceMaxFailures() {
	limit := b.play.MaxFailPercentage
	if limit == nil || b.run.stopped {
		return
	}
	// As in Ansible, the percentage has to be exceeded, not only reached.
	if float64(b.failures)*100 <= *limit*float64(len(b.members)) {
		return
	}
	b.run.stopped = true
	for _, m := range b.members {
		b.redirect(m, func() bool {
			b.halt(m)
			return true
		})
	}
}

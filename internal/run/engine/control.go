package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/result"
)

// prepareControl does the part of a control that may wait or fail.
func (t *turn) prepareControl(ctx context.Context, c result.Control, res *result.TaskResult) error {
	if t.within != nil && c != result.Noop && c != result.ResetConnection && c != result.ClearFacts {
		return fmt.Errorf("%s cannot be a step: make it a task of its own", c)
	}
	switch c {
	case result.ResetConnection:
		if t.info.Replayed {
			return nil
		}
		target := t.member.name
		if res.Delegate != "" {
			target = res.Delegate
		}
		binding, err := t.binder(t.scope)(target, action.Vars(t.scope.Handle()), nil)
		if err != nil {
			return err
		}
		return errors.Join(binding.Reset(ctx), binding.Close())
	case result.RefreshInventory:
		if err := t.batch.run.inventory.refresh(ctx); err != nil {
			return err
		}
		return t.batch.matchAgain()
	case result.ClearFacts:
		t.clearFacts(ctx)
	case result.FlushHandlers:
		if t.info.Handler {
			return errors.New("flush_handlers cannot be used as a handler")
		}
	case result.EndRole:
		if t.step.source.Role == nil || t.info.Handler {
			return errors.New("Cannot execute 'end_role' from outside of a role")
		}
	case result.Noop, result.EndHost, result.EndBatch, result.EndPlay, result.ClearHostErrors:
		// These have nothing to prepare.
	default:
		return fmt.Errorf("invalid meta action requested: %s", c)
	}
	return nil
}

// control does the part of a control that changes the course of hosts. The caller holds run.mu.
func (t *turn) control(c result.Control) {
	b := t.batch
	m := t.member
	switch c {
	case result.FlushHandlers:
		b.flush(m, t.at, t.info.Key)
	case result.EndHost:
		m.abandon(0)
		b.remove(m)
	case result.EndRole:
		m.endRole()
	case result.EndPlay, result.EndBatch:
		if c == result.EndPlay {
			b.play.ended = true
		}
		for _, m := range b.members {
			b.endPlayFor(t, m)
		}
	case result.ClearHostErrors:
		b.clearHostErrors()
	case result.RefreshInventory:
		b.dropUnlisted(t)
	}
}

// dropUnlisted ends the play for hosts that the inventory no longer has.
func (b *batch) dropUnlisted(t *turn) {
	for _, m := range b.play.members {
		if !b.run.inventory.listed(m.name) && !hosts.IsLocalhost(m.name) {
			b.remove(m)
			b.endPlayFor(t, m)
		}
	}
}

// clearHostErrors brings back failed and unreachable hosts. An unreachable one goes on
// from where it was; a failed one waits for the next play.
func (b *batch) clearHostErrors() {
	b.failures = 0
	b.noteCleared()
	for _, m := range b.members {
		resumes := m.state == unreachable && len(m.stack) > 0 && !m.busy && !m.cleaning()
		m.state = active
		m.causes = nil
		if resumes {
			b.restore(m)
			m.reported = false
			b.advance(m)
		}
	}
}

package engine

import (
	"context"
	"fmt"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// applyEffects does what changes variables and the inventory.
func (t *turn) applyEffects(ctx context.Context, res *result.TaskResult) error {
	r := t.batch.run
	for _, effect := range res.Effects {
		var err error
		switch e := effect.(type) {
		case result.SetVars:
			t.setVars(e.Host, value.Of(e.Vars).(*value.Dict), e.Weak)
		case result.SetFacts:
			err = t.setFacts(ctx, e)
		case result.AddHost:
			err = t.batch.addHost(addition{e, t.step.project().MergeVars})
		case result.JoinGroup:
			err = r.inventory.joinGroup(t.member.name, e)
		case result.SetStats:
			t.setStats(e, t.hidden() || res.Task.NoLog)
		case result.Control:
			err = t.prepareControl(ctx, e, res)
		case result.Notify, *authored.Inclusion, again: // These steer the host, under the run's lock.
		default:
			err = fmt.Errorf("%T is not an effect; effects are values, not pointers", e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recipients returns the hosts that take what the task learned: the named one,
// or else the task's, or every host that it ran for.
func (t *turn) recipients(name string) []*host {
	switch {
	case name != "":
		return []*host{t.batch.run.inventory.delegate(name)}
	case t.shared && t.runOnce:
		return t.batch.hosts()
	}
	return []*host{t.member.host}
}

func (b *batch) hosts() []*host {
	all := make([]*host, len(b.members))
	for i, m := range b.members {
		all[i] = m.host
	}
	return all
}

func (t *turn) setVars(name string, vars *value.Dict, weak bool) {
	for _, h := range t.recipients(name) {
		if weak {
			// Ansible merges what include_vars gives with its earlier values, but not what set_fact and register give.
			h.weak.overlay(vars, t.step.project().MergeVars)
		} else {
			h.set.update(vars)
		}
	}
	t.batch.run.varVersions.noteVars(vars)
}

func (t *turn) setFacts(ctx context.Context, e result.SetFacts) error {
	gathered := t.batch.play.gathers(t.step) || t.step.source.GathersAll
	for _, h := range t.recipients(e.Host) {
		if err := t.learnFacts(ctx, h, e.Facts, gathered); err != nil {
			return err
		}
	}
	return nil
}

// steer does what changes the course of hosts, and returns the events for it. The caller holds run.mu.
func (t *turn) steer(res *result.TaskResult) (events []result.Event) {
	for _, effect := range res.Effects {
		switch e := effect.(type) {
		case result.Notify:
			if res.Changed || t.owesNotice() {
				events = append(events, t.notify(res, e.Handlers)...)
			}
		case result.Control:
			t.control(e)
		case again:
			t.member.repeat(t.attempt)
		}
	}
	return events
}

func (t *turn) notify(res *result.TaskResult, notices []string) (events []result.Event) {
	for _, notice := range notices {
		err := t.batch.handlers.check(notice)
		if err != nil && t.step.project().MissingHandlersWarn {
			events = append(events, warning(res.Origin, err.Error()))
			continue
		}
		if err != nil {
			// This is run.abort, under the lock that is held already.
			if t.batch.run.aborted == nil {
				t.batch.run.aborted = err
			}
			refuse(res, result.Cancelled, err)
			return nil
		}
		if t.member.notify(notice) {
			events = append(events, &result.Notified{Origin: res.Origin, Handler: notice})
		}
	}
	return events
}

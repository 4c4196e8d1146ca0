package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// apply makes a result part of the run's state, then publishes it.
func (t *turn) apply(res *result.TaskResult) {
	if name := t.job.Task.Register; name != "" {
		t.setVars("", value.NewDict(name, value.Of(res.Data)), false)
	}
	var events []result.Event
	t.batch.locked(func() {
		if verdict.Succeeded(res) || res.Ignored {
			events = t.enter(res)
		}
		if verdict.Succeeded(res) {
			events = append(events, t.steer(res)...)
		}
		t.record(res)
	})
	if res.Rescued {
		var task any
		// Arguments that cannot even be converted have failed the task already.
		_ = t.batch.run.workers.call(func() error {
			task = t.describeFailed()
			return nil
		})
		t.member.set.update(value.NewDict("ansible_failed_task", task, "ansible_failed_result", value.Of(res.Data)))
	}
	for _, e := range append(events, res) {
		t.batch.run.send(e, t.hidden() || res.Task.NoLog)
	}
}

// describeFailed returns ansible_failed_task. Its arguments are evaluated if a template reads them.
func (t *turn) describeFailed() *value.Dict {
	task := &t.job.Task
	name := cmp.Or(t.step.source.Title, t.info.Action)
	args := value.NewDict()
	for _, key := range slices.Sorted(maps.Keys(task.Args)) {
		switch arg := task.Args[key].(type) {
		case value.Deferred, *value.Dict, []any:
			args.Set(key, value.Of(arg))
		default:
			args.Set(key, value.Of(value.Plain(value.Of(arg))))
		}
	}
	return value.NewDict("name", task.Name, "action", name, "args", args,
		"tags", value.Of(task.Tags), "register", task.Register, "no_log", task.NoLog)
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
			h.weak.update(vars)
		} else {
			h.set.update(vars)
		}
	}
}

func (t *turn) setFacts(e result.SetFacts) {
	for _, h := range t.recipients(e.Host) {
		h.facts.learn(e.Facts)
		if t.batch.play.gathers(t.step) || t.step.source.GathersAll {
			h.facts.gathered.Store(true)
		}
	}
}

// applyEffects does what changes variables and the inventory.
func (t *turn) applyEffects(ctx context.Context, res *result.TaskResult) error {
	r := t.batch.run
	for _, effect := range res.Effects {
		var err error
		switch e := effect.(type) {
		case result.SetVars:
			t.setVars(e.Host, value.Of(e.Vars).(*value.Dict), e.Weak)
		case result.SetFacts:
			t.setFacts(e)
		case result.AddHost:
			err = r.inventory.addHost(e)
		case result.JoinGroup:
			err = r.inventory.joinGroup(t.member.name, e)
		case result.SetStats:
			t.setStats(e, t.hidden() || res.Task.NoLog)
		case result.Control:
			err = t.prepareControl(ctx, e, res)
		case result.Notify, *authored.Inclusion: // These steer the host, under the run's lock.
		default:
			err = fmt.Errorf("%T is not an effect; effects are values, not pointers", e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// steer does what changes the course of hosts, and returns the events for it.
func (t *turn) steer(res *result.TaskResult) (events []result.Event) {
	for _, effect := range res.Effects {
		switch e := effect.(type) {
		case result.Notify:
			if res.Changed {
				events = append(events, t.notify(res, e.Handlers)...)
			}
		case result.Control:
			t.control(e)
		}
	}
	return events
}

func (t *turn) notify(res *result.TaskResult, notices []string) (events []result.Event) {
	for _, notice := range notices {
		if err := t.batch.handlers.check(notice); err != nil {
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

// record counts the result and fails the host if need be.
func (t *turn) record(res *result.TaskResult) {
	m := t.member
	counts := &m.counts
	steers := res.Task.Kind == result.ControlTask
	t.done = res.Status != result.Cancelled
	if role := t.step.source.Role; role != nil && res.Status != result.Skipped && !t.info.Handler && !steers {
		m.ranIn(role.Key)
	}
	lost := res.Status == result.Failed || res.Status == result.Unreachable
	switch {
	case lost && !res.Ignored:
		t.recordLoss(res)
	case res.Status == result.Cancelled:
		t.batch.halt(m)
		t.done = true
	case steers:
	case res.Status == result.Skipped:
		counts.Skipped++
	case t.info.Kind == result.IncludeTask:
		counts.OK += len(inclusions(res)) + count(lost)
		counts.Ignored += count(lost)
	default:
		counts.OK++
		counts.Changed += count(res.Changed)
		counts.Ignored += count(lost)
	}
}

func (t *turn) recordLoss(res *result.TaskResult) {
	m := t.member
	t.failed = true
	t.rescuer = m.rescuer()
	t.fatal = t.shared || t.job.Task.AnyErrorsFatal
	switch {
	case res.Status == result.Unreachable:
		m.counts.Unreachable++
		m.causes = append(m.causes, res.Err)
		t.batch.exclude(m, unreachable)
		return
	case t.rescuer != nil:
		m.counts.Rescued++
		res.Rescued = true
	default:
		m.counts.Failed++
		m.causes = append(m.causes, res.Err)
	}
	t.batch.fail(m, failed)
}

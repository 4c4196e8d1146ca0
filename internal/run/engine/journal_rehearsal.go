package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
)

// Only a walk through the plays tells which tasks they have, since includes depend on results.
// And a host that failed early runs its task before the others have replayed their later ones.
// So a run of its own first replays all that is finished. It halts each host at its first other
// task, publishes nothing, and calls no executor, strategy or function of steps of the program's.

// rehearse returns an error if the plays differ from what the journal says is finished.
func rehearse(ctx context.Context, j *replay.Journal, cfg Config, inv inventory.Inventory, plays []executor.Play) error {
	switch {
	case j.Plays() == 0:
		return nil
	case j.Plays() > len(plays):
		return fmt.Errorf("%w: that has begun %d plays, and this run has %d", journal.ErrDiffers, j.Plays(), len(plays))
	}
	cfg.Callbacks = nil
	cfg.Executor = nil
	cfg.Interceptors = nil
	cfg.Connections = nil
	cfg.Stop = nil
	r, err := newRun(cfg, inv, plays)
	if err != nil {
		return err
	}
	r.journal = j
	r.cleanup = ctx
	r.workers = newWorkerPool()
	defer r.workers.close()
	for _, p := range plays[:j.Plays()] {
		err := contain.Call(func() error { return r.runPlay(ctx, p) })
		if err := cmp.Or(ctx.Err(), r.whyAborted(), err); err != nil {
			return r.secrets.Error(err)
		}
	}
	return nil
}

// checkAllMet returns an error, after a rehearsal of the play, for a finished task that a host has not got to.
func (p *play) checkAllMet() error {
	for _, m := range p.members {
		name, left := p.run.journal.Unmet(p.index, m.name)
		switch {
		case !left:
		case m.haltedAt != nil && m.haltedAt.Name == name:
			return atPosition(m.haltedAt, fmt.Errorf("%w: %s had finished the task %q, which has moved to another block or file", journal.ErrDiffers, m.name, name))
		case m.haltedAt != nil:
			return atPosition(m.haltedAt, fmt.Errorf("%w: %s had finished the task %q, and would now run the task %q before it", journal.ErrDiffers, m.name, name, m.haltedAt.Name))
		default:
			return fmt.Errorf("%w: %s had finished the task %q, which the play no longer runs", journal.ErrDiffers, m.name, name)
		}
	}
	return nil
}

// rehearseUnfinished returns the result in a rehearsal of a task that is not finished.
func (t *turn) rehearseUnfinished() *result.TaskResult {
	res := &result.TaskResult{Origin: t.origin(), Report: result.Report{Status: result.Cancelled, Data: map[string]any{}}}
	t.job.Task.Register = ""
	if t.once {
		res.Status = result.Skipped // Another host may have run it for this one.
		return res
	}
	t.batch.locked(func() { t.member.haltedAt = cmp.Or(t.member.haltedAt, &t.info) })
	return res
}

// rehearseSteps leaves the host as the finished task's steps did, without their function.
func (t *turn) rehearseSteps(ctx context.Context, task *replay.Past) error {
	steps, err := t.work.PastSteps(t.origin())
	if err != nil {
		return err
	}
	for _, step := range steps {
		if verdict.Succeeded(step.TaskResult) {
			if err := t.applyEffects(ctx, step.TaskResult); err != nil {
				return err
			}
		}
		if step.Register != "" {
			t.setVars("", value.NewDict(step.Register, value.Of(step.Data)), false)
		}
	}
	t.batch.locked(func() {
		for _, notice := range task.Notices {
			t.member.notify(notice)
		}
	})
	return nil
}

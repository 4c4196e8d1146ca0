package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/drover/drover/result"
)

func (v *view) Step(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if v.run.askedToStop() {
		v.holdBack()
	}
	turns, err := v.claim()
	if len(turns) == 0 {
		return err
	}
	stepCtx := ctx
	if turns[0].cleans {
		stepCtx = v.run.cleanup
	}
	// A step calls the program's code, so none of it runs on the strategy's goroutine.
	err = v.run.workers.call(func() error {
		// Deferred, so that hosts which did run the task move on even if the step crashes.
		defer v.locked(func() { v.finishStep(turns) })
		if err := v.runStep(stepCtx, turns); stepCtx.Err() == nil {
			return err
		}
		return nil
	})
	v.run.abort(err)
	// Only now has a run_once task's result or failure reached the hosts that wait for it.
	if turns[0].reserved {
		close(turns[0].at.once)
	}
	if v.final {
		// A step that could not be prepared would otherwise be tried for ever.
		return errors.Join(err, ctx.Err())
	}
	return errors.Join(v.run.whyAborted(), ctx.Err())
}

func (v *view) runStep(ctx context.Context, turns []*turn) error {
	// run_once may be a template, and the first host's value holds for all.
	if err := turns[0].prepare(ctx); err != nil {
		return err
	}
	if !v.sharesTask(turns[0]) {
		return v.runEach(ctx, turns)
	}
	if i := v.recordedRunner(turns); i > 0 {
		turns[0], turns[i] = turns[i], turns[0]
		if err := turns[0].prepare(ctx); err != nil {
			return err
		}
	}
	return v.runOnce(ctx, turns)
}

// claim reserves the hosts that are furthest behind for one step.
func (v *view) claim() ([]*turn, error) {
	v.run.mu.Lock()
	defer v.run.mu.Unlock()
	line := v.inLine()
	if line.first() == nil || v.run.aborted != nil && !v.final {
		return nil, v.run.aborted
	}
	if line.busy > 0 {
		m := v.hosts[slices.IndexFunc(v.hosts, func(m *member) bool { return m.busy })]
		return nil, fmt.Errorf("strategy: host %s is in two views that step at once", m.name)
	}
	era := v.run.era.Load()
	var turns []*turn
	for _, p := range line.furthestBehind() {
		m := p.member
		m.setBusy(true)
		turns = append(turns, &turn{
			batch:     v.batch,
			member:    m,
			step:      m.next,
			at:        m.at,
			info:      v.describe(m),
			playHosts: v.currentPlayHosts(),
			claimedIn: era,
			rescuer:   m.rescuer(),
			attempt:   m.judged(),
			cleans:    m.cleaning(),
		})
	}
	return turns, nil
}

// runOnce runs the task on the first host, unless a host of another view has it.
func (v *view) runOnce(ctx context.Context, turns []*turn) (err error) {
	first := turns[0]
	var elsewhere <-chan struct{}
	if first.holds {
		// A pause has to hold the hosts of every step, but a person answers only once.
		first.job.Prompt = first.at.answers.share(first.job.Prompt)
	} else {
		elsewhere = first.reserve()
	}
	if elsewhere == nil {
		first.shared = true
		err = v.runEach(ctx, turns[:1])
		turns = turns[1:]
	} else {
		select {
		case <-elsewhere:
		case <-ctx.Done():
		}
	}
	// The other hosts pass the task without running it.
	for _, t := range turns {
		t.done = ctx.Err() == nil
		t.passed = true
	}
	return err
}

// reserve makes t the one turn that runs its task. If another is, it returns a
// channel that is closed once the outcome has reached every host.
func (t *turn) reserve() <-chan struct{} {
	t.batch.run.mu.Lock()
	defer t.batch.run.mu.Unlock()
	if t.at.once != nil {
		return t.at.once
	}
	t.at.once = make(chan struct{})
	t.reserved = true
	return nil
}

// runEach starts the hosts in order, as forks and throttle allow, and waits for them.
func (v *view) runEach(ctx context.Context, turns []*turn) error {
	var running sync.WaitGroup
	defer running.Wait()
	for _, t := range turns {
		// A job is built only when its host is next in line, so that few exist at once.
		if err := t.prepare(ctx); err != nil {
			return err
		}
		if v.independent && (t.job.Task.RunOnce || t.job.Task.AnyErrorsFatal) {
			v.warnOnce(&t.at.warned, "run_once or any_errors_fatal")
		}
		release, err := v.acquireFork(ctx, t)
		if err != nil {
			return err
		}
		// The wait for a fork may have been long.
		if !t.member.started() && !t.shared && v.run.askedToStop() {
			t.heldBack = true
			release()
			continue
		}
		if err := t.findWork(); err != nil {
			release()
			return err
		}
		v.run.publish(&result.TaskStart{Origin: t.origin()})
		running.Add(1)
		v.run.workers.do(func() {
			defer running.Done()
			defer release()
			t.run(ctx)
		})
	}
	return nil
}

// acquireFork waits for the task's throttle and then for a fork. In that order, a
// throttled host keeps no fork from hosts that could use it.
func (v *view) acquireFork(ctx context.Context, t *turn) (release func(), err error) {
	semaphores := []chan struct{}{v.run.forks}
	if t.throttle > 0 {
		semaphores = []chan struct{}{t.throttleSemaphore(), v.run.forks}
	}
	held := 0
	release = func() {
		for _, semaphore := range semaphores[:held] {
			<-semaphore
		}
	}
	for held < len(semaphores) && ctx.Err() == nil {
		select {
		case semaphores[held] <- struct{}{}:
			held++
		case <-ctx.Done():
		}
	}
	// A select may take a free token although ctx has ended.
	if err := ctx.Err(); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// throttleSemaphore returns the semaphore that all hosts at the turn's slot share. The first sets its size.
func (t *turn) throttleSemaphore() chan struct{} {
	t.batch.run.mu.Lock()
	defer t.batch.run.mu.Unlock()
	if t.at.throttle == nil {
		t.at.throttle = make(chan struct{}, t.throttle)
	}
	return t.at.throttle
}

// finishStep moves the hosts on once all of them have their results. The caller holds run.mu.
func (v *view) finishStep(turns []*turn) {
	for _, t := range turns {
		// A task that another host ran for this one counts too.
		if t.done && t.passed {
			t.member.turns++
			t.member.ran++
		}
	}
	for _, t := range turns {
		if t.fatal && !v.independent {
			v.spreadFailure(t, turns)
			break
		}
	}
	for _, t := range turns {
		m := t.member
		// A host that is neither done nor redirected never ran the task, and stays before it.
		moved := t.done || t.heldBack
		if t.heldBack {
			v.halt(m)
		}
		if t.done {
			v.replayMoves(m, t.info.Key)
		}
		for _, change := range m.redirects {
			if change() && !t.cleans {
				moved = true
			}
		}
		m.setBusy(false)
		m.redirects = nil
		if moved {
			v.advance(m)
		}
	}
	if !v.independent {
		v.enforceMaxFailures()
	}
}

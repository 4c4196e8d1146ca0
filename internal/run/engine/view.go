package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/drover/drover/internal/run/sealed"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

// view implements strategy.Batch.
type view struct {
	sealed.Seal
	*batch
	hosts       []*member
	whole       bool // hosts is the whole batch
	independent bool
}

func (b *batch) view() *view {
	v := &view{batch: b, whole: true}
	for _, m := range b.members {
		if b.byName[m.name] != nil {
			v.hosts = append(v.hosts, m)
		}
	}
	return v
}

func (v *view) Forks() int { return v.run.Forks }

func (v *view) Hosts() []string {
	return v.names(func(*member) bool { return true })
}

func (v *view) Failed() []string {
	return v.names(func(m *member) bool { return m.state != active && m.state != halted })
}

func (v *view) EndRun() {
	v.locked(func() { v.lastBatch = true })
}

func (v *view) names(keep func(*member) bool) []string {
	v.run.mu.Lock()
	defer v.run.mu.Unlock()
	var names []string
	for _, m := range v.hosts {
		if keep(m) {
			names = append(names, m.name)
		}
	}
	return names
}

func (v *view) Only(hosts ...string) strategy.Batch {
	only := &view{batch: v.batch, independent: v.independent}
	// A view for each host of a large batch must not cost a pass over the batch.
	if v.whole && len(hosts) == 1 {
		if m := v.byName[hosts[0]]; m != nil {
			only.hosts = []*member{m}
		}
		return only
	}
	wanted := make(map[string]bool, len(hosts))
	for _, name := range hosts {
		wanted[name] = true
	}
	for _, m := range v.hosts {
		if wanted[m.name] {
			only.hosts = append(only.hosts, m)
		}
	}
	return only
}

func (v *view) Independent() strategy.Batch {
	own := *v
	own.independent = true
	if v.play.MaxFailPercentage != nil {
		v.warnOnce(&v.warned, "max_fail_percentage")
	}
	return &own
}

func (v *view) warnOnce(warned *bool, keyword string) {
	v.locked(func() {
		if !*warned {
			*warned = true
			msg := fmt.Sprintf("%s has no effect when hosts run independently, as under the free and host_pinned strategies", keyword)
			v.outbox = append(v.outbox, warning(result.Origin{}, msg))
		}
	})
}

func (v *view) Next() (result.TaskInfo, bool) {
	v.run.mu.Lock()
	defer v.run.mu.Unlock()
	m := v.furthestBehind()
	if m == nil {
		return result.TaskInfo{}, false
	}
	return v.describe(m), true
}

func (v *view) describe(m *member) result.TaskInfo {
	if m.at.id == 0 {
		v.run.lastID++
		m.at.id = v.run.lastID
	}
	info := m.next.info
	info.ID = m.at.id
	info.Key = m.key
	return info
}

// furthestBehind returns the first of the hosts that are furthest behind.
func (v *view) furthestBehind() (last *member) {
	for _, m := range v.hosts {
		if m.next != nil && (last == nil || m.at != last.at && m.at.compare(last.at) < 0) {
			last = m
		}
	}
	return last
}

func (v *view) Step(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	turns, err := v.claim()
	if len(turns) == 0 {
		return err
	}
	// A step calls the program's code, so none of it runs on the strategy's goroutine.
	err = v.run.workers.call(func() error {
		// Deferred, so that hosts which did run the task move on even if the step crashes.
		defer v.locked(func() { v.finishStep(turns) })
		if err := v.runStep(ctx, turns); err != nil && ctx.Err() == nil {
			v.run.abort(err)
		}
		return nil
	})
	v.run.abort(err)
	if turns[0].reserved {
		close(turns[0].at.once)
	}
	return errors.Join(v.run.whyAborted(), ctx.Err())
}

func (v *view) runStep(ctx context.Context, turns []*turn) error {
	if err := turns[0].prepare(ctx); err != nil {
		return err
	}
	if turns[0].once && !v.independent {
		return v.runOnce(ctx, turns)
	}
	return v.runEach(ctx, turns)
}

// claim reserves the hosts that are furthest behind for one step.
func (v *view) claim() ([]*turn, error) {
	v.run.mu.Lock()
	defer v.run.mu.Unlock()
	first := v.furthestBehind()
	if first == nil || v.run.aborted != nil {
		return nil, v.run.aborted
	}
	var turns []*turn
	for _, m := range v.hosts {
		if m.busy {
			return nil, fmt.Errorf("strategy: host %s is in two views that step at once", m.name)
		}
		if m.next != nil && m.at == first.at {
			turns = append(turns, &turn{
				batch: v.batch, member: m, step: m.next, at: m.at, info: v.describe(m), playHosts: v.currentPlayHosts(), rescuer: m.rescuer(),
			})
		}
	}
	for _, t := range turns {
		t.member.busy = true
	}
	return turns, nil
}

// runOnce runs the task on the first host, unless a host of another view has it.
func (v *view) runOnce(ctx context.Context, turns []*turn) (err error) {
	first := turns[0]
	var elsewhere <-chan struct{}
	if first.holds {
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
	for _, t := range turns {
		t.done = ctx.Err() == nil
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

// acquireFork waits for the task's throttle and then for a fork.
func (v *view) acquireFork(ctx context.Context, t *turn) (release func(), err error) {
	gates := []chan struct{}{v.run.forks}
	if limit := t.throttle; limit > 0 {
		v.run.mu.Lock()
		if t.at.throttle == nil {
			t.at.throttle = make(chan struct{}, limit)
		}
		gates = []chan struct{}{t.at.throttle, v.run.forks}
		v.run.mu.Unlock()
	}
	held := 0
	release = func() {
		for _, gate := range gates[:held] {
			<-gate
		}
	}
	for ; held < len(gates) && ctx.Err() == nil; held++ {
		select {
		case gates[held] <- struct{}{}:
		case <-ctx.Done():
			held--
		}
	}
	if err := ctx.Err(); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// finishStep moves the hosts on once all of them have their results.
func (v *view) finishStep(turns []*turn) {
	for _, t := range turns {
		if t.fatal && !v.independent {
			v.spreadFailure(t.at, t.rescuer, turns)
			break
		}
	}
	for _, t := range turns {
		m := t.member
		moved := t.done
		for _, change := range m.redirects {
			moved = change() || moved
		}
		m.busy = false
		m.redirects = nil
		m.started = true
		if moved {
			v.advance(m)
		}
	}
	if !v.independent {
		v.enforceMaxFailures()
	}
}

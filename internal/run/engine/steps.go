package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/result"
)

// Steps is one call of a function that runs steps on a host. Each step is a turn
// within the turn of its task, and takes the same way through the executor. It is safe for concurrent use.
type Steps struct {
	turn   *turn
	req    *action.Request
	around *step        // what the steps inherit
	work   *replay.Work // of the task or loop item; nil without a journal
	caller string       // with a journal, the name of what calls the function

	ctx     context.Context // the function's
	grace   context.Context // ends when the time for cleanup has passed since ctx did
	release func()
	running sync.WaitGroup

	mu       sync.Mutex
	ended    bool
	changed  bool
	stumbled []*turn // the steps, other than cleanup, that did not succeed
	// binding has the errors that fail the task, even if the function drops them.
	binding []error
}

// A Step is an action, and how to run it.
type Step struct {
	// Task has the action and the step's own keywords.
	Task executor.Task
	// User, if not empty, is who to become, in the way that the step inherits.
	User string
	// Cleanup lets the step outlast cancellation, and makes its failure the task's.
	Cleanup bool
	// Lost is nil unless the function gets the data of its result as a type of its own. It is [typed.Lost] for that type.
	Lost func(report result.Report, data any) string
}

// BeginSteps starts the steps of the action that req is for. The caller must End them.
func BeginSteps(ctx context.Context, req *action.Request) (*Steps, error) {
	s := scope.Of(req.Vars)
	t, ok := s.Task().Turn.(*turn)
	if !ok || s.Running() == nil {
		return nil, errors.New("steps run only as the action of a task, under a drover.Runner")
	}
	around, err := t.aroundSteps(req)
	if err != nil {
		return nil, err
	}
	t.batch.run.mayCleanUp.Store(true)
	steps := &Steps{turn: t, req: req, around: around, work: replay.Of(s.Running().Journal), ctx: ctx}
	if steps.work != nil {
		steps.caller = callerOfCaller()
		steps.work.BeginSteps()
	}
	steps.grace, steps.release = outlasting(ctx, t.batch.run.CleanupTimeout)
	return steps, nil
}

// Do runs a step. It returns its report, and the Data of its action's outcome.
func (s *Steps) Do(ctx context.Context, call Step) (result.Report, any, error) {
	t, err := s.begin(call)
	if err != nil {
		return result.Report{Status: result.Failed}, nil, err
	}
	defer s.running.Done()
	defer s.work.EndStep(t.work)
	ctx, cancel := s.contextFor(ctx, call.Cleanup)
	defer cancel()
	res := t.runAsStep(ctx)
	s.note(t, res)
	if lacking := t.within.lacking; lacking != nil && call.Lost != nil {
		lacking = fmt.Errorf("%w; if the function does not need it, wrap the action in action.Untyped", lacking)
		// The function may drop the error, and must not go on with an empty result.
		s.Fail(s.work.Abandon(lacking))
		return result.Report{Status: result.Failed}, nil, lacking
	}
	if t.err != nil {
		return res.Report, t.within.returned.Data, t.err
	}
	return res.Report, t.within.returned.Data, nil
}

// begin returns the turn of a step, and counts it as running.
func (s *Steps) begin(call Step) (*turn, error) {
	s.mu.Lock()
	if s.ended {
		s.mu.Unlock()
		return nil, errors.New("a step was asked for after its function had returned")
	}
	s.running.Add(1)
	s.mu.Unlock()
	t, err := s.newTurn(call)
	if err != nil {
		s.Fail(err)
		s.running.Done()
	}
	return t, err
}

// contextFor returns the context of a step. None outlasts the time for cleanup.
func (s *Steps) contextFor(ctx context.Context, cleanup bool) (context.Context, func()) {
	if cleanup {
		ctx = context.WithoutCancel(ctx)
	}
	// The function may give a context of its own, such as Background under defer. The
	// step is the run's all the same: its secrets are masked, and its logins kept.
	ctx = secret.WithStore(ctx, secret.StoreOf(s.ctx))
	ctx = lifetime.Join(ctx, s.ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	var stops []func() bool
	for _, limit := range [...]context.Context{s.grace, s.turn.batch.run.cleanup} {
		if limit.Err() != nil {
			cancel(context.Cause(limit))
		}
		stops = append(stops, context.AfterFunc(limit, func() { cancel(context.Cause(limit)) }))
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel(nil)
	}
}

// note keeps what a step's result means for its task.
func (s *Steps) note(t *turn, res *result.TaskResult) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changed = s.changed || res.Changed
	if t.err != nil && !t.cleans {
		s.stumbled = append(s.stumbled, t)
	}
	switch {
	case t.err == nil:
	case t.cleans:
		s.turn.family.cleanupFailed.Store(true)
		s.binding = append(s.binding, t.err)
	case res.Status == result.Cancelled:
		// The host has not done all that it was meant to, whatever the function makes of it.
		s.binding = append(s.binding, t.err)
	}
}

// Fail makes err, a mistake in the function, fail the task even if the function goes on.
func (s *Steps) Fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.binding = append(s.binding, scope.Mistake(err))
}

// Notify marks handlers to run on the host. A name that none answers fails the task.
func (s *Steps) Notify(notices []string) {
	t := s.turn
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	t.family.notified.Store(true)
	var events []result.Event
	t.batch.run.mu.Lock()
	for _, notice := range notices {
		if err := t.batch.handlers.check(notice); err != nil {
			s.binding = append(s.binding, scope.Mistake(err))
		} else if t.member.notify(notice) {
			events = append(events, &result.Notified{Origin: t.origin(), Handler: notice})
		}
	}
	t.batch.run.mu.Unlock()
	for _, e := range events {
		t.publish(e)
	}
}

// End waits for the steps that are running, and refuses any more. err is the
// function's. It returns whether a step changed anything, and the task's error.
func (s *Steps) End(err error) (changed bool, _ error) {
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	s.running.Wait()
	s.release()
	s.noteEnd(err)
	isReturned := func(e error) bool { return errors.Is(err, e) }
	handled := 0
	for _, t := range s.stumbled {
		handled += count(t.err.Status != result.Cancelled && !isReturned(t.err))
	}
	s.turn.batch.locked(func() { s.turn.member.counts.Rescued += handled })
	all := []error{err}
	for _, e := range slices.DeleteFunc(s.binding, isReturned) {
		// Cleanup that was not done matters more than the cancellation before it.
		if failure, ok := errors.AsType[*result.Error](e); ok && failure.Status != result.Cancelled && s.ctx.Err() != nil {
			all = slices.Insert(all, 0, e)
		} else {
			all = append(all, e)
		}
	}
	if len(all) > 1 {
		err = errors.Join(all...)
	}
	return s.changed, err
}

// noteEnd tells the journal whether the function, which has returned err, was stopped, and by which step.
func (s *Steps) noteEnd(err error) {
	if s.work == nil {
		return
	}
	isReturned := func(t *turn) bool { return errors.Is(err, t.err) || t.err.Status == result.Cancelled && err == nil }
	if i := slices.IndexFunc(s.stumbled, isReturned); i >= 0 {
		s.work.EndSteps(true, s.stumbled[i].work)
		return
	}
	for _, t := range slices.Backward(s.stumbled) {
		// The function may have put the step's error in one of its own as text.
		if err != nil && strings.Contains(err.Error(), t.err.Error()) {
			s.work.EndSteps(true, t.work)
			return
		}
	}
	s.work.EndSteps(err != nil, nil)
}

// Vars returns the variables of a host: the function's own, or a delegate's. If those
// cannot be read, it fails the task and returns none.
func (s *Steps) Vars(host string) action.Vars {
	// They are still read during cleanup.
	theirs, err := scope.Of(s.req.Vars).Until(s.grace).On(host)
	if err != nil {
		s.Fail(fmt.Errorf("the variables of %s: %w", host, err))
		return action.Vars{}
	}
	return action.Vars(theirs.Handle())
}

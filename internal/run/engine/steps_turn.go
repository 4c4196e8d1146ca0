package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// family is what a turn knows of the steps that its action has run, in all its items and attempts.
type family struct {
	count         atomic.Int32
	cleanupFailed atomic.Bool
	notified      atomic.Bool // its function has notified a handler

	// Guarded by run.mu.
	repeats map[string]int // how many steps have had each tag
	prompt  action.Prompter
}

// within is what the turn of a step has beyond a task's.
type within struct {
	steps    *Steps
	returned scope.Step
	result   *result.TaskResult              // nil until it has one
	lost     func(result.Report, any) string // as in Step
	lacking  error                           // says what the journal lacks of a replayed result
	// ownBecome says that the step, and not its task, says who to become.
	ownBecome bool
}

// aroundSteps returns what steps inherit from the call that req is for.
func (t *turn) aroundSteps(req *action.Request) (*step, error) {
	s := scope.Of(req.Vars)
	outer := t.step.merged
	if own := s.Running().Become; own != outer.task.Become { // A wrapper has set it.
		become, err := outer.source.EvalBecome(s, own)
		if err != nil {
			return nil, err
		}
		outer = inherit(outer, &executor.Task{Become: become, AsLogin: become == nil})
	}

	// All other keywords are evaluated by now, or concern the task as a whole.
	source := *outer.source
	source.Environment = nil
	source.Keywords = nil
	for _, k := range authored.WayKeywords {
		source.Keywords.Set(k, outer.source.Keywords[k]...)
	}
	task := executor.Task{
		Become: outer.task.Become, Tags: t.step.task.Tags, Env: make(map[string]any, len(req.Env)),
		NoLog: req.NoLog, Check: switchOf(req.Check), Diff: switchOf(req.Diff),
	}
	for name, text := range req.Env {
		task.Env[name] = text
	}
	if req.Target != req.Host {
		task.DelegateTo = req.Target
		task.DelegateFacts = s.Running().DelegateFacts
	}
	around := *t.step
	around.merged = merged{task, &source}
	return &around, nil
}

// newTurn returns the turn of one step.
func (s *Steps) newTurn(call Step) (*turn, error) {
	parent := s.turn
	r := parent.batch.run
	check := checker{syntax: r.newSyntaxCheck()}
	if err := check.task(&call.Task); err != nil {
		return nil, fmt.Errorf("the step %q: %w", call.Task.Name, err)
	}
	around := *s.around
	if call.User != "" {
		// As with become_user in a playbook, the method and the password are inherited.
		as := &connection.Become{User: call.User}
		around.merged = inherit(around.merged, &executor.Task{Become: as, Source: &authored.Task{As: *as, Become: as}})
	}
	st := parent.batch.play.newStep(&around, &call.Task)
	t := &turn{
		batch: parent.batch, member: parent.member, step: st, at: parent.at, playHosts: parent.playHosts, info: st.info,
		shared: parent.shared, cleans: call.Cleanup,
		within: &within{steps: s, lost: call.Lost, ownBecome: call.User != "" || call.Task.AsLogin},
	}
	name := cmp.Or(call.Task.Name, st.info.Action)
	t.info.Name = parent.info.Name + " : " + name
	t.info.Position = parent.info.Position
	t.info.Parent = parent.info.ID
	delegate, _ := call.Task.DelegateTo.(string)
	t.identify(value.Digest("sha256", fmt.Appendf(nil, "%q %q %q", name, st.info.Action, delegate))[:6])
	if s.work == nil {
		return t, nil
	}
	// What a step inherits is its task's, and may have been mended.
	own := call.Task
	if call.User != "" {
		own.Become = &connection.Become{User: call.User}
	}
	var err error
	how := replay.StepCall{Cleanup: call.Cleanup, Cancelled: s.ctx.Err() != nil, Aside: !calledFrom(s.caller)}
	t.work, err = s.work.Step(r.define(t.info.Name, &own, authored.Of(nil)), how)
	return t, cmp.Or(err, r.journal.Err())
}

// calledFrom reports whether the function with that name is among the callers in this goroutine.
func calledFrom(function string) bool {
	var callers [256]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	for {
		frame, more := frames.Next()
		if frame.Function == function || !more {
			return frame.Function == function
		}
	}
}

// callerOfCaller returns the name of the function that has called the one which calls this.
func callerOfCaller() string {
	var caller [1]uintptr
	frame, _ := runtime.CallersFrames(caller[:runtime.Callers(3, caller[:])]).Next()
	return frame.Function
}

// identify gives a step its key and its ID. Steps that have the same tag are counted
// apart from the others, so a key does not depend on which branches were taken before.
func (t *turn) identify(tag string) {
	parent := t.within.steps.turn
	r := t.batch.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if parent.family.repeats == nil {
		parent.family.repeats = map[string]int{}
		parent.family.prompt = t.at.answers.share(r.Prompt)
	}
	place := tag + ":" + strconv.Itoa(parent.family.repeats[tag])
	parent.family.repeats[tag]++
	t.info.Key = parent.info.Key + "/steps/" + place
	t.info.ID = t.at.stepID(stepPlace{parent.info.ID, place}, &r.lastID)
}

// runAsStep takes a step from its start to its result, and sets t.err unless that is a success or a skip.
func (t *turn) runAsStep(ctx context.Context) *result.TaskResult {
	r := t.batch.run
	// A worker runs it, so that a Goexit in its action does not end the function.
	err := r.workers.call(func() error {
		if ctx.Err() != nil {
			return errors.New("the step was not started")
		}
		if err := t.prepare(ctx); err != nil {
			return err
		}
		if t.work != nil {
			t.setWork(t.work)
		}
		t.within.steps.turn.family.count.Add(1)
		r.publish(&result.TaskStart{Origin: t.origin()})
		t.run(ctx)
		return nil
	})
	if t.within.result != nil {
		return t.within.result
	}
	res := verdict.Failure(withCancellation(ctx, err))
	res.Origin = t.origin()
	if ctx.Err() != nil {
		res.Status = result.Cancelled
	}
	t.settle(ctx, res)
	t.err = t.errorOf(res)
	return res
}

// applyStep is apply for a step. Whether its failure fails the host is up to its
// function, and shows in the result of its task.
func (t *turn) applyStep(res *result.TaskResult) {
	var events []result.Event
	t.batch.locked(func() {
		if verdict.Succeeded(res) {
			events = t.steer(res)
		}
		counts := &t.member.counts
		switch {
		case res.Task.Kind == result.ControlTask || res.Steps > 0:
		case res.Status == result.Skipped:
			counts.Skipped++
		case verdict.Succeeded(res):
			counts.OK++
			counts.Changed += count(res.Changed)
		}
	})
	res.Rescued = isLost(res) && !t.cleans
	if !verdict.Succeeded(res) && res.Status != result.Skipped {
		t.err = t.errorOf(res)
	}
	t.within.result = res
	t.announce(res, events)
}

// followCallers keeps for a step what the interceptors chose for the task and the steps around it.
// withBecome is false if a step further in says who to become.
func (t *turn) followCallers(target *connection.Target, withBecome bool) {
	if t.within == nil {
		return
	}
	withBecome = withBecome && !t.within.ownBecome
	t.within.steps.turn.followCallers(target, withBecome)
	way := scope.Of(t.within.steps.req.Vars).Running().Way
	if way == nil {
		return
	}
	if way.OwnDialer && way.Target.Host == target.Host {
		target.Dialer = way.Target.Dialer
	}
	if way.OwnBecome && withBecome {
		target.Become = way.Target.Become
	}
}

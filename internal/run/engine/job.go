package engine

import (
	"context"
	"maps"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
)

// prepare builds the turn's job, unless it has one. An error ends the run.
func (t *turn) prepare(ctx context.Context) error {
	if t.job != nil {
		return nil
	}
	r := t.batch.run
	s, err := t.newScope(ctx)
	if err != nil {
		return err
	}
	t.scope = s
	task := t.step.task
	if task.Include != nil {
		// As an action, an include gets its condition and loop from the executor.
		task.Action = includer{t}
		task.Include = nil
		task.Retry = nil // It is for what is included.
	}
	t.info.NoLog = task.NoLog
	t.info.Check = task.Check == executor.On
	if len(t.step.source.Keywords) > 0 {
		t.evalForEvents(&task)
		t.broken = t.evalSchedule(&task)
	}
	if t.within == nil {
		task.Name = t.step.source.EvalName(s, task.Name)
		t.info.Name = t.step.title(task.Name)
	}
	info := infoOf(task.Action)
	t.schedule(&task, info)
	t.job = &executor.Job{
		Host:         t.member.name,
		Task:         task,
		Info:         t.info,
		Vars:         action.Vars(s.Handle()),
		Bind:         t.binder(s),
		Publish:      t.publish,
		Interceptors: r.Interceptors,
		Verbosity:    r.Verbosity,
		MaxOutput:    r.MaxOutput,
		Prompt:       t.prompter(info),
		Actions:      t.step.project().Actions,
	}
	s.Task().Settled.Bind = t.job.Bind
	return nil
}

// newScope returns the host's variables for the step, with the ways from there to other hosts.
func (t *turn) newScope(ctx context.Context) (*scope.Scope, error) {
	r := t.batch.run
	p := t.batch.play
	at := moment{t.playHosts, t.era()}
	s, err := p.scope(ctx, t.member.host, t.step, at, t.warn)
	if err != nil {
		return nil, err
	}
	task := s.Task()
	task.Delegate = func(host string, s *scope.Scope) (*scope.Scope, error) {
		layers, err := p.layers(ctx, task, r.inventory.delegate(host), t.step, at)
		return s.Over(layers), err
	}
	task.Route = func(host string, s *scope.Scope, become *connection.Become) (connection.Target, error) {
		return t.route(task, host, s, become)
	}
	task.StandIn = r.inventory.enclosure.standIn
	task.Rescuable = t.rescuer != nil
	_, standard := r.Executor.(executor.Default)
	task.Wrapped = !standard
	task.Turn = t
	if p.dry() {
		t.doubts = new(doubts)
		task.Called = t.doubts.noteFiles
	}
	if t.within != nil {
		task.Step = &t.within.returned
		s = s.With(scope.Of(t.within.steps.req.Vars).Locals())
	}
	return s, nil
}

// evalSchedule evaluates the templates that say how the hosts take the task together.
func (t *turn) evalSchedule(task *executor.Task) error {
	e := &authored.Evaluator{Scope: t.scope, Keywords: t.step.source.Keywords}
	authored.Fill(e, &task.RunOnce, authored.RunOnce)
	authored.Fill(e, &task.Throttle, authored.Throttle)
	if e.Err != nil {
		// Ansible ends the run for these two, so no host may go on as if the task had merely failed.
		task.IgnoreErrors = false
	}
	// This one may need the loop's item, or be undefined in a task that is skipped. It then counts
	// as on, as in Ansible, and the executor fails an item that runs and cannot evaluate it.
	lenient := &authored.Evaluator{Scope: t.scope, Keywords: e.Keywords}
	authored.Fill(lenient, &task.AnyErrorsFatal, authored.AnyErrorsFatal)
	if lenient.Err != nil {
		task.AnyErrorsFatal = true
		t.scope.Task().FatalInDoubt = true
	}
	return e.Err
}

// evalForEvents evaluates no_log and check_mode for the events that come before the
// executor's. Without a loop they, and the keywords that ignore failures, need no item, so
// a wrapper gets those that are on as fields. An error is left for the executor to meet.
func (t *turn) evalForEvents(task *executor.Task) {
	all := authored.Evaluator{Keywords: t.step.source.Keywords}
	if !all.Has(authored.NoLog) && !all.Has(authored.CheckMode) && !all.Has(authored.IgnoreErrors) && !all.Has(authored.IgnoreUnreachable) {
		return
	}
	// The step is shared between hosts, so its keywords are copied before any is removed.
	early := *task
	source := *t.step.source
	source.Keywords = maps.Clone(source.Keywords)
	// eval stores a keyword's value in on, and reports whether it has one that is final.
	eval := func(k authored.Keyword, on *bool) bool {
		e := &authored.Evaluator{Scope: t.scope, Keywords: source.Keywords}
		given := !*on && authored.Get(e, on, k)
		// One that is off stays pending for a wrapper, whose variables may yet turn it on.
		if e.Err != nil || !*on && t.scope.Task().Wrapped {
			return false
		}
		delete(source.Keywords, k)
		return given
	}
	eval(authored.NoLog, &early.NoLog)
	t.info.NoLog = early.NoLog
	var check bool
	if early.Check == executor.Inherit && eval(authored.CheckMode, &check) {
		early.Check = switchOf(check)
	}
	t.info.Check = early.Check == executor.On
	if task.Loop != nil {
		task.NoLog = early.NoLog // It hides every item's events already.
		return
	}
	eval(authored.IgnoreErrors, &early.IgnoreErrors)
	eval(authored.IgnoreUnreachable, &early.IgnoreUnreachable)
	early.Source = &source
	*task = early
}

// schedule notes how the hosts take the task together.
func (t *turn) schedule(task *executor.Task, info action.Info) {
	if t.batch.play.gathers(t.step) {
		task.RunOnce = false // Each host needs its own facts.
	}
	t.scope.Task().Settled = scope.Settled{RunOnce: task.RunOnce, Throttle: task.Throttle, Vars: task.Vars}
	t.runOnce = task.RunOnce || t.within != nil && t.within.steps.turn.runOnce
	t.once = task.RunOnce || info.Once
	t.holds = info.Holds && !task.RunOnce
	t.throttle = task.Throttle
	if info.InOrder {
		t.throttle = 1
	}
}

// prompter returns the job's Prompt. Hosts share the answers to a gate, and to a step that holds them.
func (t *turn) prompter(info action.Info) action.Prompter {
	switch {
	case t.within != nil && (info.Gate || info.Holds):
		return t.within.steps.turn.family.prompt
	case info.Gate:
		return t.at.answers.share(t.batch.run.Prompt)
	}
	return t.batch.run.Prompt
}

package engine

import (
	"context"
	"fmt"
	"maps"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/safety/credential"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// turn is one host's part in one step.
type turn struct {
	batch  *batch
	member *member
	step   *step
	at     *slot
	roster *roster
	info   result.TaskInfo

	job      *executor.Job
	includer *includer
	broken   error // a keyword could not be evaluated, which fails the task
	once     bool  // one host runs the task for all
	holds    bool  // but only for those that take the same step
	shared   bool  // and this is that host
	reserved bool  // for which hosts of other steps wait

	done    bool // the host is past the task
	failed  bool
	fatal   bool  // the failure is every host's
	rescuer *slot // the list whose block rescues a failure
}

// prepare builds the turn's job, unless it has one. An error ends the run.
func (t *turn) prepare(ctx context.Context) error {
	if t.job != nil {
		return nil
	}
	r, p := t.batch.run, t.batch.play
	s, err := p.scope(ctx, t.member.host, t.step, t.roster, t.warn)
	if err != nil {
		return err
	}
	s.Task().Delegate = func(host string, s *scope.Scope) (*scope.Scope, error) {
		layers, err := p.layers(ctx, s.Task(), r.inventory.delegate(host), t.step, t.roster)
		return s.Over(layers), err
	}
	s.Task().Rescuable = t.rescuer != nil
	_, s.Task().Unwrapped = r.Executor.(executor.Default)
	t.job = &executor.Job{
		Host: t.member.name, Task: t.step.task, Vars: action.Vars(s.Handle()), Publish: t.publish,
		Verbosity: r.Verbosity, MaxOutput: r.MaxOutput, Prompt: r.Prompt, Actions: p.source.Actions,
		Bind: func(host string, v action.Vars, become *connection.Become) (connection.Binding, error) {
			return t.bind(ctx, host, scope.Of(v), become)
		},
	}
	task := &t.job.Task
	if resolve := t.step.source.Resolve; resolve != nil {
		t.broken = resolve(task, s, authored.Start)
	}
	if task.Include != nil {
		t.includer = &includer{turn: t, include: task.Include}
		task.Action, task.Include = t.includer, nil
	}
	task.RunOnce = task.RunOnce && !p.gathers(t.step)
	info := infoOf(task.Action)
	t.once = task.RunOnce || info.Once
	t.holds = info.Holds && !task.RunOnce
	t.info.Name, t.info.NoLog, t.info.Check = t.step.title(task.Name), task.NoLog, task.Check == executor.On
	t.job.Info = t.info
	return nil
}

// throttle is how many hosts may be in the task at once. Hosts join a group one by
// one, so that it lists them in the play's order and not by who was quickest.
func (t *turn) throttle() int {
	if t.info.Action == "group_by" {
		return 1
	}
	return t.job.Task.Throttle
}

func (t *turn) origin() result.Origin {
	return result.Origin{Time: time.Now(), Host: t.member.name, Task: t.info}
}

func (t *turn) warn(msg string) { t.batch.run.warn(t.origin(), msg) }

// publish is Job.Publish.
func (t *turn) publish(e result.Event) bool {
	if t.includer != nil {
		t.includer.observe(e)
	}
	return t.batch.run.send(e, t.info.NoLog)
}

// bind is Job.Bind. A delegate is reached with its own variables.
func (t *turn) bind(ctx context.Context, name string, s *scope.Scope, become *connection.Become) (connection.Binding, error) {
	r := t.batch.run
	h := r.inventory.delegate(name)
	route := authored.Route{
		Target: connection.Target{Host: h.name, Dialer: r.inventory.dialer(h), Become: become},
		Task:   s, Host: s, Localhost: r.inventory.localhost,
	}
	if connect := t.step.source.Connect; connect != nil {
		if h != t.member.host {
			layers, err := t.batch.play.layers(ctx, s.Task(), h, t.step, t.roster)
			if err != nil {
				return nil, err
			}
			route.Host = s.Over(layers)
		}
		if err := connect(&route); err != nil {
			return nil, err
		}
	}
	if route.Target.Dialer == nil {
		return nil, fmt.Errorf("host %q has no Dialer: give it one in the inventory (for localhost, Inventory.Localhost) or when it is added", name)
	}
	r.secrets.Add(credential.Of(route.Target)...)
	return r.Connections.Bind(route.Target), nil
}

// run executes the job and applies its result.
func (t *turn) run(ctx context.Context) {
	began := time.Now()
	res := failure(contain.ErrExited)
	defer func() {
		if res.Host == "" {
			t.complete(res) // It stands in for a result that never came.
		}
		res.Duration = time.Since(began)
		t.apply(res)
		t.job, t.includer = nil, nil // a step over many hosts keeps only what is running
	}()
	pprof.Do(ctx, pprof.Labels("host", t.member.name, "task", t.info.Name), func(ctx context.Context) {
		res = t.perform(ctx)
	})
}

// perform does all of a task that may call the program's code.
func (t *turn) perform(ctx context.Context) (res *result.TaskResult) {
	defer func() {
		if p := recover(); p != nil {
			res = failure(fmt.Errorf("panic: %v", p))
		}
	}()
	if !t.member.searched {
		t.member.searched = true
		credential.AddReferred(&t.batch.run.secrets, scope.Of(t.job.Vars))
	}
	res = t.execute(ctx)
	t.complete(res)
	if t.includer != nil {
		t.includer.overrule(res)
	}
	if succeeded(res) {
		if err := t.applyEffects(ctx, res); err != nil {
			refuse(res, result.Failed, err)
		}
	}
	return res
}

func (t *turn) execute(ctx context.Context) *result.TaskResult {
	if t.broken != nil {
		return failure(t.broken)
	}
	own := *t.job
	got := t.batch.run.Executor.Execute(ctx, &own)
	if got == nil {
		return failure(fmt.Errorf("the executor %T returned no result", t.batch.run.Executor))
	}
	clone := *got // a stub may hand the same result to every host
	if _, standard := t.batch.run.Executor.(executor.Default); !standard && got.Data != nil {
		// Converting may call methods of the program's types, which later steps could not contain.
		clone.Data = value.Map(value.Of(got.Data).(*value.Dict))
	}
	return &clone
}

func failure(err error) *result.TaskResult {
	return &result.TaskResult{Report: result.Report{Status: result.Failed, Msg: err.Error()}, Err: err}
}

// complete fills in what an executor other than the default may leave out.
func (t *turn) complete(res *result.TaskResult) {
	switch res.Status {
	case result.OK, result.Changed, result.Skipped, result.Failed, result.Unreachable, result.Cancelled:
	default:
		*res = *failure(fmt.Errorf("the executor returned the unknown status %q", res.Status))
	}
	if res.Host != "" && res.Data != nil && coherent(res) {
		res.Time = time.Now()
		return
	}
	task := &t.job.Task
	changed := res.Status == result.Changed || res.Changed && (res.Status != result.OK || res.Host == "")
	if res.Host == "" {
		res.Origin = t.origin()
	}
	res.Time, res.Changed = time.Now(), changed
	res.Ignored = res.Status == result.Failed && task.IgnoreErrors || res.Status == result.Unreachable && task.IgnoreUnreachable
	res.Data = verdictData(res)
	if len(task.Notify) > 0 {
		res.Effects = append(slices.Clip(res.Effects), result.Notify{Handlers: task.Notify})
	}
}

// coherent reports whether res still says one thing. A wrapper that overrules the
// default executor's result changes its Status, and not all that follows from it.
func coherent(res *result.TaskResult) bool {
	is := func(key string) bool { return res.Data[key] == true }
	switch res.Status {
	case result.OK, result.Changed:
		// Ansible lets FailedWhen clear an attempt whose retries ran out.
		failed := is("failed") && res.Data["failed_when_result"] != false
		return !failed && !is("skipped") && !is("unreachable") && res.Changed == (res.Status == result.Changed)
	case result.Cancelled:
		return true
	}
	return is(string(res.Status))
}

// verdictData returns res's data, with the members that follow from its status and message.
func verdictData(res *result.TaskResult) map[string]any {
	data := make(map[string]any, len(res.Data)+3)
	maps.Copy(data, res.Data)
	delete(data, "skipped")
	delete(data, "unreachable")
	data["changed"], data["failed"] = res.Changed, res.Status == result.Failed
	if res.Status == result.Skipped || res.Status == result.Unreachable {
		data[string(res.Status)] = true
	}
	if res.Msg != "" {
		data["msg"] = res.Msg
	}
	return data
}

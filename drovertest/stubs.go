package drovertest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest/internal/modspec"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Stubs is an [executor.TaskExecutor] that replaces the actions of some tasks. It does
// so as the innermost [executor.Interceptor], so the Runner's own see the real action.
// All else about the tasks is original: conditions, loops, retries, register, notify and
// the action's [action.Info]. A stubbed task is never async.
//
// A stub is called only with arguments that its action would take:
//   - A built-in action makes the checks that need neither the host nor a source file.
//   - For a module of ansible-core 2.20, installed or not, those are the names of its options, their
//     choices, and which are required or exclude each other. Nothing is known of other modules.
//   - The program's own action is never run, so only the rules of its fields hold.
//
// In check mode, the stub of an action that is known to have none is not called, and the task is skipped.
// Neither is that of command, shell, script or raw, which make their own predictions.
type Stubs struct {
	// Tasks are keyed by the task's name, with or without its "role : ".
	Tasks map[string]*Stub
	// Actions are keyed by the action's name, such as "apt", or by any other that
	// the playbook could use for it. Tasks come first.
	Actions map[string]*Stub
	// Next runs the jobs, and must leave their actions to [executor.Default]. Nil means that.
	Next executor.TaskExecutor
}

// Execute implements [executor.TaskExecutor].
func (s Stubs) Execute(ctx context.Context, job *executor.Job) *result.TaskResult {
	if watcher, ok := scope.Of(job.Vars).Task().Turn.(ability.StubWatcher); ok {
		watcher.Stubbed()
	}
	job.Interceptors = append(slices.Clip(job.Interceptors), s.interceptor(job))
	if s.Next == nil {
		return executor.Default{}.Execute(ctx, job)
	}
	return s.Next.Execute(ctx, job)
}

func (s Stubs) interceptor(job *executor.Job) executor.Interceptor {
	return func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
		stub := s.find(job, c)
		if stub == nil {
			return next(ctx, c)
		}
		// The stub goes on as the call's action, so that the task's Timeout holds for it.
		own := *c
		own.Action = stubbed{stub: stub, real: c.Action, dialer: c.Target.Dialer, call: describeCall(c)}
		own.Task.Async = nil
		return next(ctx, &own)
	}
}

func describeCall(c *executor.Call) StubCall {
	call := StubCall{Host: c.Request.Host, Task: c.Info.Name, Args: argsOf(c), Check: c.Request.Check}
	if become := c.Target.Become; become != nil {
		call.User = cmp.Or(become.User, "root")
	}
	if c.Request.Target != c.Request.Host {
		call.Delegate = c.Request.Target
	}
	return call
}

// argsOf returns a call's arguments as StubCall has them.
func argsOf(c *executor.Call) map[string]any {
	args := decode.Given(c.Task.Action)
	maps.Copy(args, c.Task.Args)
	return value.Plain(value.Of(args)).(map[string]any)
}

func (s Stubs) find(job *executor.Job, c *executor.Call) *Stub {
	// The job has the action's name as it was written, and the call what that came to.
	if stub := cmp.Or(s.Tasks[c.Info.Name], s.Tasks[c.Task.Name], s.Actions[job.Info.Action], s.Actions[c.Info.Action]); stub != nil {
		return stub
	}
	wanted := trueName(job, c.Info.Action)
	for _, name := range slices.Sorted(maps.Keys(s.Actions)) {
		if isSameAction(trueName(job, name), wanted) {
			return s.Actions[name]
		}
	}
	return nil
}

// trueName returns the one name that all of an action's names stand for.
func trueName(job *executor.Job, name string) string {
	if job.Actions != nil {
		if found, ok := job.Actions(name); ok {
			name = found.Info().Name
		}
	}
	return moduleName(name)
}

// isSameAction compares two true names. A short one stands for a collection's module of that
// name too, as timezone does for community.general.timezone, unless it is one of ansible-core's.
func isSameAction(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == b || !strings.Contains(a, ".") && strings.HasSuffix(b, "."+a) && modspec.Find(a) == nil
}

// A Stub stands in for an action, and records how it was called. The zero value reports ok.
type Stub struct {
	// Outcome and Err are what it returns.
	Outcome result.Outcome
	Err     error
	// Run, if not nil, is called instead, perhaps concurrently.
	Run func(ctx context.Context, call StubCall) (result.Outcome, error)

	mu    sync.Mutex
	calls []StubCall
}

// StubCall is one use of a [Stub].
type StubCall struct {
	Host, Task string
	// Args has the evaluated arguments, and the fields that a Go action sets, by
	// their playbook names. Text without a name is under "_raw_params".
	Args  map[string]any
	Check bool
	// User is the become user, or empty.
	User string
	// Delegate is the host that the task is delegated to, or empty.
	Delegate string
}

// Calls returns the uses so far, in order.
func (s *Stub) Calls() []StubCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// stubbed is one task's stub.
type stubbed struct {
	stub   *Stub
	real   action.ActionPlugin // with its arguments
	dialer connection.Dialer   // of the task's target, or nil
	call   StubCall
}

func (s stubbed) Info() action.Info { return s.real.Info() }

// HeldArgs implements decode.Holder, so that a dry run shows the real action's settings.
func (s stubbed) HeldArgs() any {
	if holder, ok := s.real.(decode.Holder); ok {
		return holder.HeldArgs()
	}
	return s.real
}

// commandActions are the built-in actions that run whatever they are given, and in check mode only look at their guards.
var commandActions = []string{"command", "shell", "script", "raw"}

func (s stubbed) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if req.Check && isBuiltin(s.real) && slices.Contains(commandActions, s.real.Info().Name) {
		return s.real.Run(ctx, req)
	}
	skipped, err := vet(ctx, req, s.real, s.dialer)
	if err != nil {
		return result.Outcome{}, err
	}
	if skipped {
		return typed.NotInCheckMode(s.real.Info().Name), nil
	}
	s.stub.mu.Lock()
	s.stub.calls = append(s.stub.calls, s.call)
	s.stub.mu.Unlock()
	if s.stub.Run != nil {
		return s.stub.Run(ctx, s.call)
	}
	return s.stub.Outcome, s.stub.Err
}

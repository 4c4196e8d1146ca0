package drovertest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Stubs is an [executor.TaskExecutor] that replaces the actions of some tasks. It does
// so as the innermost [executor.Interceptor], so the Runner's own see the real action.
// All else about the tasks is original: conditions, loops, arguments and their checks,
// retries, register and notify. A stubbed task is never async.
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
		own.Action = stubbed{stub: stub, task: c.Info.Name, name: c.Info.Action, args: argsOf(c)}
		own.Task.Async = nil
		return next(ctx, &own)
	}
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
		if trueName(job, name) == wanted {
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
	return strings.TrimPrefix(name, "ansible.builtin.")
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
}

// Calls returns the uses so far, in order.
func (s *Stub) Calls() []StubCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// stubbed is one task's stub.
type stubbed struct {
	stub       *Stub
	task, name string
	args       map[string]any
}

func (s stubbed) Info() action.Info { return action.Info{Name: s.name, Check: true} }

func (s stubbed) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	call := StubCall{Host: req.Host, Task: s.task, Args: s.args, Check: req.Check}
	s.stub.mu.Lock()
	s.stub.calls = append(s.stub.calls, call)
	s.stub.mu.Unlock()
	if s.stub.Run != nil {
		return s.stub.Run(ctx, call)
	}
	return s.stub.Outcome, s.stub.Err
}

package drovertest

import (
	"cmp"
	"context"
	"errors"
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

// Stubs is an [executor.TaskExecutor] that replaces the actions of some tasks.
// All else about them is original: conditions, loops, arguments, retries, register
// and notify. A stubbed task is never async.
type Stubs struct {
	// Tasks are keyed by the task's name, with or without its "role : ".
	Tasks map[string]*Stub
	// Actions are keyed by the action's name, such as "apt", or by any other that
	// the playbook could use for it. Tasks come first.
	Actions map[string]*Stub
	// Next runs the jobs. Nil means [executor.Default].
	Next executor.TaskExecutor
}

// Execute implements [executor.TaskExecutor].
func (s Stubs) Execute(ctx context.Context, job *executor.Job) *result.TaskResult {
	if stub := s.find(job); stub != nil {
		job.Task.Action = stubbed{stub: stub, task: job.Info.Name, name: job.Info.Action, original: job.Task.Action}
	}
	if s.Next == nil {
		return executor.Default{}.Execute(ctx, job)
	}
	return s.Next.Execute(ctx, job)
}

func (s Stubs) find(job *executor.Job) *Stub {
	if stub := cmp.Or(s.Tasks[job.Info.Name], s.Tasks[job.Task.Name], s.Actions[job.Info.Action]); stub != nil {
		return stub
	}
	wanted := trueName(job, job.Info.Action)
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
	original   action.ActionPlugin
	args       map[string]any
}

func (s stubbed) Info() action.Info { return action.Info{Name: s.name, Check: true} }

// Inline implements the executor's test for actions that ignore Async.
func (stubbed) Inline() {}

func (s stubbed) BindArgs(args map[string]any) (action.ActionPlugin, error) {
	s.args = args
	return s, nil
}

func (s stubbed) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	args := map[string]any{}
	original := s.original
	if built, err := action.Bind(original, req.Vars, nil); err == nil {
		original = built
	} else if _, misfit := errors.AsType[*action.ArgumentError](err); !misfit {
		return result.Outcome{}, err // action.From could not build it
	}
	maps.Copy(args, decode.Given(original))
	maps.Copy(args, s.args)
	call := StubCall{Host: req.Host, Task: s.task, Args: value.Plain(value.Of(args)).(map[string]any), Check: req.Check}
	s.stub.mu.Lock()
	s.stub.calls = append(s.stub.calls, call)
	s.stub.mu.Unlock()
	if s.stub.Run != nil {
		return s.stub.Run(ctx, call)
	}
	return s.stub.Outcome, s.stub.Err
}

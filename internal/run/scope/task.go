package scope

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/run/batch"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// Task is what templates and lookups may know about the task they run for.
type Task struct {
	// Host is the inventory host that the task runs for. It is empty where there is none.
	Host   string
	Env    *jinja.Env
	Files  files.Search
	Keys   vault.Keyring
	Action string
	Warn   func(msg string)
	// Secrets takes the values that the run must not show. It may be nil.
	Secrets *secret.Set
	// Rescuable reports that a rescue section may read the task's result.
	Rescuable bool
	// Wrapped reports that an executor of the program's own sees the task's result before the engine does.
	Wrapped bool
	// Turn is the engine's record of the task, through which its action can run steps. It is nil outside a run.
	Turn any
	// Called, which is nil outside a dry run, is told of each call of the action. Loop items may call it at once.
	Called func(Call)
	// Journal is the task as the run's journal knows it: see replay.Of.
	Journal any
	// Step is not nil if the task is itself a step.
	Step *Step
	// Settled is what the engine has acted on before such an executor gets the task.
	Settled Settled
	// Hid reports that no_log hid a result that such an executor was given. It may make its own from that.
	Hid atomic.Bool
	// Looked reports that the task has used a lookup whose result does not follow from its terms and the variables.
	Looked atomic.Bool
	// Impure rises whenever the task's templates use something that does not follow from the variables: such a lookup, the
	// clock, chance, the controller's files or environment, a Secret, or a program's or Python's filter, test or lookup.
	// If it is the same after an evaluation as before, evaluating again with the same variables gives the same.
	Impure atomic.Int64
	// Line, which is nil unless the task's items may run ahead of their turn, is what keeps them from noticing.
	Line *batch.Line
	// FatalInDoubt reports that any_errors_fatal could not be evaluated for the task as a whole.
	FatalInDoubt bool
	// FactsApart reports that facts do not become variables.
	FactsApart bool
	// Match resolves a host pattern against the run's inventory.
	Match func(pattern string) ([]string, error)
	// Listed, if not nil, returns the variables on a host's own entry in the run's inventory, and whether it has one.
	Listed func(host string) (*value.Dict, bool)
	// Delegate, if not nil, returns s as it would be on another host, whose settings a delegated task uses.
	Delegate func(host string, s *Scope) (*Scope, error)
	// Route, if not nil, returns the way to a host for a task with this Become, after the host's variables.
	Route func(host string, s *Scope, become *connection.Become) (connection.Target, error)
	// StandIn, if not nil, returns the Dialer that takes the controller's place in the run, or nil.
	StandIn func() connection.Dialer
	// Lookups are those that the program gave the run.
	Lookups map[string]Lookup
	// Life, if not nil, ends when the task has its result.
	Life *lifetime.Span
	// Cache, if not nil, keeps the run's compiled templates. Each user has a key type of its own.
	Cache *sync.Map
}

// Enclosed reports whether the run's hosts are fake ones.
func (t *Task) Enclosed() bool { return t.StandIn != nil && t.StandIn() != nil }

// Lookup is a program's lookup, as templates call it.
type Lookup func(c *jinja.Call, terms []any, options *value.Dict) ([]any, error)

type cacheKey struct {
	source string
	expr   bool
}

// Compile returns the template, or bare expression, that a Go program wrote.
func (t *Task) Compile(source string, expr bool) *jinja.Template {
	key := cacheKey{source, expr}
	if t.Cache != nil {
		if known, ok := t.Cache.Load(key); ok {
			return known.(*jinja.Template)
		}
	}
	parse := jinja.NewTemplate
	if expr {
		parse = jinja.NewExpr
	}
	compiled := parse(source, jinja.Pos{})
	if t.Cache != nil {
		t.Cache.Store(key, compiled)
	}
	return compiled
}

type taskKey struct{}

// TaskOf returns the task that a template is being rendered for.
func TaskOf(ctx context.Context) *Task {
	if ctx != nil {
		if t, ok := ctx.Value(taskKey{}).(*Task); ok {
			return t
		}
	}
	return &Task{}
}

// Authored returns the canonical form of a Go value that the play's author
// wrote, in which strings of the types T and E are templates and expressions.
func Authored[T, E ~string](task *Task, v any) any {
	return value.OfAuthored(v, func(v any) (value.Deferred, bool) {
		switch v := v.(type) {
		case T:
			return task.Compile(string(v), false), true
		case E:
			return task.Compile(string(v), true), true
		}
		return nil, false
	})
}

// Settled holds the fields of a task that it is too late to change once it has started.
type Settled struct {
	RunOnce  bool
	Throttle int
	Vars     map[string]any
	// Bind is the Job's function, by which one of the executor's own can be told from it.
	Bind any
}

// Step takes what the function that runs a step gets beside its result.
type Step struct {
	// Data is that of the action's last outcome, as the Go value that it was.
	Data any
}

// Call is a call of a task's action that has ended. Its maps are only to be read.
type Call struct {
	// Target is the host that it ran on.
	Target string
	// Built is as in [Bound]. Args are its evaluated arguments, under their main names.
	Built any
	Args  map[string]any
	// Check reports that it was a prediction. Changed and Data are of its outcome, before ChangedWhen.
	Check, Changed bool
	Data           map[string]any
}

// Arg returns an argument as a plain value, or nil. The others, which may be any Go values, are left alone.
func (c Call) Arg(name string) any { return value.Plain(value.Of(c.Args[name])) }

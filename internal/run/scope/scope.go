// Package scope holds the variables that one task sees on one host.
package scope

import (
	"context"
	"slices"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// Scope is an immutable stack of variable layers. Nothing is merged or copied:
// a look-up asks each layer in turn.
type Scope struct {
	ctx     context.Context
	task    *Task
	locals  []jinja.Vars // what the executor added, such as the loop item; strongest first
	layers  []jinja.Vars // strongest first
	implied jinja.Vars   // below all layers; may be nil
	result  *Result
	bound   *Bound
	way     *Way
	running *Running
}

// New returns a scope over layers, strongest first. Rendering stops when ctx ends.
func New(ctx context.Context, task *Task, layers ...jinja.Vars) *Scope {
	if task.Env == nil {
		task.Env = &jinja.Env{}
	}
	// Lookups get only the context, so the task travels in it.
	return &Scope{ctx: context.WithValue(ctx, taskKey{}, task), task: task, layers: layers}
}

// Until returns a scope in which rendering stops when ctx ends, and not when that of s does.
func (s *Scope) Until(ctx context.Context) *Scope {
	longer := *s
	longer.ctx = context.WithValue(ctx, taskKey{}, s.task)
	return &longer
}

// Task returns the task that the scope belongs to.
func (s *Scope) Task() *Task { return s.task }

// With returns a scope in which vars beat everything in s.
func (s *Scope) With(vars *value.Dict) *Scope {
	inner := *s
	inner.locals = append([]jinja.Vars{Dict{vars}}, s.locals...)
	return &inner
}

// Learning is With for what a loop's earlier items set. Unlike the item itself,
// that does not follow the task to a delegate or into an include.
func (s *Scope) Learning(vars *value.Dict) *Scope {
	return s.Over(append([]jinja.Vars{Dict{vars}}, s.layers...))
}

// Locals returns what With has added, as one dictionary.
func (s *Scope) Locals() *value.Dict {
	all := value.NewDict()
	for _, layer := range slices.Backward(s.locals) {
		all.Update(layer.(Dict).Dict)
	}
	return all
}

// Over returns s's locals over other layers: the same loop item on another host.
func (s *Scope) Over(layers []jinja.Vars) *Scope {
	moved := *s
	moved.layers = layers
	return &moved
}

// Result is a task's result while conditions judge it.
type Result struct {
	Data any
	// Type names the type of package builtin that describes it. It is empty if that is not known.
	Type string
}

// WithResult returns a scope that carries the result being judged.
func (s *Scope) WithResult(result Result) *Scope {
	inner := *s
	inner.result = &result
	return &inner
}

// Result returns the result being judged, or nil.
func (s *Scope) Result() *Result { return s.result }

// Implying returns a scope in which vars answer for what nothing in s sets.
func (s *Scope) Implying(vars jinja.Vars) *Scope {
	inner := *s
	inner.implied = vars
	return &inner
}

// Explicit is Var without what is implied.
func (s *Scope) Explicit(name string) (any, bool) {
	if v, ok := Layers(s.locals).Var(name); ok {
		return v, true
	}
	return Layers(s.layers).Var(name)
}

// Var implements [jinja.Vars].
func (s *Scope) Var(name string) (any, bool) {
	v, ok := s.Explicit(name)
	switch {
	case ok:
		return v, true
	case name == "vars":
		// All variables as one. Names leaves it out, or listing them would never end.
		return jinja.Scoped{Vars: s}, true
	case s.implied != nil:
		return s.implied.Var(name)
	}
	return nil, false
}

// Names implements [jinja.Vars].
func (s *Scope) Names() []string {
	return Layers(slices.Concat(s.locals, s.layers)).Names()
}

// Jinja returns the context in which templates see s.
func (s *Scope) Jinja() jinja.Context {
	return jinja.Context{
		Ctx: s.ctx, Env: s.task.Env, Vars: s, Warn: s.task.Warn, Cache: s.task.Cache, Host: s.task.Host, Impure: &s.task.Impure, Order: s.task.Line,
	}
}

// Resolve evaluates every template in the canonical value v.
func (s *Scope) Resolve(v any) (any, error) {
	switch v.(type) {
	// Most values are these, and need no context for templates.
	case nil, string, bool, int, float64:
		return v, nil
	}
	return s.Jinja().Resolve(v)
}

// Get returns the resolved value of a variable, and whether it is set.
func (s *Scope) Get(name string) (any, bool, error) {
	v, ok := s.Var(name)
	if !ok {
		return nil, false, nil
	}
	v, err := s.Resolve(v)
	_, omitted := v.(value.Omit)
	return v, !omitted, err
}

// Handle hides a Scope inside the public action.Vars.
type Handle struct{ scope *Scope }

// Handle wraps s.
func (s *Scope) Handle() Handle { return Handle{s} }

// Of returns the scope inside an action.Vars. The zero Vars gives an empty scope.
func Of[H ~struct{ scope *Scope }](h H) *Scope {
	if s := Handle(h).scope; s != nil {
		return s
	}
	return New(context.Background(), &Task{})
}

// Package scope holds the variables that one task sees on one host.
package scope

import (
	"context"
	"slices"
	"sync"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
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
	// Lookups are those that the program gave the run.
	Lookups map[string]Lookup
	// Cache, if not nil, keeps the run's compiled templates. Each user has a key type of its own.
	Cache *sync.Map
}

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
	target  *connection.Target
}

// New returns a scope over layers, strongest first. Rendering stops when ctx ends.
func New(ctx context.Context, task *Task, layers ...jinja.Vars) *Scope {
	if task.Env == nil {
		task.Env = &jinja.Env{}
	}
	return &Scope{ctx: context.WithValue(ctx, taskKey{}, task), task: task, layers: layers}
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
	switch v, ok := s.Explicit(name); {
	case ok:
		return v, true
	case name == "vars":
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
	return jinja.Context{Ctx: s.ctx, Env: s.task.Env, Vars: s, Warn: s.task.Warn, Cache: s.task.Cache}
}

// Resolve evaluates every template in the canonical value v.
func (s *Scope) Resolve(v any) (any, error) {
	switch v.(type) {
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

// Dict is a layer made of a dictionary, which may be nil.
type Dict struct{ *value.Dict }

// Var implements [jinja.Vars].
func (d Dict) Var(name string) (any, bool) {
	if d.Len() == 0 {
		return nil, false
	}
	return d.GetString(name)
}

// Names implements [jinja.Vars].
func (d Dict) Names() []string {
	names := make([]string, 0, d.Len())
	for k := range d.All() {
		if name, ok := k.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// Layers is several layers as one, strongest first.
type Layers []jinja.Vars

// Var implements [jinja.Vars].
func (l Layers) Var(name string) (any, bool) {
	for _, layer := range l {
		if v, ok := layer.Var(name); ok {
			return v, true
		}
	}
	return nil, false
}

// Names implements [jinja.Vars], weakest layer first.
func (l Layers) Names() []string {
	var names []string
	seen := map[string]bool{}
	for _, layer := range slices.Backward(l) {
		for _, name := range layer.Names() {
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

// Package plugins lets templates call a program's filters, tests and lookups, and
// the builtin lookups. The engine and the loader both use it.
package plugins

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/lookup"
	"github.com/drover/drover/internal/value"
)

// Funcs adapts a program's filters or tests.
func Funcs(funcs map[string]action.TemplateFunc) map[string]jinja.Func {
	adapted := make(map[string]jinja.Func, len(funcs))
	for name, f := range funcs {
		adapted[name] = func(args []any, options *value.Dict) (out any, err error) {
			defer recoverInto(&err)
			out, err = f(value.Plain(args).([]any), value.Plain(options).(map[string]any))
			return value.Of(out), err
		}
	}
	return adapted
}

// Lookups adapts a program's lookups.
func Lookups(lookups map[string]action.Lookup) map[string]scope.Lookup {
	adapted := make(map[string]scope.Lookup, len(lookups))
	for name, f := range lookups {
		if f == nil {
			continue
		}
		adapted[name] = func(c *jinja.Call, terms []any, options *value.Dict) (items []any, err error) {
			defer recoverInto(&err)
			vars := action.Vars(scope.New(c.Ctx, scope.TaskOf(c.Ctx), c.Vars).Handle())
			items, err = f(c.Ctx, vars, value.Plain(terms).([]any), value.Plain(options).(map[string]any))
			return value.Of(items).([]any), err
		}
	}
	return adapted
}

// recoverInto turns a plugin's panic into its error.
func recoverInto(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}

// A Finder runs lookups by name. The zero value knows those of the run and the builtin ones.
type Finder struct {
	// Own come first, before those of the run.
	Own map[string]scope.Lookup
	// Builtin, if not nil, finds the other lookups, or says why a name is none.
	Builtin func(ctx context.Context, name string) (lookup.Func, error)

	writing sync.Mutex // of password files
}

// Call is Run as a jinja.Env takes it.
func (f *Finder) Call(c *jinja.Call, name string, terms []any, options *value.Dict) ([]any, error) {
	return f.Run(name, &lookup.Request{Call: c, Terms: terms, Options: options})
}

// Run runs a lookup for the task that req.Call renders for.
func (f *Finder) Run(name string, req *lookup.Request) ([]any, error) {
	task := scope.TaskOf(req.Call.Ctx)
	own := f.Supplied(req.Call.Ctx, name)
	if own != nil || lookup.LooksOutside(name) {
		if err := task.Line.Await(); err != nil {
			return nil, err
		}
	}
	if !lookup.IsPure(name) {
		task.Looked.Store(true)
		req.Call.NoteImpure()
	}
	if own != nil {
		req.Call.NoteImpure() // It may have the name of a pure one.
		return own(req.Call, req.Terms, req.Options)
	}
	builtin, err := f.builtin(cmp.Or(req.Call.Ctx, context.Background()), name)
	if err != nil {
		return nil, jinja.Refusal{Err: err}
	}
	req.Files = task.Files
	req.Keys = task.Keys
	req.Match = task.Match
	req.Secrets = task.Secrets
	req.Writing = &f.writing
	return builtin(req)
}

// Supplied returns the program's lookup of that name, for the task that ctx renders for, or nil.
func (f *Finder) Supplied(ctx context.Context, name string) scope.Lookup {
	for _, supplied := range [...]map[string]scope.Lookup{f.Own, scope.TaskOf(ctx).Lookups} {
		for _, key := range [...]string{name, Short(name)} {
			if own := supplied[key]; own != nil {
				return own
			}
		}
	}
	return nil
}

func (f *Finder) builtin(ctx context.Context, name string) (lookup.Func, error) {
	if f.Builtin != nil {
		return f.Builtin(ctx, name)
	}
	found, ok := lookup.Find(name)
	if !ok {
		return nil, fmt.Errorf("No lookup named '%s'. The program can supply it in Runner.Lookups", name)
	}
	return found, nil
}

// Short drops the prefix by which a name says that it is builtin.
func Short(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "ansible.builtin."), "ansible.legacy.")
}

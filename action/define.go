package action

import (
	"context"

	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Typed is an action whose data is an R, which is what drover.Do and [Call] return for it.
// To tell whether the action changed anything, R is a struct that embeds
// [result.Verdict]. An action with no data of its own has the type [result.Outcome].
type Typed[R any] interface {
	ActionPlugin
	// Returns only names the type. It is never called.
	Returns() R
}

// Untyped lets drover.Do and [Call] take an action that has no result type. They then
// return its verdict and its message, and its data as a map[string]any.
func Untyped(p ActionPlugin) Typed[result.Outcome] {
	if p == nil {
		return nil
	}
	return untyped{p}
}

type untyped struct{ ActionPlugin }

func (untyped) Returns() result.Outcome { return result.Outcome{} }

// Wrapped lets a journal take it for the action that it wraps.
func (u untyped) Wrapped() ActionPlugin { return u.ActionPlugin }

func (u untyped) build(Vars) (ActionPlugin, error) { return u.ActionPlugin, nil }

// Define makes an action from a function. It returns the action's constructor,
// whose argument holds the action's arguments:
//
//	var Drain = action.Define(action.Info{Name: "drain"}, drain)
//	task := drover.Task{Action: Drain(DrainArgs{Pool: "blue"})}
//
// The function returns a [result.Outcome], or else just the outcome's data, as a
// result type of its own. It then reports a change by an embedded [result.Verdict].
func Define[In, R any](info Info, run func(ctx context.Context, req *Request, in In) (R, error)) func(In) Typed[R] {
	return func(in In) Typed[R] { return defined[In, R]{info, run, in} }
}

type defined[In, R any] struct {
	info Info
	run  func(context.Context, *Request, In) (R, error)
	in   In
}

func (d defined[In, R]) Info() Info { return d.info }

func (defined[In, R]) Returns() (none R) { return none }

func (d defined[In, R]) Run(ctx context.Context, req *Request) (result.Outcome, error) {
	r, err := d.run(ctx, req, d.in)
	return typed.Outcome(r), err
}

func (d defined[In, R]) BindArgs(args map[string]any) (ActionPlugin, error) {
	err := decode.Args(&d.in, args)
	return d, err
}

// HeldArgs implements decode.Holder.
func (d defined[In, R]) HeldArgs() any { return d.in }

package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Debug shows a message or the value of an expression.
type Debug struct {
	// Msg is any value, and may be or hold a Template.
	Msg any `arg:"msg,ordered"`
	// Var is shown under its own text. It is no error if it is undefined.
	Var action.Value
	// Verbosity skips the task unless the run is at least that verbose.
	Verbosity int

	record
}

// Info implements [action.ActionPlugin].
func (Debug) Info() action.Info {
	return action.Info{Name: "debug", Check: true, Pure: true, Prints: true}
}

// Returns implements [action.Typed].
func (Debug) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (d Debug) Run(_ context.Context, req *action.Request) (result.Outcome, error) {
	switch {
	case d.Msg != nil && d.Var != nil:
		return result.Outcome{}, errors.New("parameters are mutually exclusive: msg|var")
	case d.Verbosity > req.Verbosity:
		data := map[string]any{"skipped_reason": "Verbosity threshold not met."}
		return result.Outcome{Skipped: true, Data: data, Prediction: &result.Prediction{}}, nil
	case d.Var != nil:
		return d.showVar(req.Vars)
	case d.Msg == nil && decode.Recorded(d.record, "msg"):
		return result.Outcome{Show: true, Data: map[string]any{"msg": nil}}, nil
	}
	return message(req, d.Msg, "Hello world!", result.Outcome{Show: true})
}

func (d Debug) showVar(vars action.Vars) (result.Outcome, error) {
	out := result.Outcome{Show: true}
	mark := func(err error) string {
		out.Warnings = append(out.Warnings, err.Error())
		return fmt.Sprintf("<< error %d - %s >>", len(out.Warnings), authored.Cause(err))
	}
	name, err := d.varName(vars)
	if err != nil {
		return result.Outcome{}, err
	}
	var shown any
	if named, ok := d.Var.(authored.Named); ok {
		shown, err = named.EvalMarked(vars, mark)
	} else {
		shown, err = d.Var.Eval(vars)
	}
	if _, undefined := errors.AsType[*jinja.UndefinedError](err); undefined || errors.Is(err, action.ErrUndefined) {
		shown = mark(err)
	} else if err != nil {
		return result.Outcome{}, err
	}
	out.Data = map[string]any{name: shown}
	return out, nil
}

func (d Debug) varName(vars action.Vars) (string, error) {
	switch v := d.Var.(type) {
	case authored.Named:
		return v.Name(vars)
	case fmt.Stringer:
		return v.String(), nil
	}
	return "var", nil
}

// message completes out with msg, which may be of any type, or else with fallback.
func message(req *action.Request, msg any, fallback string, out result.Outcome) (result.Outcome, error) {
	if msg == nil {
		msg = fallback
	}
	msg, err := authored.Eval(scope.Of(req.Vars), msg)
	if err != nil {
		return result.Outcome{}, err
	}
	data, _ := out.Data.(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	data["msg"] = msg
	out.Data = data
	return out, nil
}

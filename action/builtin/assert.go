package builtin

import (
	"context"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// Assert fails the task unless a condition holds.
type Assert struct {
	// That is the condition. Of an [action.All], the result names the member that failed.
	That action.Condition `arg:"that,required"`
	// FailMsg and SuccessMsg are text or a list, and may be or hold a Template.
	FailMsg    any `arg:"fail_msg,alias=msg,ordered"`
	SuccessMsg any `arg:"success_msg,ordered"`
	// Quiet keeps a console from printing the result.
	Quiet bool
}

// Info implements [action.ActionPlugin].
func (Assert) Info() action.Info { return action.Info{Name: "assert", Check: true, Pure: true} }

// Returns implements [action.Typed].
func (Assert) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (a Assert) Run(_ context.Context, req *action.Request) (result.Outcome, error) {
	unmet, err := action.All{a.That}.Unmet(req.Vars)
	if err != nil {
		return result.Outcome{}, scope.Mistake(err)
	}
	if unmet == nil {
		return message(req, a.SuccessMsg, "All assertions passed", result.Outcome{Show: !a.Quiet})
	}
	data := map[string]any{"evaluated_to": false, "assertion": false}
	if text, ok := unmet.(fmt.Stringer); ok {
		data["assertion"] = text.String()
	}
	return message(req, a.FailMsg, "Assertion failed", result.Outcome{Failed: true, Show: !a.Quiet, Data: data})
}

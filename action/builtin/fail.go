package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

// Fail fails the task.
type Fail struct {
	// Msg is any value, and may be or hold a Template.
	Msg any `arg:"msg,ordered"`
}

// Info implements [action.ActionPlugin].
func (Fail) Info() action.Info { return action.Info{Name: "fail", Check: true, Pure: true} }

// Returns implements [action.Typed].
func (Fail) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (f Fail) Run(_ context.Context, req *action.Request) (result.Outcome, error) {
	return message(req, f.Msg, "Failed as requested from task", result.Outcome{Failed: true})
}

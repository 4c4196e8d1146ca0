package authored

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// A Nester lets an action that is under way make calls which the interceptors see, and which have no events of their own.
type Nester interface {
	// Nest makes one call, on the target that the interceptors left to the outer one.
	// It returns its result, which has no effect on the run, and its diffs.
	Nest(ctx context.Context, call Nested) (*result.TaskResult, []result.Diff)
	// Target returns where the outer call runs, and as whom.
	Target() (connection.Target, error)
	// Keywords returns those of the task that a request lacks, under the names of Ansible's attributes.
	Keywords() *value.Dict
	// Hide turns on no_log for the outer call's result, and ShowDiffs diff mode.
	Hide()
	ShowDiffs()
}

// Nested is such a call.
type Nested struct {
	Settled
	// Request is the outer call's, with this one's variables, environment and modes.
	Request action.Request
	// AsLogin turns become off.
	AsLogin bool
}

// NesterOf returns the Nester of the call that req is for, or nil if the default executor is not making it.
func NesterOf(req *action.Request) Nester {
	running := scope.Of(req.Vars).Running()
	if running == nil {
		return nil
	}
	nester, _ := running.Nester.(Nester)
	return nester
}

package builtin

import (
	"cmp"
	"context"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/process"
	"github.com/drover/drover/action/builtin/internal/wait"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// WaitForConnection waits until the target can be reached and runs commands. If
// it never can, the task fails, and the host is not unreachable. It is skipped in
// check mode. Its result is a [WaitResult] with only Elapsed.
type WaitForConnection struct {
	// Timeout, 10 minutes by default, starts after Delay.
	Timeout, Delay time.Duration
	// Sleep is the pause between attempts. The default is a second.
	Sleep time.Duration
	// ConnectTimeout bounds the first attempt, and doubles after each that outlasts it. The default is 5 seconds.
	ConnectTimeout time.Duration
}

// Info implements [action.ActionPlugin].
func (WaitForConnection) Info() action.Info { return action.Info{Name: "wait_for_connection"} }

// Returns implements [action.Typed].
func (WaitForConnection) Returns() WaitResult { return WaitResult{} }

// Run implements [action.ActionPlugin].
func (w WaitForConnection) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if req.Check {
		return notInCheckMode(w), nil
	}
	start := time.Now()
	err := wait.Sleep(ctx, w.Delay)
	if err == nil {
		r := wait.Redial{Timeout: cmp.Or(w.Timeout, 10*time.Minute), Sleep: w.Sleep, Attempt: w.ConnectTimeout}
		var mistake error // which no wait can mend, as when the run has no way to the host
		err = r.Until(ctx, req, "ping module test", func(ctx context.Context) error {
			err := process.Ping(ctx, req)
			if scope.IsMistake(err) {
				mistake = err
				return nil
			}
			return err
		})
		err = cmp.Or(mistake, err)
	}
	return result.Outcome{Data: map[string]any{"elapsed": wait.SecondsSince(start)}}, err
}

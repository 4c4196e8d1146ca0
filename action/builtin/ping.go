package builtin

import (
	"cmp"
	"context"
	"errors"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/process"
	"github.com/drover/drover/result"
)

// Ping checks that the target can be reached and runs commands. Its result is a [PingResult].
type Ping struct {
	// Data comes back in the result. The default is "pong"; "crash" fails the task.
	Data string
}

// PingResult is what [Ping] registers.
type PingResult struct {
	result.Verdict
	Ping string `json:"ping"`
}

// Info implements [action.ActionPlugin].
func (Ping) Info() action.Info { return action.Info{Name: "ping", Check: true} }

// Returns implements [action.Typed].
func (Ping) Returns() PingResult { return PingResult{} }

// Run implements [action.ActionPlugin].
func (p Ping) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := process.Ping(ctx, req); err != nil {
		return result.Outcome{}, err
	}
	if p.Data == "crash" {
		return result.Outcome{}, errors.New("boom")
	}
	return result.Outcome{Data: PingResult{Ping: cmp.Or(p.Data, "pong")}}, nil
}

// Detach implements [action.Detacher].
func (p Ping) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	out, err := p.Run(ctx, req)
	if err != nil {
		return nil, err
	}
	return &action.Detached{Data: map[string]any{"ping": out.Data.(PingResult).Ping}}, nil
}

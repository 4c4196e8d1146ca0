package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Pause waits for a time or, with none given, for an answer through the Runner's
// Prompt. Hosts that get to it together share one wait. One that comes later waits
// the time again, or gets the answer that was given. With nobody to ask it warns and goes on.
// Its result is a [PauseResult].
type Pause struct {
	Duration time.Duration `arg:"seconds"`
	Minutes  float64
	Prompt   string
	// Echo shows the answer as it is typed. Nil means true. One that is not shown is masked in events.
	Echo *bool
}

// PauseResult is what [Pause] registers.
type PauseResult struct {
	UserInput string `json:"user_input" arg:"user_input,required"`
	// Delta is the wait in whole seconds.
	Delta  int    `json:"delta"`
	Start  string `json:"start"`
	Stop   string `json:"stop"`
	Echo   bool   `json:"echo"`
	RC     int    `json:"rc"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
}

// Info implements [action.ActionPlugin].
func (Pause) Info() action.Info {
	return action.Info{Name: "pause", Check: true, Once: true, Holds: true}
}

// BindArgs implements [action.Binder]. A time given by name is at least a second, as in Ansible.
func (p Pause) BindArgs(args map[string]any) (action.ActionPlugin, error) {
	if args["seconds"] != nil && args["minutes"] != nil {
		return nil, errors.New("parameters are mutually exclusive: minutes|seconds")
	}
	err := decode.Args(&p, args)
	if (args["seconds"] != nil || args["minutes"] != nil) && p.wait() < time.Second {
		p.Duration, p.Minutes = time.Second, 0
	}
	return p, err
}

func (p Pause) wait() time.Duration {
	return p.Duration + time.Duration(p.Minutes*float64(time.Minute))
}

// Run implements [action.ActionPlugin].
func (p Pause) Run(ctx context.Context, req *action.Request) (out result.Outcome, err error) {
	start := time.Now()
	res := PauseResult{Echo: p.Echo == nil || *p.Echo}
	switch {
	case p.wait() > 0:
		select {
		case <-time.After(p.wait()):
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	case req.Prompt == nil:
		out.Warnings = []string{"Not waiting for response to prompt as stdin is not interactive"}
	default:
		res.UserInput, err = req.Prompt(ctx, cmp.Or(p.Prompt, "Press enter to continue, Ctrl+C to interrupt"), !res.Echo)
		if !res.Echo {
			scope.Of(req.Vars).Task().Secrets.Add(res.UserInput)
		}
	}
	took := time.Since(start)
	res.Delta, res.Start, res.Stop = int(took.Seconds()), start.Format(printed.TimeLayout), start.Add(took).Format(printed.TimeLayout)
	unit, amount := "minutes", took.Minutes()
	if p.Duration > 0 {
		unit, amount = "seconds", took.Seconds()
	}
	res.Stdout = fmt.Sprintf("Paused for %s %s", decode.Text(math.Round(amount*100)/100), unit)
	out.Data = res
	return out, err
}

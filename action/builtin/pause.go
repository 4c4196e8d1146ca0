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
	// A time from a playbook or a task's Args is at least a second, as in Ansible.
	Duration time.Duration `arg:"seconds" record:"always"`
	Minutes  float64       `record:"always"`
	Prompt   string
	// Echo shows the answer as it is typed. Nil means true. One that is not shown is masked in events.
	Echo *bool

	record
}

// PauseResult is what [Pause] registers.
type PauseResult struct {
	result.Verdict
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

// Returns implements [action.Typed].
func (Pause) Returns() PauseResult { return PauseResult{} }

func (p Pause) wait() time.Duration {
	return p.Duration + time.Duration(p.Minutes*float64(time.Minute))
}

// Run implements [action.ActionPlugin].
func (p Pause) Run(ctx context.Context, req *action.Request) (out result.Outcome, err error) {
	namedSeconds := decode.Recorded(p.record, "seconds")
	namedMinutes := decode.Recorded(p.record, "minutes")
	switch {
	case namedSeconds && namedMinutes:
		return out, errors.New("parameters are mutually exclusive: minutes|seconds")
	case (namedSeconds || namedMinutes) && p.wait() < time.Second:
		p.Duration = time.Second
		p.Minutes = 0
	}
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
	res.Delta = int(took.Seconds())
	res.Start = start.Format(printed.TimeLayout)
	res.Stop = start.Add(took).Format(printed.TimeLayout)
	unit := "minutes"
	amount := took.Minutes()
	if p.Duration > 0 {
		unit = "seconds"
		amount = took.Seconds()
	}
	res.Stdout = fmt.Sprintf("Paused for %s %s", decode.Text(math.Round(amount*100)/100), unit)
	out.Data = res
	return out, err
}

package action

import (
	"context"
	"errors"
	"math"

	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/result"
)

// Call runs another action as a part of the one that req is for, and returns its result:
//
//	conf, err := action.Call(ctx, req, builtin.Copy{Content: text, Dest: path})
//
// What it changes counts as the caller's change, and its diffs, warnings, effects and
// prediction are added to the caller's outcome. In check mode, an action that cannot predict is skipped.
// Every failure is a [result.Error], and still comes with as much of the result as there is.
//
// The call has no events of its own, and interceptors do not see it. For those, use drover.Do.
func Call[R any](ctx context.Context, req *Request, p Typed[R]) (R, error) {
	if p == nil {
		var none R
		return none, errors.New("the action to call is nil")
	}
	out, err := runBound(ctx, req, p)
	s := scope.Of(req.Vars)
	s.Task().Secrets.Add(printed.TakeSecrets(&out)...)
	report := reportOf(out, err)
	failed := err != nil || out.Failed
	if failed {
		out.Effects = nil // A task's would not apply either.
	}
	if req.Check {
		out = typed.Predicted(out)
	}
	s.Running().Carry(out)
	r, misfit := typed.Result[R](report, out.Data)
	if !failed {
		return r, misfit
	}
	info := p.Info()
	if info.Gate {
		err = scope.Barred(out, err)
	}
	origin := result.Origin{Task: result.TaskInfo{Name: info.Name, Action: info.Name, NoLog: req.NoLog}}
	// The error's text quotes and shortens a command's output, after which no secret in it could be found.
	if run, ok := s.Task().Turn.(censor); ok {
		origin, report = run.Shown(origin, report)
	}
	return r, &result.Error{Origin: origin, Report: report, Err: s.Task().Secrets.Error(err)}
}

// censor is the engine's part in a task.
type censor interface {
	// Shown returns a result as an event would have it.
	Shown(result.Origin, result.Report) (result.Origin, result.Report)
}

func runBound(ctx context.Context, req *Request, p ActionPlugin) (result.Outcome, error) {
	bound, err := Bind(p, req.Vars, nil)
	if err != nil {
		return result.Outcome{}, err
	}
	if info := bound.Info(); req.Check && !info.Check {
		return typed.NotInCheckMode(info.Name), nil
	}
	return bound.Run(ctx, req)
}

func reportOf(out result.Outcome, err error) result.Report {
	report := result.Report{Status: typed.Status(out, err), Changed: out.Changed, Msg: out.Msg, Data: typed.Members(out.Data), Via: out.Via}
	typed.AddLines(report.Data, math.MaxInt)
	if err != nil {
		report.Msg = err.Error()
	}
	return report
}

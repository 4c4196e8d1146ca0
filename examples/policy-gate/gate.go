package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
)

// ErrDenied is matched by the error of a run in which the gate failed a host.
var ErrDenied = errors.New("denied by policy")

// Gate is a policy for plays that other people write. It judges each call as it will
// run, so it does not matter whether the user or the host came from a keyword, a
// template, a role or the inventory. It assumes that no host logs in as root.
type Gate struct {
	// Services are those that root may start and stop. Nothing else runs as root.
	Services []string
	// Frozen is a pattern for the hosts on which a task may only predict its changes.
	Frozen string
}

// Intercept is an executor.Interceptor.
func (g Gate) Intercept(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
	if userOf(c) == "root" && !g.allowsRoot(c) {
		// An error without a call of next is a refusal, which failed_when cannot excuse.
		return result.Outcome{}, fmt.Errorf("%w: %s may not run as root on %s", ErrDenied, c.Info.Action, c.Target.Host)
	}
	// Target is the delegate, if the task has one.
	frozen, err := path.Match(g.Frozen, c.Target.Host)
	if err != nil {
		return result.Outcome{}, err
	}
	if frozen {
		c.Request.Check = true
	}
	return next(ctx, c)
}

// allowsRoot lists what is allowed, so that an action which it does not know, such as a module, is not.
func (g Gate) allowsRoot(c *executor.Call) bool {
	switch a := c.Action.(type) {
	case builtin.Service:
		return slices.Contains(g.Services, a.Name) && a.Use == "" // Use would hand the work to another action.
	case builtin.Setup:
		return a.FactPath == "" // The programs in that folder are run.
	case builtin.Debug, builtin.Assert, builtin.SetFact, builtin.Meta:
		return true
	case drover.Steps:
		return true // Each step comes through the gate too.
	}
	return c.Info.Kind == result.IncludeTask // What it includes comes through the gate too.
}

func userOf(c *executor.Call) string {
	if c.Target.Become == nil {
		return "the login"
	}
	return cmp.Or(c.Target.Become.User, "root")
}

// Audit returns an interceptor that logs every call and how it ended.
func Audit(log *slog.Logger) executor.Interceptor {
	return func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
		out, err := next(ctx, c)
		// A call is not masked, so its arguments and the error's text stay out of the log.
		log.InfoContext(ctx, "call", "action", c.Info.Action, "on", c.Target.Host, "as", userOf(c), "at", c.Info.Position,
			"check", c.Request.Check, "changed", out.Changed, "denied", errors.Is(err, ErrDenied))
		return out, err
	}
}

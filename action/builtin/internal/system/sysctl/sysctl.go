// Package sysctl manages a kernel parameter, in a file such as /etc/sysctl.conf and in the running kernel.
package sysctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

func of(ctx context.Context, conn connection.Connection) (ability.KernelParameters, error) {
	return system.AbilityOr[ability.KernelParameters](ctx, conn, newProgram(conn))
}

// A Parameter is one as it is wanted. Its fields are those of builtin.Sysctl.
type Parameter struct {
	Name string
	// Value is nil if it was not given.
	Value                     *string
	State                     option.State
	File                      string
	Set, Reload, IgnoreErrors bool
}

// Converge makes the parameter so or, in check mode, predicts that.
func (p Parameter) Converge(ctx context.Context, req *action.Request) (result.Outcome, error) {
	p.Name = strings.TrimSpace(p.Name)
	p.File = cmp.Or(p.File, "/etc/sysctl.conf")
	if err := p.validate(); err != nil {
		return result.Outcome{}, err
	}
	kernel, err := of(ctx, req.Conn)
	if err != nil {
		return result.Outcome{}, err
	}
	// The turn lasts through the reload, so that an older one cannot undo a newer.
	done, err := fileplan.AwaitTurn(ctx, req, p.File)
	if err != nil {
		return result.Outcome{}, err
	}
	defer done()
	stale, err := p.kernelDiffers(ctx, kernel)
	if err != nil {
		return result.Outcome{}, err
	}
	return fileplan.UntilUnchanged(ctx, p.File, func() (result.Outcome, error) { return p.attempt(ctx, req, kernel, stale) })
}

func (p Parameter) validate() error {
	switch {
	case p.Name == "":
		return errors.New("name cannot be blank")
	case p.State == option.Absent:
		return nil
	case p.Value == nil:
		return errors.New("state is present but all of the following are missing: value")
	case p.value() == "":
		return errors.New("value cannot be blank")
	case strings.ContainsAny(p.Name, "=\r\n") || isComment(p.Name):
		return fmt.Errorf("%q cannot be the name of a kernel parameter", p.Name)
	case strings.ContainsAny(p.value(), "\r\n"):
		return errors.New("value cannot hold a line break")
	}
	return nil
}

// value is the wanted one as the kernel spells it.
func (p Parameter) value() string {
	switch strings.ToLower(*p.Value) {
	case "y", "yes", "on", "t", "true":
		return "1"
	case "n", "no", "off", "f", "false":
		return "0"
	}
	return strings.TrimSpace(*p.Value)
}

// kernelDiffers reports whether the task is to change the running value. It asks even for
// a removal, so that a target that cannot reload is found out before the file changes.
func (p Parameter) kernelDiffers(ctx context.Context, kernel ability.KernelParameters) (bool, error) {
	if !p.Set && !p.Reload {
		return false, nil
	}
	running, err := kernel.ReadKernelParameter(ctx, p.Name)
	if err != nil || p.State == option.Absent {
		return false, err
	}
	return !slices.Equal(strings.Fields(running), strings.Fields(p.value())), nil
}

func (p Parameter) attempt(ctx context.Context, req *action.Request, kernel ability.KernelParameters, stale bool) (result.Outcome, error) {
	f, err := fileplan.ReadText(ctx, req, p.File)
	if err != nil {
		return result.Outcome{}, err
	}
	text, edited := p.edit(string(f.Content))
	out := result.Outcome{Changed: edited || stale}
	if !out.Changed || req.Check {
		return out, nil
	}
	// The kernel comes first, so that a value that it rejects stays out of the file.
	if stale && p.Set {
		if err := kernel.SetKernelParameter(ctx, p.Name, p.value(), p.IgnoreErrors); err != nil {
			return result.Outcome{}, fmt.Errorf("setting %s failed: %w", p.Name, err)
		}
	}
	if edited {
		if err := fileplan.WriteText(ctx, req, f, text); err != nil {
			return result.Outcome{}, err
		}
	}
	if p.Reload {
		if err := kernel.LoadKernelParameters(ctx, f.Path, p.IgnoreErrors); err != nil {
			return result.Outcome{}, fmt.Errorf("Failed to reload sysctl: %w", err)
		}
	}
	return out, nil
}

// edit returns the file's new text, if it needs one.
func (p Parameter) edit(text string) (edited string, needed bool) {
	c := parse(text)
	value, listed := c.values[p.Name]
	switch {
	case p.State == option.Absent && listed:
		delete(c.values, p.Name)
	case p.State != option.Absent && value != p.value():
		c.set(p.Name, p.value())
	default:
		return "", false
	}
	return c.String(), true
}
